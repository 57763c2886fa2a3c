SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT ms, machine, counter, id, snowflake_decode(id), snowflake_time(id), snowflake_machine(id)
FROM (VALUES (105, 1, 0), (105, 1, 1), (105, 2, 0), (106, 1, 0)) AS fields (ms, machine, counter),
    snowflake_compose(timestamptz '2023-01-01' + ms * interval '1 ms', machine, counter) AS id;

SELECT at, snowflake_floor(at), snowflake_floor(at, 'sonyflake') AS sonyflake
FROM unnest('{-infinity, 2022-12-31, 2023-01-01 00:00:00.0019, 2100-01-01, infinity}'::timestamptz[]) at;
SELECT id, snowflake_between(id, '2023-01-01 00:00:00.105', '2023-01-01 00:00:00.106')
FROM unnest('{440401919, 440401920, 444596223, 444596224}'::bigint[]) AS id;
SELECT snowflake_between(0, '2024-01-01', NULL) AS outside, snowflake_between(0, '2020-01-01', NULL) AS open;

-- Nothing is masked or wrapped.
SELECT snowflake_decode(-1);
SELECT snowflake_time(1::bigint << 53, 'js');
SELECT snowflake_time(9223372036854775807, 'epoch=0 tick=1s time=63 machine=0 counter=0');
SELECT snowflake_compose('2022-12-31 23:59:59.9999', 0, 0);
SELECT snowflake_compose('infinity', 0, 0);
SELECT snowflake_compose('2024-01-01', 1024, 0);
SELECT snowflake_compose('2024-01-01', 0, 4096);
\echo :SQLSTATE

-- Making ids.
SELECT snowflake_last_id();
SET snowflake.machine_id = -1;
SELECT snowflake_id();
\echo :SQLSTATE
SELECT snowflake_machine(snowflake_id(machine => 5)) AS needs_no_setting;
SET snowflake.machine_id = 40;
CREATE TABLE orders (
    id bigint PRIMARY KEY DEFAULT snowflake_id(),
    code text UNIQUE DEFAULT snowflake_code()
);
INSERT INTO orders SELECT FROM generate_series(1, 10000);
SELECT count(*), min(snowflake_machine(id)), max(snowflake_machine(base62_decode(code))),
    max(base62_decode(code)) = snowflake_last_id() AS is_last,
    bool_and(snowflake_time(id) >= now() - interval '10 minutes') AS is_recent
FROM orders;
SELECT snowflake_id(NULL) IS NULL AS null_layout;
SELECT snowflake_id('js');
SELECT snowflake_id(machine => -1);
SELECT snowflake_id('epoch=2000-01-01 tick=1s time=28 machine=10 counter=12');
\echo :SQLSTATE
\set VERBOSITY sqlstate
SELECT snowflake_id('epoch=9000-01-01 tick=1s time=28 machine=10 counter=12');
\set VERBOSITY default

-- As with nextval(), a read-only transaction is refused, however it began.
BEGIN;
SELECT snowflake_id() > 0 AS works;
SET TRANSACTION READ ONLY;
SELECT snowflake_id();
ROLLBACK;

-- lastval() still belongs to the last real sequence.
CREATE SEQUENCE other START 42;
SELECT nextval('other');
INSERT INTO orders DEFAULT VALUES;
SELECT lastval();
DROP TABLE orders;
DROP SEQUENCE other;
