"""No DELETE, UPDATE or MERGE picks a row by the time of an id that holds none."""

import re

import pytest
from psycopg import errors

FIRST = 2**53
OLD = "now() - interval '1 year'"
PLANS = [
    "RESET ALL",
    "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off",
    "SET enable_indexscan = off; SET enable_bitmapscan = off; SET enable_nestloop = off",
    "SET enable_hashjoin = off; SET enable_nestloop = off; SET enable_hashagg = off",
]
# Rows 1 to 3 are from before a conversion, 4 and 5 are two years old, and 6 and 7 are new.
TABLES = """
    CREATE TABLE t (id bigint PRIMARY KEY, n integer, made timestamptz DEFAULT now()) {};
    INSERT INTO t SELECT CASE WHEN n <= 3 THEN n
            ELSE snowflake_compose(now() - (n <= 5)::integer * interval '2 years', 1, n) END, n
        FROM generate_series(1, 7) AS n;
    CREATE TABLE refs AS SELECT id AS ref, n AS m FROM t;
    CREATE VIEW dated AS SELECT *, snowflake_time(id) AS created_at FROM t;
    CREATE VIEW barred WITH (security_barrier) AS TABLE t;
    CREATE VIEW expired WITH (security_barrier) AS
        SELECT * FROM t WHERE snowflake_time(id) < now() - interval '1 year';
    CREATE VIEW both_ways AS TABLE dated UNION ALL TABLE dated;
    ANALYZE"""
