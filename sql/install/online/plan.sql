-- Widening under load: what src/online asks of conversion

-- The tables with rows that a plan touches: a row for each column to widen, and one with 0 for a
-- table whose foreign key is made again.
CREATE FUNCTION @internal@.online_targets(tables regclass[], cols name[])
    RETURNS TABLE (rel oid, attnum smallint)
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    WITH narrow AS (SELECT * FROM @internal@.linked_columns(tables, cols) WHERE is_narrow)
    SELECT c.oid, attnum FROM (
        SELECT rel::oid, attnum FROM narrow
    UNION
        SELECT conrelid, 0::smallint FROM narrow JOIN pg_depend
            ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, attnum)
        JOIN pg_constraint k ON (classid, objid, contype) = (k.tableoid, k.oid, 'f')
    ) AS touched (rel, attnum) JOIN pg_class c ON c.oid = rel
    WHERE relkind <> 'p'
$$;

CREATE FUNCTION @internal@.online_locks(tables regclass[], cols name[]) RETURNS SETOF regclass
    LANGUAGE sql STABLE STRICT PARALLEL SAFE SET search_path = pg_catalog, pg_temp SET jit = off
AS $$
    SELECT unnest(@internal@.relations_to_lock(tables, cols, '{}'::regclass[]))
$$;

-- What snowflake_widen() could do, and this can't.
CREATE FUNCTION @internal@.online_blockers(tables regclass[], cols name[]) RETURNS SETOF text
    LANGUAGE sql VOLATILE STRICT PARALLEL RESTRICTED SET search_path = pg_catalog, pg_temp
AS $$
    WITH targets AS MATERIALIZED (
        SELECT * FROM pg_class
        WHERE oid IN (SELECT rel FROM @internal@.online_targets(tables, cols))
    ),
    views AS MATERIALIZED (
        SELECT c.oid FROM @internal@.dependents(tables, cols, true)
        JOIN pg_class c ON c.oid = object
        WHERE class = c.tableoid AND relkind = 'm' AND relispopulated
    )
    SELECT pg_describe_object('pg_class'::regclass, c.oid, 0) || ' ' || reason
    FROM targets c, unnest(ARRAY[
        CASE WHEN relkind = 'f' THEN 'has its rows elsewhere' END,
        CASE WHEN relpersistence = 't' THEN 'is temporary' END,
        (SELECT 'has the access method ' || amname FROM pg_am
            WHERE oid = relam AND amname <> 'heap'),
        CASE WHEN NOT pg_has_role(relowner, 'USAGE') THEN 'belongs to ' || relowner::regrole END,
        (SELECT 'is used as a catalog' FROM pg_options_to_table(reloptions)
            WHERE CASE option_name WHEN 'user_catalog_table' THEN option_value::boolean END),
        (SELECT 'is being detached' FROM pg_inherits WHERE inhrelid = c.oid AND inhdetachpending),
        (SELECT 'is managed by ' || extname FROM pg_depend, pg_extension e
            WHERE (classid, objid, refobjid) = ('pg_namespace'::regclass, relnamespace, e.oid)
                AND extname = 'timescaledb')
    ]) AS reason
    WHERE reason IS NOT NULL
UNION ALL
    SELECT format('index %s %s', indexrelid::regclass,
        CASE WHEN indisvalid THEN 'is on a whole row' ELSE 'is not valid' END)
    FROM pg_index JOIN targets c ON c.oid = indrelid
    WHERE NOT indisvalid OR concat(indexprs, indpred) ~ ':varattno 0 '
UNION ALL
    SELECT DISTINCT pg_describe_object(k.tableoid, k.oid, 0) || ' is on a whole row'
    FROM @internal@.online_targets(tables, cols) JOIN pg_constraint k ON conrelid = rel
    WHERE contype = 'c' AND attnum > 0 AND ARRAY[attnum, 0::smallint] <@ conkey
UNION ALL
    -- Clients wait while it is refreshed.
    SELECT format('materialized view %s would take long to refresh', oid::regclass) FROM views
    WHERE (SELECT sum(pg_relation_size(oid))
        FROM (SELECT oid FROM targets UNION TABLE views) AS read) > 64 * 1024 * 1024
$$;

-- The steps of snowflake_widen().
CREATE FUNCTION @internal@.online_plan(tables regclass[], cols name[], keys integer)
    RETURNS TABLE (way text, object text, statement text)
    LANGUAGE plpgsql VOLATILE STRICT PARALLEL UNSAFE
    SET search_path = pg_catalog, pg_temp SET jit = off SET TimeZone = 'UTC'
    @fixed_formats@
AS $$
DECLARE
    blockers text;
BEGIN
    PERFORM @internal@.check_request(tables, cols, keys);
    PERFORM @internal@.check_blockers(tables, cols, keys);
    SELECT string_agg(blocker, '; ' ORDER BY blocker COLLATE "C") INTO blockers
    FROM @internal@.online_blockers(tables, cols) AS blocker;
    IF blockers IS NOT NULL THEN
        RAISE feature_not_supported USING MESSAGE = 'cannot widen while clients work: ' || blockers,
            HINT = 'Drop such an index or check, and empty such a view with REFRESH ... WITH NO '
                'DATA. Otherwise use snowflake_widen().';
    END IF;
    RETURN QUERY
    SELECT * FROM @internal@.widening_plan(tables, cols)
    UNION ALL SELECT 'ddl', * FROM @internal@.phase_widen_feeders(tables, cols, '{}'::regclass[]);
END
$$;
