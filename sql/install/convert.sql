-- Conversion: the plan, and running it

CREATE FUNCTION snowflake_convert_plan(
    tbl regclass, col name DEFAULT 'id', layout snowflake_layout DEFAULT 'default'
) RETURNS TABLE (step integer, statement text, rewrites_table boolean)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    num smallint := @extschema@._snowflake_check_key(tbl, col);
    needs_default boolean :=
        @extschema@._snowflake_default_layout(tbl, num) IS DISTINCT FROM layout::text;
BEGIN
    PERFORM @extschema@._snowflake_check_widening(tbl, col);
    IF needs_default THEN
        -- This fails wherever snowflake_id() would: no machine id, or it or the time doesn't fit.
        PERFORM @extschema@.snowflake_compose(
            clock_timestamp(), @extschema@.snowflake_machine_id(), 0, layout);
        PERFORM @extschema@._snowflake_check_ids(tbl, col, num, layout);
    END IF;

    RETURN QUERY
    WITH RECURSIVE tree (rel) AS (
        SELECT tbl::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.rel
    ),
    -- One ALTER TABLE for all of a table's columns rewrites it only once.
    widened AS (
        SELECT l.rel,
            string_agg(format('ALTER COLUMN %I TYPE bigint', l.attname), ', ' ORDER BY l.attnum)
                AS actions,
            string_agg(quote_ident(l.attname), ', ' ORDER BY l.attnum) AS columns
        FROM @extschema@._snowflake_linked_columns(tbl, col) l
        WHERE l.typ = ANY ('{int2, int4}'::regtype[]) AND NOT l.inherited
        GROUP BY l.rel
    ),
    steps (phase, rel, command) AS (
        SELECT 1, a.attrelid::regclass,
            format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', a.attrelid::regclass, col)
        FROM tree
        JOIN pg_attribute a ON a.attrelid = tree.rel AND a.attname = col,
            @extschema@._snowflake_column_sequences(a.attrelid::regclass, a.attnum) s
        WHERE s.is_identity
    UNION ALL
        SELECT 2, rel, format('ALTER TABLE %s %s', rel, actions) FROM widened
    UNION ALL
        SELECT 3, tbl, format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s(%s)',
            tbl, col, '@extschema@.snowflake_id', nullif(quote_literal(layout::text), '''default'''))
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

CREATE FUNCTION snowflake_convert(
    tbl regclass, col name DEFAULT 'id', layout snowflake_layout DEFAULT 'default'
) RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    command text;
BEGIN
    PERFORM @extschema@._snowflake_check_key(tbl, col);
    -- No higher id and no new reference may arrive between the checks and the change.
    EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', tbl);
    FOREACH command IN ARRAY ARRAY(
        SELECT statement FROM @extschema@.snowflake_convert_plan(tbl, col, layout) ORDER BY step
    ) LOOP
        EXECUTE command;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_convert(regclass, name, snowflake_layout) IS
    'gives a key column Snowflake ids, widening it and its references';

