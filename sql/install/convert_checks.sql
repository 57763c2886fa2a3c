-- Conversion: blockers and warnings

-- Raises an error unless the column is a key that the caller can convert. Returns its number.
CREATE FUNCTION _snowflake_check_key(tbl regclass, col name) RETURNS smallint
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    key pg_attribute;
BEGIN
    IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl AND relkind IN ('r', 'p')) THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', tbl);
    ELSIF NOT (SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = tbl) THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
    END IF;

    SELECT * INTO key FROM pg_attribute
    WHERE attrelid = tbl AND attname = col AND attnum > 0 AND NOT attisdropped;
    IF NOT FOUND THEN
        RAISE undefined_column USING
            MESSAGE = format('column %I of table %s does not exist', col, tbl),
            HINT = 'Give the column''s name as the second argument, without double quotes.';
    ELSIF key.atttypid <> ALL ('{int2, int4, int8}'::regtype[]) THEN
        RAISE datatype_mismatch USING MESSAGE = format(
            'column %I of table %s is of type %s, not smallint, integer or bigint',
            col, tbl, key.atttypid::regtype);
    ELSIF key.attgenerated <> '' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column %I of table %s is a generated column', col, tbl);
    ELSIF key.attinhcount > 0 THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column %I of table %s is inherited', col, tbl),
            HINT = format('Convert %s instead.',
                (SELECT min(inhparent)::regclass FROM pg_inherits WHERE inhrelid = tbl));
    END IF;
    RETURN key.attnum;
END
$$;
COMMENT ON FUNCTION _snowflake_check_key(regclass, name) IS 'internal: checks a key to convert';

-- Raises one error that names all that keeps the key and its references from becoming bigint.
CREATE FUNCTION _snowflake_check_widening(tbl regclass, col name) RETURNS void
    LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    blockers text;
BEGIN
    WITH linked AS (SELECT * FROM @extschema@._snowflake_linked_columns(tbl, col)),
    narrow AS (SELECT * FROM linked WHERE typ = ANY ('{int2, int4}'::regtype[]))
    SELECT string_agg(blocker, '; ' ORDER BY blocker COLLATE "C") INTO blockers
    FROM (
        SELECT @extschema@._snowflake_widening_blockers(rel, attnum) FROM narrow
    UNION
        SELECT format('column %I of table %s is of the domain %s', attname, rel, typ)
        FROM linked JOIN pg_type t ON t.oid = typ
        WHERE t.typtype = 'd' AND t.typlen < 8
    UNION
        SELECT format('table %s belongs to %s', rel, c.relowner::regrole)
        FROM narrow JOIN pg_class c ON c.oid = rel
        WHERE NOT pg_has_role(c.relowner, 'USAGE')
    UNION
        SELECT format('the key references %s column %I of table %s',
            a.atttypid::regtype, a.attname, c.confrelid::regclass)
        FROM linked l
        JOIN pg_constraint c ON c.contype = 'f' AND c.conrelid = l.rel
        JOIN pg_attribute a ON a.attrelid = c.confrelid
            AND a.attnum = c.confkey[array_position(c.conkey, l.attnum)]
        WHERE l.rel = tbl AND l.attname = col AND a.atttypid = ANY ('{int2, int4}'::regtype[])
            AND (a.attrelid, a.attnum) NOT IN (SELECT rel::oid, attnum FROM linked)
    ) AS found (blocker);

    IF blockers IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot widen column %I of table %s to bigint: %s',
                col, tbl, blockers),
            HINT = 'In one transaction, drop or change these, convert, and put them back.';
    END IF;
END
$$;
COMMENT ON FUNCTION _snowflake_check_widening(regclass, name) IS
    'internal: checks that a key and its references can be widened';

-- Raises an error if new ids could reach the column's, and warns of what would surprise later.
-- Without row security a hidden row is an error, not an id that goes unseen.
CREATE FUNCTION _snowflake_check_ids(tbl regclass, col name, num smallint, layout snowflake_layout)
    RETURNS void
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET row_security = off
AS $$
DECLARE
    lowest_new bigint := @extschema@.snowflake_floor(clock_timestamp(), layout);
    highest bigint;
    source record;
    narrow text;
BEGIN
    EXECUTE format('SELECT max(%I) FROM %s', col, tbl) INTO highest;
    IF highest >= lowest_new THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new ids could reach the existing id %s in column %I of table %s',
                highest, col, tbl),
            DETAIL = format('New ids of layout "%s" start at %s.', layout, lowest_new),
            HINT = 'Use the layout that made the existing ids, or one with an earlier epoch.';
    END IF;

    FOR source IN
        SELECT * FROM @extschema@._snowflake_column_sequences(tbl, num) WHERE increment > 1
    LOOP
        RAISE WARNING 'sequence % has an increment of %, so a client may allocate ids from it',
            source.seq, source.increment USING
            DETAIL = 'That is unsafe after conversion: such a client bypasses the default, or '
                'counts up from an id that it was given and so repeats Snowflake ids.',
            HINT = 'Have the client leave the id to the database and read it with RETURNING.';
    END LOOP;

    WITH linked AS (SELECT * FROM @extschema@._snowflake_linked_columns(tbl, col))
    SELECT string_agg(DISTINCT what, '; ') INTO narrow FROM (
        SELECT pg_describe_object(c.tableoid, c.oid, 0)
        FROM linked l
        JOIN pg_constraint c ON c.conrelid = l.rel AND l.attnum = ANY (c.conkey)
        WHERE c.contype = 'c' AND c.conislocal
    UNION ALL
        SELECT 'generated ' || pg_describe_object('pg_class'::regclass, a.attrelid, a.attnum)
        FROM linked l
        JOIN pg_depend d
            ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, l.rel, l.attnum)
        JOIN pg_attrdef g ON d.classid = g.tableoid AND d.objid = g.oid
        JOIN pg_attribute a ON a.attrelid = g.adrelid AND a.attnum = g.adnum
        WHERE a.attnum <> l.attnum AND a.atttypid = ANY ('{int2, int4}'::regtype[])
    ) AS found (what);
    IF narrow IS NOT NULL THEN
        RAISE WARNING 'new ids may be too large for %', narrow
            USING HINT = format('Make sure that these take the ids from %s up.', lowest_new);
    END IF;

    IF EXISTS (
        SELECT FROM pg_partitioned_table
        WHERE partrelid = tbl AND partstrat <> 'h' AND partdefid = 0 AND num = ANY (partattrs)
    ) THEN
        RAISE WARNING 'table % is partitioned by % and has no default partition',
            tbl, quote_ident(col)
            USING HINT = format('Make sure that partitions take the ids from %s up.', lowest_new);
    END IF;
END
$$;
COMMENT ON FUNCTION _snowflake_check_ids(regclass, name, smallint, snowflake_layout) IS
    'internal: checks that new ids can follow a column''s existing ones';

