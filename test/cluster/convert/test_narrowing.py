"""What conversion reads from expression trees: casts, comparisons and checks."""

import pytest
from psycopg import errors
from support import warnings_of

SCHEMA = """
CREATE TABLE t (id smallserial PRIMARY KEY, n smallint, note text);
CREATE TABLE other (id text, n smallint);
CREATE TABLE docs (tenant_id smallint REFERENCES t);
CREATE FUNCTION f(integer) RETURNS boolean IMMUTABLE RETURN $1 > 0;
CREATE FUNCTION tenant() RETURNS integer STABLE RETURN current_setting('app.tenant')::integer;
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE DOMAIN small AS integer;
CREATE VIEW s1 AS SELECT id AS sid, n AS id FROM t;
"""
PLAN = "SELECT snowflake_convert_plan('t')"
LEFTOVERS = "SELECT object, problem, statement FROM snowflake_convert_leftovers('{t}')"


@pytest.fixture
def session(db):
    with db.connect() as session:
        session.execute(SCHEMA)
        yield session


def test_a_cast_of_the_key_is_a_blocker_wherever_it_has_been(session):
    for query in [
        "SELECT f(sid) FROM s1",
        "SELECT int4(id) FROM t",
        "SELECT id::text::integer FROM t",
        "SELECT id::small FROM t",
        "SELECT f(max(id)) FROM t",
        "SELECT f(lag(id) OVER ()) FROM t",
        "SELECT f(id) FROM t GROUP BY id",
        "SELECT f(x) FROM (SELECT n, sid FROM t, s1) AS renamed (y, x)",
        "SELECT f(x) FROM (SELECT n FROM t UNION SELECT sid FROM s1) AS either (x)",
        "SELECT f(id) FROM t FULL JOIN s1 USING (id)",
        "SELECT (SELECT f(sid)) FROM s1",
        "SELECT f((SELECT sid FROM s1))",
        "SELECT f(CASE WHEN n > 0 THEN n ELSE nullif(greatest(id, n), n) END) FROM t",
        "SELECT f(x) FROM t, LATERAL (VALUES (n), (id)) AS both_ (x)",
        "SELECT f(x) FROM t, unnest(ARRAY[id]) AS x",
        "SELECT array_agg(id)::integer[] FROM t",
        "SELECT f((s1).sid) FROM s1",
        "SELECT f((r).id) FROM (SELECT t AS r FROM t) AS whole",
        "WITH RECURSIVE r (x) AS (SELECT id FROM t UNION SELECT x FROM r) SELECT f(x) FROM r",
    ]:
        with session.transaction(force_rollback=True):
            session.execute(f"CREATE VIEW s2 AS {query}")
            with pytest.raises(errors.DependentObjectsStillExist) as info:
                session.execute(PLAN)
        message = info.value.diag.message_primary
        assert message.endswith("bigint: view public.s2 casts id to a narrow type"), query


@pytest.mark.parametrize(
    "statement, named",
    [
        ("CREATE POLICY p ON docs WITH CHECK (f(tenant_id))", "policy p on table public.docs"),
        (
            """CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW WHEN (f(NEW.id))
               EXECUTE FUNCTION pass()""",
            "trigger g on table public.t",
        ),
        ("CREATE RULE r AS ON DELETE TO t DO SELECT f(OLD.id)", "rule r on table public.t"),
        ("CREATE MATERIALIZED VIEW m AS SELECT f(sid) FROM s1", "materialized view public.m"),
    ],
)
def test_each_kind_of_dependent_is_read(session, statement, named):
    session.execute(statement)
    with pytest.raises(errors.DependentObjectsStillExist, match=f"{named} casts"):
        session.execute(PLAN)