SHAPES = {
    "plain": "",
    "partitioned": """PARTITION BY RANGE (id);
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (1000);
        CREATE TABLE t2 PARTITION OF t DEFAULT""",
}
# `@` stands for one more condition on the id.
IS_OLD = [
    f"snowflake_time(id) < {OLD}",
    f"(snowflake_decode(id)).created_at < {OLD}",
    "age(now(), snowflake_time(id)) > '1 year'",
    "snowflake_time(id)::date < current_date - 365",
    f"snowflake_between(id, '-infinity', {OLD})",
    f"NOT snowflake_between(id, {OLD}, 'infinity')",
    "snowflake_time(id + 0) < clock_timestamp() - interval '1 year'",
    f"(snowflake_time(id) < {OLD} OR n = 0)",
    f"(SELECT snowflake_time(id)) < {OLD}",
    f"(SELECT created_at FROM snowflake_decode(id)) < {OLD}",
]
OLD_IDS = f"SELECT id FROM t WHERE snowflake_time(id) < {OLD} AND @"
NEW_IDS = f"SELECT id FROM t WHERE snowflake_time(id) > {OLD} AND @"
IF_NEW = f"(SELECT true FROM refs WHERE ref = id AND snowflake_time(ref) > {OLD})"
NOT_NEW = [
    f"id IN (SELECT ref FROM refs EXCEPT {NEW_IDS})",
    f"id <> ALL ({NEW_IDS})",
    f"id <> ALL (ARRAY({NEW_IDS}))",
    f"0 = (SELECT count(*) FROM ({NEW_IDS} OFFSET 0) AS new WHERE new.id = t.id)",
    f"{IF_NEW} IS NULL",
    f"{IF_NEW} IS NOT TRUE",
    f"{IF_NEW} IS DISTINCT FROM true",
    f"CASE WHEN {IF_NEW} THEN false ELSE true END",
    f"coalesce({IF_NEW}, false) < true",
]
EXPIRIES = [
    *(f"DELETE FROM t WHERE {condition} AND @" for condition in IS_OLD),
    f"UPDATE t SET n = 0 WHERE snowflake_time(id) < {OLD} AND @",
    f"DELETE FROM dated WHERE created_at < {OLD} AND @",
    "DELETE FROM expired WHERE @",
    f"DELETE FROM refs USING t WHERE m = n AND snowflake_time(ref) < {OLD} AND @",
    f"DELETE FROM refs WHERE ref IN ({OLD_IDS})",
    f"DELETE FROM t WHERE id IN ({OLD_IDS} LIMIT 100 FOR UPDATE SKIP LOCKED)",
    f"DELETE FROM t WHERE id = ANY (ARRAY({OLD_IDS}))",
    f"DELETE FROM t WHERE id IN ({OLD_IDS} UNION {OLD_IDS})",
    "DELETE FROM t WHERE id IN (SELECT id FROM t WHERE @ ORDER BY snowflake_time(id) LIMIT 2)",
    f"DELETE FROM t WHERE id IN (SELECT id FROM both_ways WHERE created_at < {OLD} AND @)",
    f"DELETE FROM t WHERE id IN (SELECT id FROM barred WHERE {IS_OLD[0]} AND @ LIMIT 9)",
    f"DELETE FROM t WHERE id IN (SELECT id FROM barred WHERE {IS_OLD[4]} AND @ LIMIT 9)",
    f"""DELETE FROM t WHERE id IN (
            SELECT id FROM (SELECT * FROM dated WHERE @ LIMIT 9) AS d WHERE created_at < {OLD})""",
    f"""WITH d AS MATERIALIZED (SELECT * FROM dated WHERE @)
        DELETE FROM t WHERE id IN (SELECT id FROM d WHERE created_at < {OLD})""",
    f"""WITH d AS (UPDATE dated SET n = n WHERE @ RETURNING *)
        DELETE FROM refs USING d WHERE ref = id AND created_at < {OLD}""",
    f"""WITH old AS MATERIALIZED ({OLD_IDS}),
        gone AS (DELETE FROM t WHERE id IN (TABLE old) RETURNING id) TABLE gone""",
    f"""DELETE FROM t WHERE @ AND NOT EXISTS (
            SELECT FROM refs WHERE ref = id AND snowflake_time(ref) > {OLD})""",
    f"""DELETE FROM t WHERE @ AND 0 = (
            SELECT count(*) FROM refs WHERE ref = id AND snowflake_time(ref) > {OLD})""",
    f"""DELETE FROM t WHERE @ AND id NOT IN (
            SELECT id FROM t WHERE snowflake_time(id) > {OLD} AND @)""",
    f"""DELETE FROM refs WHERE ref IN (
            SELECT id FROM t WHERE @ GROUP BY id HAVING max(snowflake_time(id)) < {OLD})""",
    f"""DELETE FROM refs WHERE m IN (SELECT m FROM refs LEFT JOIN (
            SELECT id, coalesce(snowflake_time(id), now()) AS at FROM t WHERE @) AS d ON id = ref
            WHERE at < {OLD} OR m = 0)""",
    f"DELETE FROM refs USING t, snowflake_decode(id) WHERE ref = id AND created_at < {OLD} AND @",
    f"""UPDATE t SET made = at FROM refs LEFT JOIN (
            SELECT id, coalesce(snowflake_time(id), now()) AS at FROM t WHERE @) AS d ON id = ref
        WHERE m = n AND (at < {OLD} OR m = 0)""",
    """DELETE FROM t WHERE @ AND id NOT IN (
           SELECT id FROM t WHERE @ ORDER BY snowflake_time(id) DESC, n LIMIT 2)""",
    f"""DELETE FROM t WHERE id IN (SELECT id FROM (
            SELECT id, lag(snowflake_time(id), 2) OVER (ORDER BY n) AS at FROM t WHERE @
            ORDER BY n DESC LIMIT 2) AS d WHERE at < {OLD})""",
    """DELETE FROM t WHERE id IN (SELECT id FROM t WHERE @
           ORDER BY rank() OVER (ORDER BY snowflake_time(id), n) LIMIT 2)""",
    """DELETE FROM t WHERE id IN (
           SELECT lead(id, 3) OVER (ORDER BY snowflake_time(id) DESC, n) FROM t WHERE @ LIMIT 1
           ) OR n = 4""",
    f"""DELETE FROM t WHERE id IN (SELECT id FROM (
            SELECT id, generate_series(snowflake_time(id), {OLD}, '9 years') AS at FROM t WHERE @
            ) AS d WHERE at IS NOT NULL)""",
    f"""DELETE FROM refs USING both_ways AS b,
            LATERAL (SELECT WHERE created_at < {OLD} OFFSET 0) AS o
        WHERE ref = id AND @""",
    f"""DELETE FROM t WHERE (id, n > 0) IN (SELECT ref, true FROM refs
            INTERSECT SELECT id, snowflake_time(id) < {OLD} FROM t WHERE @)""",
    *(f"DELETE FROM t WHERE @ AND {absence}" for absence in NOT_NEW),
    f"""DELETE FROM refs USING t LEFT JOIN ({NEW_IDS} OFFSET 0) AS new (new_id) ON new_id = id
        WHERE ref = id AND new_id IS NULL AND @""",
    f"""WITH new AS MATERIALIZED ({NEW_IDS})
        DELETE FROM t WHERE @ AND 0 = (SELECT count(*) FROM new WHERE new.id = t.id)""",
    f"""WITH new AS MATERIALIZED ({NEW_IDS}),
        gone AS (DELETE FROM t WHERE id NOT IN (TABLE new) AND @ RETURNING id) TABLE gone""",
    f"MERGE INTO t USING refs ON id = ref AND {IS_OLD[0]} AND @ WHEN MATCHED THEN DELETE",
    f"MERGE INTO t USING refs ON id = ref WHEN MATCHED AND {IS_OLD[0]} AND @ THEN DELETE",
    f"""MERGE INTO t USING refs ON id = ref WHEN MATCHED AND snowflake_time(id) > {OLD}
        THEN DO NOTHING WHEN MATCHED AND @ THEN UPDATE SET n = 0""",
]


