-- The machine registry

CREATE TABLE snowflake_machine_registry (
    machine_id integer PRIMARY KEY,
    name text COLLATE pg_catalog."C" NOT NULL UNIQUE,
    registered_at timestamptz NOT NULL,
    retired_at timestamptz
);
COMMENT ON TABLE snowflake_machine_registry IS 'the rows of snowflake_machines';
SELECT pg_catalog.pg_extension_config_dump('snowflake_machine_registry', '');

CREATE VIEW snowflake_machines AS
SELECT name, machine_id, registered_at, retired_at FROM @extschema@.snowflake_machine_registry;
COMMENT ON VIEW snowflake_machines IS 'the machine ids that this database has handed out';

CREATE FUNCTION snowflake_register_machine(name text, layout snowflake_layout DEFAULT 'default')
    RETURNS integer
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    wanted text COLLATE "C" := name;
    capacity bigint := (@extschema@.snowflake_describe(layout)).machines;
    chosen bigint;
BEGIN
    IF octet_length(wanted) NOT BETWEEN 1 AND 255 THEN
        RAISE invalid_parameter_value USING MESSAGE =
            format('a machine''s name must have 1 to 255 bytes, not %L', left(wanted, 120));
    END IF;
    LOCK TABLE @extschema@.snowflake_machine_registry IN SHARE ROW EXCLUSIVE MODE;

    UPDATE @extschema@.snowflake_machine_registry AS r SET retired_at = NULL WHERE r.name = wanted
    RETURNING r.machine_id INTO chosen;
    IF chosen >= capacity THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('machine "%s" has the id %s, which does not fit layout "%s"',
                wanted, chosen, layout),
            HINT = 'Register it under a new name, with the narrowest layout that it will use.';
    ELSIF FOUND THEN
        RETURN chosen;
    END IF;

    SELECT min(unused) INTO chosen FROM (
        SELECT 0 UNION SELECT machine_id::bigint + 1 FROM @extschema@.snowflake_machine_registry
        EXCEPT SELECT machine_id FROM @extschema@.snowflake_machine_registry
    ) AS gaps (unused)
    WHERE unused BETWEEN 0 AND capacity - 1;

    -- The day's rest keeps a new holder whose clock is behind clear of the old holder's ids.
    IF chosen IS NULL THEN
        DELETE FROM @extschema@.snowflake_machine_registry WHERE machine_id = (
            SELECT machine_id FROM @extschema@.snowflake_machine_registry
            WHERE machine_id < capacity AND retired_at <= clock_timestamp() - interval '24 hours'
            ORDER BY retired_at, machine_id LIMIT 1)
        RETURNING machine_id INTO chosen;
    END IF;
    IF chosen IS NULL THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('the machine registry is full: all %s ids of layout "%s" are taken',
                capacity, layout),
            HINT = 'Retire a machine with snowflake_retire_machine(); its id is free a day later.';
    END IF;

    -- Under the lock, only a row that an older snapshot hides can conflict. ON CONFLICT then raises
    -- a serialization failure, which callers know to retry.
    INSERT INTO @extschema@.snowflake_machine_registry VALUES (chosen, wanted, clock_timestamp())
    ON CONFLICT DO NOTHING
    RETURNING machine_id INTO STRICT chosen;
    RETURN chosen;
END
$$;
COMMENT ON FUNCTION snowflake_register_machine(text, snowflake_layout) IS
    'a machine id that no other name holds in this database';

CREATE FUNCTION snowflake_retire_machine(name text) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    UPDATE @extschema@.snowflake_machine_registry AS r
    SET retired_at = coalesce(r.retired_at, clock_timestamp())
    WHERE r.name = snowflake_retire_machine.name COLLATE "C";
    IF NOT FOUND THEN
        RAISE undefined_object USING
            MESSAGE = format('machine "%s" is not registered', left(name, 120)),
            HINT = 'The view snowflake_machines lists the names.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_retire_machine(text) IS
    'frees a machine id, to be reused last and not within a day';

