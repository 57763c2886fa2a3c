-- Conversion: the plan that makes a converted sequence an ordinary one

-- Its own last value need not be its highest, since sessions set that in any order.
CREATE FUNCTION @internal@.above_all_ids(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    highest bigint;
    fed record;
BEGIN
    SELECT max(@extschema@.snowflake_id(layout, NULL::integer)) INTO highest FROM (
        SELECT layout FROM @internal@.fed_columns(ARRAY[sequence])
        UNION ALL SELECT @internal@.preset_of(sequence)
    ) AS layouts;
    IF highest IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot tell the layout of sequence %s', sequence),
            HINT = 'Run ALTER SEQUENCE with INCREMENT 1 CACHE 1, and RESTART WITH a fresh id.';
    END IF;
    FOR fed IN SELECT * FROM @internal@.fed_columns(ARRAY[sequence]) WHERE is_table LOOP
        EXECUTE format('SELECT greatest($1, max(%I)) FROM %s', fed.col, fed.rel)
        INTO highest USING highest;
    END LOOP;
    RETURN greatest(highest, @internal@.sequence_value(sequence)) + 1;
END
$$;

CREATE FUNCTION @internal@.check_revert(sequence regclass) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key text;
    callers text;
BEGIN
    SELECT min(pg_describe_object(classid, objid, objsubid)) INTO key
    FROM (
        SELECT array_agg(rel), array_agg(col) FROM @internal@.fed_columns(ARRAY[sequence])
        WHERE is_table
    ) AS fed (tables, cols), @internal@.linked_columns(tables, cols)
    JOIN pg_partitioned_table ON partrelid = rel AND partstrat = 'r'
    JOIN pg_depend ON (classid, objid, objsubid) = ('pg_class'::regclass, rel, attnum)
        AND (refclassid, refobjid, deptype) = (classid, objid, 'i');
    IF key IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('cannot revert sequence %s: %s is in a partition key', sequence, key),
            DETAIL = 'New rows would go into an old partition, and expire with it.',
            HINT = 'Keep the sequence converted, or first copy the rows into a table that is not '
                'partitioned by these ids.';
    END IF;

    SELECT string_agg(DISTINCT caller, ', ') INTO callers FROM (
        SELECT 'the default of ' || holder FROM @internal@.drawing_defaults(ARRAY[sequence])
        WHERE function = 'snowflake_nextval' AND (NOT is_whole OR holder ^@ 'domain ')
    UNION ALL
        SELECT pg_describe_object(classid, objid, 0)
        FROM pg_depend, @internal@.remakeable(classid::regclass, objid),
            @internal@.sequence_calls(tree, rel)
        WHERE (refclassid, refobjid) = ('pg_class'::regclass, sequence)
            AND (seq, function) = (sequence, 'snowflake_nextval')
    UNION ALL
        SELECT pg_describe_object(p.tableoid, p.oid, 0)
        FROM @internal@.mention_pattern(ARRAY[sequence]) AS mention, pg_proc p
        WHERE p.oid >= 16384 AND concat(prosrc, pg_get_function_sqlbody(p.oid))
            ~* (E'\\msnowflake_nextval\\s*\\([^,)]*' || mention)
            AND (p.tableoid, p.oid) NOT IN (SELECT * FROM @internal@.members())
    ) AS found_callers (caller);
    IF callers IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot revert sequence %s: snowflake_nextval() is called on it by %s',
                sequence, callers),
            HINT = 'In one transaction, write nextval() there, and revert.';
    END IF;
END
$$;

CREATE FUNCTION @internal@.revert_plan(sequence regclass)
    RETURNS TABLE (object text, statement text)
    LANGUAGE sql VOLATILE STRICT PARALLEL UNSAFE SET search_path = pg_catalog, pg_temp SET jit = off
    @fixed_formats@
AS $$
    SELECT @internal@.check_revert(sequence) WHERE @internal@.is_converted(sequence);

    SELECT sequence::text,
        format('ALTER SEQUENCE %s INCREMENT BY 1 CACHE 1 NO MAXVALUE RESTART WITH %s',
            @internal@.qualified_name(sequence), @internal@.above_all_ids(sequence))
    WHERE @internal@.is_converted(sequence)
UNION ALL
    SELECT rel::text, format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT '
            'pg_catalog.nextval(%L::pg_catalog.regclass)',
        @internal@.qualified_name(rel), col, @internal@.qualified_name(sequence))
    FROM @internal@.fed_columns(ARRAY[sequence])
    WHERE source = 'default' AND is_whole AND function = 'snowflake_nextval'
$$;