@pytest.fixture(params=SHAPES)
def session(db, request):
    db.execute(TABLES.format(SHAPES[request.param]))
    with db.connect() as session:
        yield session


def rows_changed(session, statement):
    with session.transaction(force_rollback=True):
        return session.execute(statement).rowcount


def test_each_way_to_expire_is_refused_until_its_hint_is_followed(session):
    for plan in PLANS:
        session.execute(f"RESET ALL; {plan}")
        for statement in EXPIRIES:
            with pytest.raises(errors.InvalidParameterValue, match="id [123] holds no") as info:
                rows_changed(session, statement.replace("@", "true"))
                pytest.fail(statement)
            bound = re.search('"(.*)"', info.value.diag.message_hint)[1]
            assert rows_changed(session, statement.replace("@", bound)) == 2, statement


def test_a_statement_that_picks_only_real_times_works_under_every_plan(session):
    new = f"SELECT id FROM t WHERE snowflake_time(id) > {OLD}"
    for plan in PLANS:
        session.execute(f"RESET ALL; {plan}")
        for condition in [
            f"snowflake_time(id) > {OLD}",
            "snowflake_time(id)::date >= current_date - 1",
            "snowflake_time(id) > clock_timestamp() - interval '1 day'",
            f"snowflake_between(id, {OLD}, 'infinity')",
            f"{IS_OLD[0]} AND md5(n::text) IN (md5('4'), md5('5'))",
            f"{IS_OLD[2]} AND id IN (SELECT ref FROM refs WHERE m > 3)",
            f"{IS_OLD[0]} AND (SELECT m > 3 FROM refs WHERE ref = id)",
            f"id IN ({new} LIMIT 5 FOR UPDATE)",
            f"id IN ((SELECT ({new} ORDER BY id LIMIT 1)), ({new} ORDER BY id DESC LIMIT 1))",
            "id IN (SELECT id FROM t ORDER BY snowflake_time(id) DESC, n LIMIT 2)",
            # The same goes for one that picks the others by something else.
            f"(n = 1 OR snowflake_time(id) > {OLD}) AND n <> 7",
            f"(snowflake_time(id) > {OLD} OR n = 1) AND n <> 7",
            f"{IS_OLD[0]} AND id >= {FIRST} OR id < {FIRST} AND made < {OLD}",
            f"CASE WHEN id < {FIRST} THEN made ELSE snowflake_time(id) END < {OLD}",
            "n <= 2 AND (snowflake_decode(id)).machine_id = 0",
            "n <= 2 AND made > snowflake_time(1)",
            """CASE WHEN n > 5 THEN snowflake_time(id + 0 / (n - 1)) IS NOT NULL
               ELSE n = 1 END AND n < 7""",
            """CASE WHEN n > 5 THEN snowflake_time(id, repeat('default', n / 5)) IS NOT NULL
               ELSE n = 1 END AND n < 7""",
        ]:
            assert rows_changed(session, f"DELETE FROM t WHERE {condition}") == 2, condition


def test_reading_and_storing_such_a_time_is_no_pick(session):
    for statement in [
        f"SELECT * FROM t WHERE {IS_OLD[0]} AND n <= 3 FOR UPDATE",
        "UPDATE t SET made = snowflake_time(id) WHERE n <= 3",
        "UPDATE t SET made = (SELECT max(snowflake_time(ref)) FROM refs) WHERE n <= 3",
        "DELETE FROM t WHERE n <= 3 RETURNING snowflake_time(id)",
        "DELETE FROM t WHERE id IN (SELECT id FROM both_ways WHERE n <= 3)",
        "DELETE FROM t USING (SELECT * FROM dated WHERE n <= 3 LIMIT 9) AS d WHERE d.id = t.id",
        """WITH d AS (SELECT * FROM dated WHERE n <= 3 LIMIT 9 FOR UPDATE SKIP LOCKED)
           UPDATE t SET n = 0 FROM d WHERE d.id = t.id""",
        "WITH d AS (DELETE FROM t RETURNING *) SELECT snowflake_time(id) FROM d WHERE n <= 3",
        f"WITH d AS MATERIALIZED (SELECT FROM t WHERE {IS_OLD[0]} AND n <= 3) TABLE d",
        f"""MERGE INTO t USING refs ON id = ref WHEN MATCHED AND n IN (4, 5, 6) THEN DELETE
            WHEN MATCHED AND {IS_OLD[0]} THEN DO NOTHING""",
    ]:
        assert rows_changed(session, statement) == 3


