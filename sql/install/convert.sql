-- Conversion: the plan, and running it

CREATE FUNCTION snowflake_convert_plan(
    tbl regclass, col name DEFAULT 'id', layout snowflake_layout DEFAULT 'default'
) RETURNS TABLE (step integer, statement text, rewrites_table boolean)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    num smallint := @extschema@._snowflake_check_key(tbl, col);
    needs_default boolean := EXISTS (
        SELECT FROM @extschema@._snowflake_column_tree(tbl, col) t
        WHERE @extschema@._snowflake_default_layout(t.rel, t.attnum) IS DISTINCT FROM layout::text);
BEGIN
    PERFORM @extschema@._snowflake_check_widening(tbl, col);
    IF needs_default THEN
        -- This fails wherever snowflake_id() would: no machine id, or it or the time doesn't fit.
        PERFORM @extschema@.snowflake_compose(
            clock_timestamp(), @extschema@.snowflake_machine_id(), 0, layout);
        PERFORM @extschema@._snowflake_check_ids(tbl, col, num, layout);
    END IF;

    RETURN QUERY
    -- One ALTER TABLE for all of a table's columns rewrites it only once.
    WITH widened AS (
        SELECT l.rel,
            string_agg(format('ALTER COLUMN %I TYPE bigint', l.attname), ', ' ORDER BY l.attnum)
                AS actions,
            string_agg(quote_ident(l.attname), ', ' ORDER BY l.attnum) AS columns
        FROM @extschema@._snowflake_linked_columns(tbl, col) l
        WHERE l.typ = ANY ('{int2, int4}'::regtype[]) AND NOT l.inherited
        GROUP BY l.rel
    ),
    steps (phase, rel, command) AS (
        SELECT 1, t.rel, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', t.rel, col)
        FROM @extschema@._snowflake_column_tree(tbl, col) t,
            @extschema@._snowflake_column_sequences(t.rel, t.attnum) s
        WHERE s.is_identity
    UNION ALL
        SELECT 2, rel, format('ALTER TABLE %s %s', rel, actions) FROM widened
    UNION ALL
        SELECT 3, tbl, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s(%s)',
            tbl, col, '@extschema@.snowflake_id',
            nullif(quote_literal(layout::text), '''default'''))
        WHERE needs_default
    UNION ALL
        -- A change of type discards the column's statistics.
        SELECT 4, rel, format('ANALYZE %s (%s)', rel, columns) FROM widened
    )
    SELECT (row_number() OVER (ORDER BY phase, rel <> tbl, command COLLATE "C"))::integer,
        command COLLATE "default", phase = 2
    FROM steps
    ORDER BY 1;
END
$$;
COMMENT ON FUNCTION snowflake_convert_plan(regclass, name, snowflake_layout) IS
    'the statements that would give a key column Snowflake ids';

-- No higher id and no new reference may arrive between the checks and the change.
CREATE FUNCTION _snowflake_lock_key(tbl regclass, col name) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE invalid_transaction_state USING
            MESSAGE = 'snowflake_convert() needs the isolation level READ COMMITTED',
            DETAIL = 'An older snapshot could hide ids and foreign keys from its checks.',
            HINT = 'Run it after BEGIN ISOLATION LEVEL READ COMMITTED.';
    END IF;
    PERFORM @extschema@._snowflake_check_key(tbl, col);
    EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', tbl);
END
$$;
COMMENT ON FUNCTION _snowflake_lock_key(regclass, name) IS 'internal: locks a key to convert';

-- The caller's search_path stays, since their event triggers and index expressions may need it.
-- So this body uses no operator and no unqualified name.
CREATE FUNCTION snowflake_convert(
    tbl regclass, col name DEFAULT 'id', layout snowflake_layout DEFAULT 'default'
) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
AS $$
DECLARE
    command pg_catalog.text;
BEGIN
    PERFORM @extschema@._snowflake_lock_key(tbl, col);
    FOREACH command IN ARRAY ARRAY(
        SELECT statement FROM @extschema@.snowflake_convert_plan(tbl, col, layout) ORDER BY step
    ) LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout) IS
    'gives a key column Snowflake ids, widening it and its references';

