\set SHOW_CONTEXT never
\set four 'epoch=2023-01-01 tick=1ms time=41 machine=2 counter=12'
SELECT name, snowflake_register_machine(name, :'four') FROM unnest('{a, b, a, it''s}'::text[]) AS name;

-- A retired id is reused last, and not within a day.
SELECT snowflake_retire_machine('a'), snowflake_retire_machine('b');
UPDATE snowflake_internal.snowflake_machine_registry SET retired_at = now() - interval '25 hours' WHERE name = 'b';
SELECT snowflake_register_machine('c', :'four') AS never_used;
SELECT snowflake_register_machine('d', :'four') AS rested;
SELECT snowflake_register_machine('e', :'four');
\echo :SQLSTATE
SELECT snowflake_register_machine('e') AS wider_layout;
SELECT name, machine_id, retired_at IS NOT NULL AS retired FROM snowflake_machines ORDER BY 2;
SELECT snowflake_register_machine('a') AS back_again;
SELECT count(retired_at) FROM snowflake_machines;

SELECT snowflake_register_machine('e', :'four');
SELECT snowflake_register_machine('');
SELECT snowflake_retire_machine('nobody');
