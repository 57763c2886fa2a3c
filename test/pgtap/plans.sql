-- Filters on an id's time use its index and read only the matching partitions. test/portable
-- runs this too.
BEGIN;
SELECT plan(18);

-- The scans that ran, as "node type on table".
CREATE FUNCTION pg_temp.scans(query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN ARRAY(
        SELECT format('%s on %s', CASE WHEN node ? 'Index Cond' OR node ? 'Recheck Cond'
            THEN 'index' ELSE 'all' END, node ->> 'Relation Name')
        FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Relation Name"))') AS node);
END
$$;

-- Three partitions of ten days each; now is in the middle of the second.
CREATE TABLE ids (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE uuids (id uuid PRIMARY KEY) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE ids%s PARTITION OF ids FOR VALUES FROM (%L) TO (%L)',
        n, snowflake_floor(since), snowflake_floor(until)),
    format('CREATE TABLE uuids%s PARTITION OF uuids FOR VALUES FROM (%L) TO (%L)',
        n, uuid7_floor(since), uuid7_floor(until))
FROM generate_series(1, 3) AS n,
    LATERAL (SELECT now() + (n - 2.5) * interval '240 h', now() + (n - 1.5) * interval '240 h')
        AS bounds (since, until)
\gexec
CREATE TEMP TABLE times AS
SELECT generate_series(now() - interval '359 h', now() + interval '359 h', '1 min') AS at;
INSERT INTO ids SELECT snowflake_compose(at, 1, 0) FROM times;
INSERT INTO uuids SELECT uuid7_at(at) FROM times;
ANALYZE ids, uuids;

PREPARE ids (timestamptz, timestamptz) AS SELECT * FROM ids WHERE snowflake_between(id, $1, $2);
PREPARE uuids (timestamptz, timestamptz) AS SELECT * FROM uuids WHERE uuid7_between(id, $1, $2);

CREATE TEMP VIEW cases AS
SELECT tbl, query
FROM (VALUES ('ids', 'snowflake_between'), ('uuids', 'uuid7_between')) AS t (tbl, filter),
    unnest(ARRAY[
        format('SELECT * FROM %s WHERE %s(id, %L, %L)', tbl, filter, now() - interval '1 h', now()),
        format($$SELECT * FROM %s WHERE %s(id, now() - interval '1 h', now())$$, tbl, filter),
        format('EXECUTE %s (%L, %L)', tbl, now() - interval '1 h', now())
    ]) AS query;

SET plan_cache_mode = force_custom_plan;
SELECT is(pg_temp.scans(query), ARRAY[format('index on %s2', tbl)], 'custom: ' || query) FROM cases;
SET plan_cache_mode = force_generic_plan;
SELECT is(pg_temp.scans(query), ARRAY[format('index on %s2', tbl)], 'generic: ' || query) FROM cases;
SELECT is(generic_plans, 1::bigint, name || ' did run with a generic plan')
FROM pg_prepared_statements;

SELECT is(count(*), 60::bigint, 'since is included and until is not')
FROM ids WHERE snowflake_between(id, now() - interval '1 h', now());
SELECT is(count(*), 60::bigint, 'the same for UUIDs')
FROM uuids WHERE uuid7_between(id, now() - interval '1 h', now());

SELECT to_regnamespace('snowflake_portable') IS NOT NULL AS is_portable \gset
\if :is_portable
SELECT skip('the portable edition has no public ids', 2);
\else
SELECT short_code_create_key('new'), short_code_create_key('old') \gset
SELECT public_id_encode(max(id), 'usr', 'old') AS code FROM ids2 \gset
PREPARE find (text) AS SELECT * FROM ids WHERE id = public_id_decode($1, 'usr', 'new', 'old');
SELECT is(pg_temp.scans(format('EXECUTE find (%L)', :'code')), '{index on ids2}', 'a public id: ' || mode)
FROM unnest('{force_custom_plan, force_generic_plan}'::text[]) AS mode,
    set_config('plan_cache_mode', mode, true);
\endif

SELECT * FROM finish();
ROLLBACK;
