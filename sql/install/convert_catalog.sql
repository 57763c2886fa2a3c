-- Conversion: what the catalogs say about a key column

-- The column in a table and in all its partitions or children.
CREATE FUNCTION _snowflake_column_tree(tbl regclass, col name)
    RETURNS TABLE (rel regclass, attnum smallint)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE tree (rel) AS (
        SELECT tbl::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.rel
    )
    SELECT rel::regclass, attnum FROM tree JOIN pg_attribute ON attrelid = rel AND attname = col
$$;
COMMENT ON FUNCTION _snowflake_column_tree(regclass, name) IS
    'internal: a column throughout a table''s descendants';

-- The column, and all that must hold its values: columns that reference it, however indirectly,
-- and the same columns throughout their inheritance or partition trees.
CREATE FUNCTION _snowflake_linked_columns(tbl regclass, col name)
    RETURNS TABLE (rel regclass, attname name, attnum smallint, typ regtype, inherited boolean)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    WITH RECURSIVE linked AS (
        SELECT a.attrelid, a.attname, a.attnum, a.atttypid, a.attinhcount
        FROM pg_attribute a
        WHERE a.attrelid = tbl AND a.attname = col
    UNION
        SELECT a.attrelid, a.attname, a.attnum, a.atttypid, a.attinhcount
        FROM linked l, LATERAL (
            SELECT a.*
            FROM pg_constraint c
            JOIN pg_attribute a ON a.attrelid = c.conrelid
                AND a.attnum = c.conkey[array_position(c.confkey, l.attnum)]
            WHERE c.contype = 'f' AND c.confrelid = l.attrelid
        UNION ALL
            SELECT a.*
            FROM pg_inherits i
            JOIN pg_attribute a ON a.attname = l.attname
                AND a.attrelid IN (i.inhparent, i.inhrelid) AND a.attrelid <> l.attrelid
            WHERE l.attrelid IN (i.inhparent, i.inhrelid)
        ) a
    )
    SELECT attrelid::regclass, attname, attnum, atttypid::regtype, attinhcount > 0 FROM linked
$$;
COMMENT ON FUNCTION _snowflake_linked_columns(regclass, name) IS
    'internal: the columns that must hold a key''s values';

-- What keeps ALTER COLUMN ... TYPE from widening one column.
CREATE FUNCTION _snowflake_widening_blockers(rel regclass, col smallint) RETURNS SETOF text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT format('%s depends on %s',
        CASE
            WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
            WHEN g.oid IS NOT NULL
                THEN 'generated ' || pg_describe_object('pg_class'::regclass, rel, g.adnum)
            ELSE pg_describe_object(d.classid, d.objid, d.objsubid)
        END,
        pg_describe_object('pg_class'::regclass, rel, col))
    FROM pg_depend d
    LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
    LEFT JOIN pg_attrdef g ON d.classid = 'pg_attrdef'::regclass AND g.oid = d.objid
    WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, rel, col)
        AND (g.adnum <> col OR d.classid = ANY (
            '{pg_rewrite, pg_trigger, pg_policy, pg_proc, pg_publication_rel}'::regclass[]))
UNION
    SELECT format('%s is part of the partition key', pg_describe_object(classid, objid, objsubid))
    FROM pg_depend
    WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, rel, col, rel, 'i')
UNION
    SELECT format('%s stores rows of %s', pg_describe_object(d.classid, d.objid, d.objsubid), rel)
    FROM pg_type t
    JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray)
    JOIN pg_class c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
    WHERE t.oid = (SELECT reltype FROM pg_class WHERE oid = rel)
        AND d.objsubid > 0 AND c.relkind IN ('r', 'p', 'm')
$$;
COMMENT ON FUNCTION _snowflake_widening_blockers(regclass, smallint) IS
    'internal: what keeps a column from being widened';

-- The sequences that a column owns or that its default draws from.
CREATE FUNCTION _snowflake_column_sequences(rel regclass, col smallint)
    RETURNS TABLE (seq regclass, increment bigint, is_identity boolean)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT s.seqrelid::regclass, s.seqincrement, d.deptype = 'i'
    FROM pg_depend d
    JOIN pg_sequence s ON d.classid = 'pg_class'::regclass AND s.seqrelid = d.objid
    WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, rel, col)
UNION
    SELECT s.seqrelid::regclass, s.seqincrement, false
    FROM pg_attrdef a
    JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = a.oid
    JOIN pg_sequence s ON d.refclassid = 'pg_class'::regclass AND s.seqrelid = d.refobjid
    WHERE a.adrelid = rel AND a.adnum = col
$$;
COMMENT ON FUNCTION _snowflake_column_sequences(regclass, smallint) IS
    'internal: the sequences behind a column';

-- The layout of a default that is just a call of snowflake_id(); NULL for any other default.
CREATE FUNCTION _snowflake_default_layout(rel regclass, col smallint) RETURNS text
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT coalesce(substring(call FROM '''([^'']*)''::'), 'default')
    FROM pg_attrdef, pg_get_expr(adbin, adrelid) AS call
    WHERE adrelid = rel AND adnum = col
        AND (call ^@ '@extschema@.snowflake_id(' OR call ^@ 'snowflake_id(')
$$;
COMMENT ON FUNCTION _snowflake_default_layout(regclass, smallint) IS
    'internal: the layout of a column that is converted already';

