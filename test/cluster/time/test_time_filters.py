"""Comparisons of an id's time use its index and its partitions."""

import pytest
from editions import install
from plans import scans
from psycopg import errors
from support import internal

TIMES = {
    "time": ("bigint", "snowflake_time(id)", "snowflake_compose(at, 1, 0)"),
    "decode": ("bigint", "(snowflake_decode(id)).created_at", "snowflake_compose(at, 1, 0)"),
    "js": ("bigint", "snowflake_time(id, 'js')", "snowflake_compose(at, 1, 0, 'js')"),
    "domain": ("key", "snowflake_time(id)", "snowflake_compose(at, 1, 0)"),
    "uuid": ("uuid", "uuid7_time(id)", "uuid7_at(at)"),
}
RECENT = "> now() - interval '1 hour'"


def create(db, kind="time"):
    """A row a minute until now, in three partitions of which the last has half a day."""
    key, time, id_at = TIMES[kind]
    db.execute("CREATE DOMAIN key AS bigint")
    db.execute(f"CREATE TABLE t (id {key} PRIMARY KEY, n integer) PARTITION BY RANGE (id)")
    edges = [
        db.value(f"SELECT quote_literal({id_at}) FROM (SELECT now() - interval '{age}') AS a (at)")
        for age in ["5 days", "12 hours"]
    ]
    for n, (low, high) in enumerate(zip(["MINVALUE", *edges], [*edges, "MAXVALUE"]), 1):
        db.execute(f"CREATE TABLE t{n} PARTITION OF t FOR VALUES FROM ({low}) TO ({high})")
    db.execute(
        f"""INSERT INTO t SELECT {id_at}, n FROM generate_series(0, 14399) AS n,
            LATERAL (SELECT now() - n * interval '1 minute') AS a (at)""",
        "ANALYZE t",
    )
    return time


@pytest.mark.parametrize("kind", TIMES)
def test_each_comparison_reads_one_partition_by_its_index(db, kind):
    time = create(db, kind)
    literal = db.value("SELECT quote_literal(date_trunc('second', now()) - interval '1 hour')")
    for condition, partition in [
        (f"{time} {RECENT}", "t3"),
        (f"{time} >= {literal}", "t3"),
        (f"{time} = {literal}", "t3"),
        (f"localtimestamp - interval '1 hour' < {time}", "t3"),
        (f"{time} < current_date - 8", "t1"),
        (f"current_date - 8 >= {time}", "t1"),
        (f"NOT {time} > current_date - 8", "t1"),
        (f"{time} BETWEEN now() - interval '50 hours' AND now() - interval '49 hours'", "t2"),
        (f"{time} > (SELECT now() - interval '1 hour')", "t3"),
        (f"n >= 0 AND ({time} = {literal} OR {time} {RECENT})", "t3"),
    ]:
        assert scans(db, f"SELECT * FROM t WHERE {condition}") == [
            f"index on {partition}"
        ], condition


@pytest.mark.parametrize("kind", ["time", "uuid"])
@pytest.mark.parametrize("mode", ["custom", "generic"])
def test_parameters_of_each_type_do(db, kind, mode):
    time = create(db, kind)
    for kind_of_value in ["timestamptz", "timestamp", "date"]:
        assert scans(
            db,
            "EXECUTE q (current_date - 8)",
            f"SET plan_cache_mode = force_{mode}_plan",
            f"PREPARE q ({kind_of_value}) AS SELECT * FROM t WHERE {time} < $1",
        ) == ["index on t1"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM dated WHERE created_at {}",
        "SELECT * FROM decoded WHERE created_at {}",
        "SELECT * FROM (SELECT DISTINCT * FROM dated) AS d WHERE created_at {}",
        "SELECT * FROM (SELECT) AS one LEFT JOIN dated ON created_at {}",
        "SELECT WHERE NOT EXISTS (SELECT FROM dated WHERE created_at {})",
        "SELECT max(n) FROM dated WHERE created_at {}",
        "UPDATE dated SET n = 0 WHERE created_at {}",
        "DELETE FROM t WHERE snowflake_time(id) {}",
    ],
)
def test_views_joins_and_writes_do(db, query):
    create(db)
    db.execute(
        "CREATE VIEW dated AS SELECT *, snowflake_time(id) AS created_at FROM t",
        "CREATE VIEW decoded AS SELECT id, (snowflake_decode(id)).* FROM t",
    )
    assert scans(db, query.format(RECENT)) == ["index on t3"]