def test_a_clients_own_id_is_not_checked_beside_a_rows(session):
    session.execute(
        """SET plan_cache_mode = force_generic_plan; PREPARE q (bigint) AS DELETE FROM t WHERE n > 3
           AND EXISTS (SELECT FROM refs WHERE ref = id
               HAVING max(snowflake_time(ref)) > snowflake_time($1))"""
    )
    assert rows_changed(session, "EXECUTE q (1)") == 4


@pytest.mark.parametrize(
    "condition",
    [
        """ref NOT IN (SELECT ref FROM refs
           WHERE nextval('s') > 0 AND m = 7 AND age(now(), snowflake_time(ref)) < '1 year')""",
        """now() IN (
           SELECT generate_series(snowflake_time(ref), now(), nextval('s') * interval '9 years')
           FROM refs WHERE m = 7)""",
    ],
)
def test_a_check_calls_no_volatile_function_again(session, condition):
    session.execute(f"CREATE SEQUENCE s; DELETE FROM refs WHERE {condition}")
    assert session.value("SELECT currval('s')") == 1


def test_no_write_goes_unchecked_for_want_of_a_privilege(session):
    session.execute(
        """GRANT ALL ON t TO PUBLIC;
           REVOKE ALL ON FUNCTION snowflake_internal._snowflake_require_time FROM PUBLIC;
           SET ROLE pg_monitor"""
    )
    with pytest.raises(errors.InsufficientPrivilege, match="needs the function"):
        session.execute(f"DELETE FROM t WHERE {IS_OLD[0]}")


def test_a_policy_picks_too_and_hidden_rows_cause_no_error(session):
    session.execute(
        f"""GRANT ALL ON t TO PUBLIC; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
            CREATE POLICY by_time ON t TO pg_monitor USING ({IS_OLD[0]});
            CREATE POLICY by_number ON t TO pg_signal_backend USING (n > 3);
            SET ROLE pg_signal_backend"""
    )
    assert rows_changed(session, f"DELETE FROM t WHERE {IS_OLD[0]}") == 2
    with pytest.raises(errors.InvalidParameterValue):
        session.execute("SET ROLE pg_monitor; DELETE FROM t")


def test_a_generic_plan_checks_with_the_layout_that_it_is_given(session):
    session.execute(
        """SET plan_cache_mode = force_generic_plan;
           PREPARE q (snowflake_layout, timestamptz) AS
               DELETE FROM t WHERE snowflake_time(id, $1) < $2"""
    )
    assert rows_changed(session, "EXECUTE q ('default', '2020-01-01')") == 0
    with pytest.raises(errors.InvalidParameterValue):
        session.execute(f"EXECUTE q ('default', {OLD})")


@pytest.mark.parametrize("layout", ["default", "js", "sonyflake", "mastodon"])
def test_the_first_id_with_a_time_is_exact(db, layout):
    first = FIRST
    if layout != "default":
        day_two = f"snowflake_time(0, '{layout}') + interval '24 hours'"
        first = db.value(f"SELECT snowflake_floor({day_two}, '{layout}')")
    db.execute(f"CREATE TABLE t AS SELECT {first - 1} AS id UNION SELECT {first}")
    delete = f"DELETE FROM t WHERE snowflake_time(id, '{layout}') < now() AND id = "
    db.execute(f"{delete}{first}")
    with pytest.raises(errors.InvalidParameterValue, match=f"id >= {first}"):
        db.execute(f"{delete}{first - 1}")
    assert db.column("TABLE t") == [first - 1]


@pytest.mark.parametrize("options", ["", ", extensions 'snowflake'"])
def test_a_foreign_table_is_checked(db, session, options):
    session.execute(
        f"""CREATE EXTENSION postgres_fdw;
            CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{db.host}', dbname '{db.name}'{options});
            CREATE USER MAPPING FOR PUBLIC SERVER self OPTIONS (user 'postgres');
            CREATE FOREIGN TABLE far (id bigint) SERVER self OPTIONS (table_name 't')"""
    )
    for condition in [
        "snowflake_time(id) < '2024-01-01'",
        "snowflake_between(id, '2020-01-01', '2024-01-01')",
    ]:
        with pytest.raises(errors.InvalidParameterValue):
            session.execute(f"DELETE FROM far WHERE {condition}")
    assert session.value("SELECT count(*) FROM t") == 7