def test_a_cast_of_anything_else_is_none(db, session):
    session.execute(
        """CREATE VIEW joined AS SELECT t.id, o.id::integer AS theirs FROM t JOIN other o USING (n);
           CREATE VIEW namesake AS SELECT sid, f(id) FROM s1;
           CREATE VIEW bucket AS SELECT (id % 16::smallint)::integer, '(id)::integer' AS a FROM t;
           CREATE VIEW tally AS SELECT count(id)::integer FROM t;
           CREATE VIEW ring AS SELECT id FROM t; CREATE VIEW ring2 AS TABLE ring;
           CREATE TABLE copies (id integer REFERENCES t);
           CREATE RULE copy AS ON INSERT TO docs DO INSERT INTO copies VALUES (NEW.tenant_id)"""
    )
    assert warnings_of(db, PLAN) == []
    session.execute("SELECT snowflake_convert('t')")
    session.execute("INSERT INTO t (n) VALUES (1); INSERT INTO docs SELECT id FROM t")
    assert session.row("SELECT sid > 2 ^ 53, f FROM namesake, bucket, copies") == (True, True)


def test_views_that_form_a_circle_are_traced_to_an_end(session):
    session.execute(
        """CREATE VIEW a AS SELECT n FROM other; CREATE VIEW b AS TABLE a;
           CREATE OR REPLACE VIEW a AS TABLE b; CREATE VIEW c AS SELECT t.id, f(a.n) FROM t, a"""
    )
    assert session.rows(LEFTOVERS) == []


@pytest.mark.parametrize(
    "condition",
    [
        "tenant_id = current_setting('app.tenant')::integer",
        "(SELECT nullif(current_setting('app.tenant'), '')::integer) = tenant_id",
        "tenant_id = ANY (string_to_array(current_setting('app.tenant'), ',')::integer[])",
        "tenant_id IN (SELECT current_setting('app.tenant')::integer)",
        "tenant_id IS NOT DISTINCT FROM coalesce(tenant(), 0)",
    ],
)
def test_a_policy_that_matches_the_key_with_an_integer_is_named(db, session, condition):
    session.execute(f"CREATE POLICY own ON docs USING ({condition})")
    policy = "policy own on table public.docs"
    problem = "matches tenant_id with a value of a narrow type"
    assert warnings_of(db, "SELECT snowflake_convert('t')")[0] == f"{policy} {problem}"
    assert session.rows(LEFTOVERS) == [(policy, problem, None)]
    session.execute("ALTER POLICY own ON docs USING (tenant_id = current_setting('a.b')::bigint)")
    assert session.rows(LEFTOVERS) == []


def test_what_is_not_made_again_is_named_too(db, session):
    session.execute(
        """CREATE INDEX by_f ON docs (f(tenant_id));
           ALTER TABLE docs ALTER tenant_id SET DEFAULT tenant();
           SELECT snowflake_convert('t'); CREATE VIEW later AS SELECT id::integer FROM t"""
    )
    assert [row[0] for row in session.rows(LEFTOVERS)] == [
        "default value for column tenant_id of table public.docs",
        "index public.by_f",
        "view public.later",
    ]


@pytest.mark.parametrize(
    "check, may_limit",
    [
        ("0 < id AND note <> 'id < 5'", False),
        ("id >= n OR id IS NULL", False),
        ("NOT (id > 100)", True),
        ("100 > id", True),
        ("length(id::text) < 9", True),
    ],
)
def test_a_check_is_warned_of_if_it_may_refuse_a_large_id(db, session, check, may_limit):
    session.execute(f"ALTER TABLE t ADD CONSTRAINT c CHECK ({check})")
    warning = "new ids may be too large for constraint c on table public.t"
    assert warnings_of(db, PLAN) == [warning] * may_limit


def test_so_is_that_of_a_domain(db, session):
    session.execute("CREATE DOMAIN d AS bigint CHECK (VALUE < 9)")
    session.execute("CREATE TABLE r (t d REFERENCES t)")
    assert warnings_of(db, PLAN) == ["new ids may be too large for domain public.d"]


def test_a_publication_is_named(db, session):
    session.execute("CREATE PUBLICATION feed FOR TABLE docs, other")
    assert warnings_of(db, PLAN) == ["publication feed has public.docs"]