@pytest.mark.parametrize("time", ["created_at", "snowflake_time(id)"])
def test_each_branch_of_a_union_does(db, time):
    create(db)
    branch = "SELECT id, snowflake_time(id) AS created_at FROM"
    db.execute(
        f"CREATE VIEW every AS {branch} t UNION ALL {branch} t2 UNION ALL {branch} t1 WHERE n > 0"
    )
    literal = db.value("SELECT quote_literal(now() - interval '1 hour')")
    assert scans(db, f"SELECT * FROM every WHERE {time} > {literal}") == [
        f"index on {table}" for table in ["t3", "t2", "t1"]
    ]


def test_row_security_is_no_obstacle_and_a_policy_is_a_filter_too(db):
    create(db)
    db.execute(
        "ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO PUBLIC",
        "CREATE POLICY even ON t TO pg_monitor USING (n % 2 = 0)",
        f"CREATE POLICY recent ON t TO pg_signal_backend USING (snowflake_time(id) {RECENT})",
    )
    query = f"SELECT * FROM t WHERE snowflake_time(id) {RECENT}"
    assert scans(db, query, "SET ROLE pg_monitor") == ["index on t3"]
    assert scans(db, "TABLE t", "SET ROLE pg_signal_backend") == ["index on t3"]


@pytest.mark.parametrize(
    "condition",
    [
        "snowflake_time(id) > clock_timestamp() - interval '1 hour'",
        "snowflake_time(id) > now() - n * interval '1 second'",
        "snowflake_time(id) <> now()",
        f"snowflake_time(id + 0) {RECENT}",
        f"snowflake_time(id, repeat('default', sign(id)::integer)) {RECENT}",
        """id <> snowflake_internal._snowflake_time_mark(0, 'default')
           AND snowflake_time(id) <> now()""",
        f"(snowflake_time(id) {RECENT}) IS NOT FALSE",
        f"other.snowflake_time(id) {RECENT}",
    ],
)
def test_anything_else_is_left_alone(db, condition):
    create(db)
    db.execute(
        """CREATE SCHEMA other; CREATE FUNCTION other.snowflake_time(bigint) RETURNS timestamptz
           LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN public.snowflake_time($1); END'"""
    )
    assert scans(db, f"SELECT * FROM t WHERE {condition}") == [f"all of t{n}" for n in (1, 2, 3)]
    assert "_bound" not in "".join(db.column(f"EXPLAIN SELECT * FROM t WHERE {condition}"))


@pytest.mark.parametrize(
    "index", ["(n, snowflake_time(id))", "(n) WHERE snowflake_time(id) > '2024-01-01'"]
)
def test_an_index_on_the_time_itself_goes_on_serving(db, index):
    create(db)
    db.execute(f"CREATE INDEX theirs ON t1 {index}")
    query = "EXPLAIN SELECT * FROM t1 WHERE n = 9000 AND snowflake_time(id) > '2024-01-01'"
    assert "using theirs" in db.column(query)[0]


def test_an_index_on_another_field_is_no_index_on_the_time(db):
    create(db)
    db.execute("CREATE INDEX ON t (((snowflake_decode(id)).machine_id))")
    assert scans(db, f"SELECT * FROM t WHERE snowflake_time(id) {RECENT}") == ["index on t3"]


def test_only_a_hundred_conditions_become_ranges(db):
    db.execute("CREATE TABLE t (id bigint)")
    conditions = " AND ".join(
        f"snowflake_time(id) > '2024-01-01 00:00:00.{n:03}'" for n in range(150)
    )
    plan = "".join(db.column(f"EXPLAIN SELECT * FROM t WHERE {conditions}"))
    assert plan.count("snowflake_time(") == 50


def test_between_takes_an_id_that_is_no_tables(db):
    db.execute("CREATE TABLE t AS SELECT snowflake_id() AS id")
    with db.connect() as session:
        session.execute(
            """SET plan_cache_mode = force_generic_plan;
               PREPARE q (bigint) AS SELECT count(*) FROM t, unnest(ARRAY[id]) AS x
               WHERE snowflake_between(x, '2024-01-01', 'infinity')
                   AND snowflake_between($1, '2024-01-01', 'infinity')"""
        )
        assert [session.value(f"EXECUTE q ({id})") for id in ["1", "snowflake_id()"]] == [0, 1]


def test_a_check_with_between_excludes_its_table(db):
    db.execute(
        """CREATE TABLE t (
               id bigint CHECK (snowflake_between(id, '2024-01-01 UTC', '2025-01-01 UTC')))"""
    )
    query = "SELECT * FROM t WHERE snowflake_time(id) > '2026-01-01'"
    assert scans(db, query, "SET constraint_exclusion = on") == []


@pytest.mark.parametrize(
    "look_alike",
    [
        """CREATE FUNCTION _snowflake_id_bound(text, timestamptz, snowflake_layout) RETURNS bigint
           RETURN 0""",
        """ALTER FUNCTION snowflake_internal._snowflake_id_bound RENAME TO gone;
           ALTER FUNCTION snowflake_internal._uuid7_bound RENAME TO _snowflake_id_bound""",
        "REVOKE ALL ON FUNCTION snowflake_internal._snowflake_moment_of_date FROM PUBLIC",
    ],
)
def test_a_helper_that_is_not_ours_or_not_allowed_is_not_called(db, look_alike):
    db.execute(
        "CREATE TABLE t AS SELECT snowflake_id() AS id; GRANT SELECT ON t TO PUBLIC", look_alike
    )
    with db.connect() as session:
        session.execute("SET ROLE pg_monitor")
        assert (
            session.value("SELECT count(*) FROM t WHERE snowflake_time(id) > current_date - 1") == 1
        )


def test_partitions_by_the_time_itself_are_still_pruned(db):
    db.execute(
        """CREATE TABLE t (id bigint) PARTITION BY RANGE (snowflake_time(id));
           CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2024-01-01');
           CREATE TABLE t2 PARTITION OF t FOR VALUES FROM ('2024-01-01') TO (MAXVALUE)"""
    )
    assert scans(db, f"SELECT * FROM t WHERE snowflake_time(id) {RECENT}") == ["all of t2"]


@pytest.mark.parametrize("sign", ["<", ">"])
def test_an_id_that_has_no_time_is_skipped(db, sign):
    db.execute("CREATE TABLE t (id bigint); INSERT INTO t VALUES (-1), (1::bigint << 53)")
    assert db.rows(f"SELECT * FROM t WHERE snowflake_time(id, 'js') {sign} now()") == []


def test_the_rights_to_the_users_own_call_are_what_counts(db):
    create(db)
    query = f"SELECT count(*) FROM t WHERE snowflake_time(id) {RECENT}"
    bound = internal(db, "snowflake_id_bound")
    db.execute(f"GRANT SELECT ON t TO PUBLIC; REVOKE ALL ON FUNCTION {bound} FROM PUBLIC")
    with db.connect() as session:
        session.execute(f"PREPARE q AS {query}; EXECUTE q; SET ROLE pg_monitor")
        assert session.value("EXECUTE q") == 60
    db.execute(
        f"GRANT ALL ON FUNCTION {bound} TO PUBLIC",
        "REVOKE ALL ON FUNCTION snowflake_time FROM PUBLIC",
    )
    with pytest.raises(errors.InsufficientPrivilege, match="snowflake_time"):
        db.execute("SET ROLE pg_monitor", query)


def test_between_serves_indexes_as_its_two_comparisons_would(db):
    create(db)
    recent = "snowflake_between(id, now() - interval '1 hour', 'infinity')"
    fixed = "snowflake_between(id, '2024-01-01 UTC', 'infinity')"
    db.execute(
        f"""CREATE VIEW barred WITH (security_barrier) AS TABLE t;
            CREATE TABLE u (id bigint, n integer); CREATE UNIQUE INDEX ON u (n) WHERE {fixed};
            INSERT INTO u VALUES (1, 1) ON CONFLICT (n) WHERE {fixed} DO NOTHING"""
    )
    for table in ["t", "barred", "(TABLE t UNION ALL TABLE t3) AS every"]:
        assert set(scans(db, f"SELECT * FROM {table} WHERE {recent}")) == {"index on t3"}
    assert scans(db, f"SELECT * FROM u WHERE n = 1 AND {fixed}") == ["index on u"]


@pytest.mark.parametrize("edition", ["extension", "portable"])
def test_uuid7_between_knows_nothing_of_other_versions(db, edition):
    install(db, edition).execute(
        """CREATE TABLE t (id uuid PRIMARY KEY);
           INSERT INTO t SELECT uuid4() FROM generate_series(1, 10000);
           INSERT INTO t SELECT uuid7() FROM generate_series(1, 10); ANALYZE t"""
    )
    recent = "uuid7_between(id, now() - interval '1 hour', 'infinity')"
    counts = db.rows(f"SELECT {recent}, count(*) FROM t GROUP BY 1 ORDER BY 1")
    assert counts == [(True, 10), (None, 10000)]
    assert db.value(f"SELECT count(*) FROM t WHERE {recent}") == 10
    assert db.value(f"SELECT count(*) FROM t WHERE NOT {recent}") == 0
    assert scans(db, f"SELECT * FROM t WHERE {recent}") == ["index on t"]