def test_a_rule_that_writes_the_key_to_a_narrow_column_is_named(db, session):
    session.execute("CREATE RULE r AS ON INSERT TO t DO ALSO UPDATE other SET n = NEW.id")
    named = ("rule r on table public.t", "writes id to a narrow column of public.other")
    assert warnings_of(db, "SELECT snowflake_convert('t')")[0] == " ".join(named)
    assert session.rows(LEFTOVERS) == [(*named, None)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT note FROM jsonb_populate_record('(1,2,abc)'::t, '{}')",
        """SELECT '{"(1,2,abc)"}'::t[]::text""",
        "SELECT row(5, 6, 'x')::t::text",
        """SELECT note FROM jsonb_populate_record(NULL::t, '{"note": "x"}')""",
        "SELECT note, to_jsonb(j) FROM (t CROSS JOIN (SELECT 1 AS z) AS q) AS j",
    ],
)
def test_a_view_with_whole_rows_of_the_old_shape_is_made_again(session, query):
    session.execute(f"INSERT INTO t VALUES (1, 2, 'x'); CREATE VIEW v AS {query}")
    session.execute("CREATE VIEW outer_ AS TABLE v")
    rows = session.rows("TABLE outer_")
    session.execute("SELECT snowflake_convert('t')")
    assert session.rows("TABLE outer_") == rows


@pytest.mark.parametrize(
    "holder",
    [
        "CREATE FUNCTION g(given t DEFAULT '(1,2,abc)') RETURNS text RETURN 'x'",
        "ALTER TABLE other ALTER id SET DEFAULT to_jsonb('(1,2,abc)'::t)::text",
        "CREATE FUNCTION g(given t) RETURNS text RETURN (given).note",
        "ALTER TABLE other ADD CHECK (jsonb_populate_record(NULL::t, id::jsonb) IS NOT NULL)",
        "CREATE INDEX ON other (n) WHERE NULL::t IS NULL",
        "CREATE DOMAIN d AS t; CREATE DOMAIN j AS jsonb DEFAULT to_jsonb(NULL::d[])",
        "CREATE TYPE pair AS (a t, b t); ALTER TABLE other ADD CHECK (NULL::pair IS NULL)",
        "CREATE DOMAIN d AS t; CREATE TYPE crate AS (a d); CREATE TABLE shelf (crates crate[])",
    ],
)
def test_anything_else_with_such_a_row_is_a_blocker(session, holder):
    session.execute(holder)
    with pytest.raises(errors.DependentObjectsStillExist, match="(a row|rows) of public.t"):
        session.execute(PLAN)


@pytest.mark.parametrize(
    "query, would_change",
    [
        ("SELECT sum(id) / 2 FROM t", True),
        ("SELECT 100 / coalesce(abs(sum(id * 2) + 1), 1) FROM t", True),
        ("SELECT sum(sid) OVER () / count(*) OVER () FROM s1", True),
        ("SELECT total / 2 FROM (SELECT sum(sid) FROM s1) AS s (total)", True),
        ("SELECT div(sum(id), 2) AS a, sum(n) / 2 AS b, sum(id) % 2 AS c FROM t", False),
        ("SELECT count(id) / 2 AS a, sum(id) / 2.0 AS b, max(id) / sum(n) AS c FROM t", False),
        ("SELECT sum(id)::numeric::bigint / 2 FROM t", False),
        ("SELECT pg_size_bytes(pg_size_pretty(sum(id))) / 2 FROM t", False),
    ],
)
def test_a_division_that_would_no_longer_round_is_a_blocker(session, query, would_change):
    session.execute(f"INSERT INTO t (n) VALUES (1), (2); CREATE VIEW v AS {query}")
    rows = session.rows("TABLE v")
    if would_change:
        with pytest.raises(errors.DependentObjectsStillExist, match="view public.v divides a sum"):
            session.execute(PLAN)
    else:
        session.execute("SELECT snowflake_convert('t')")
    assert session.rows("TABLE v") == rows
