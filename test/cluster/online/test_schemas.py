"""Which schemas it widens as snowflake_widen() would, and which it refuses before it starts."""

from pathlib import Path

import pytest
from odd_sessions import ODD_SETTINGS
from psycopg import errors
from support import major_version, problems, schema_of, warnings_of
from widening import CALL, FAMILY, LONG, assert_sound, leftovers, rows_of, width_of

from harness.manual import snippet
from harness.process import as_server_user, run

OWNED = """ALTER TABLE parents OWNER TO pg_monitor; ALTER TABLE children OWNER TO pg_monitor;
           GRANT CREATE ON SCHEMA public TO pg_monitor"""
ON_THE_PATH = """CREATE FUNCTION inner_(text) RETURNS integer IMMUTABLE RETURN length($1);
    CREATE FUNCTION outer_(text) RETURNS integer IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN RETURN inner_($1); END'"""
SCHEMAS = {
    "plain": "SELECT",
    "no index at all": """CREATE TABLE tags (child smallint REFERENCES children, tag json);
        INSERT INTO tags VALUES (1, '1'), (1, '1'), (NULL, NULL)""",
    "dropped and added columns": """ALTER TABLE children ADD gone uuid, ADD lost "char";
        UPDATE children SET gone = gen_random_uuid(); ALTER TABLE children DROP gone, DROP lost,
            ADD since text DEFAULT 'ever', ADD owner integer DEFAULT 1 REFERENCES parents""",
    "a reference that is wide already": """CREATE TABLE notes (child bigint REFERENCES children,
            body text) PARTITION BY HASH (child); CREATE INDEX ON notes (child);
        CREATE TABLE all_notes PARTITION OF notes FOR VALUES WITH (MODULUS 1, REMAINDER 0);"""
    f"INSERT INTO notes SELECT id, {LONG} FROM children LIMIT 5; ANALYZE",
    "every kind of index": """CREATE EXTENSION btree_gist; CREATE EXTENSION btree_gin;
        CREATE EXTENSION bloom; CREATE EXTENSION pg_trgm;
        CREATE INDEX ON parents USING bloom (name);
        CREATE INDEX ON children USING hash (parent); CREATE INDEX ON children USING gin (parent);
        CREATE INDEX ON children USING brin (id) WITH (pages_per_range = 1);
        CREATE INDEX ON parents USING spgist (name);
        CREATE INDEX ON parents USING gist (name gist_trgm_ops (siglen = 32));
        CREATE INDEX ON parents USING gist (name gist_trgm_ops);
        ALTER TABLE children ADD EXCLUDE USING gist (id WITH =, parent WITH =);
        CREATE INDEX ON parents (name COLLATE "POSIX" DESC NULLS LAST) INCLUDE (id);
        CREATE INDEX ON parents (name text_pattern_ops) WHERE name::varchar IN ('p1', 'p2');
        CREATE UNIQUE INDEX ON children ((id + 0.1::float8), coalesce(parent, 0)) NULLS NOT DISTINCT
            WHERE note <> E'\\\\' AND date '2026-01-02' > '2026-01-01';
        ALTER TABLE children ADD UNIQUE (parent, id) DEFERRABLE; CREATE INDEX ON children (parent);
        CLUSTER children USING children_pkey""",
    "partitions by the hash of an enum": """CREATE TYPE mood AS ENUM ('a', 'b', 'c');
        CREATE TABLE visits (child integer REFERENCES children, mood mood) PARTITION BY HASH (mood);
        CREATE TABLE v0 PARTITION OF visits FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE UNLOGGED TABLE v1 (mood mood, child integer);
        ALTER TABLE visits ATTACH PARTITION v1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        CREATE INDEX ON visits ((child % 5), mood);
        INSERT INTO visits SELECT id, m FROM children, unnest(enum_range(NULL::mood)) AS m""",
    "inheritance": """CREATE TABLE heirs (guardian integer REFERENCES parents) INHERITS (children);
        CREATE INDEX ON heirs ((guardian + parent));
        INSERT INTO heirs (parent, guardian) VALUES (1, 2), (3, 4)""",
    "options": """ALTER TABLE children SET (fillfactor = 50, toast.autovacuum_enabled = off,
            toast_tuple_target = 200), ALTER note SET STORAGE EXTERNAL, REPLICA IDENTITY FULL,
            SET UNLOGGED""",
    "functions that need the search_path": f"""{ON_THE_PATH};
        ALTER TABLE children ADD CHECK (outer_(note) + id > 0 AND tableoid > 0),
            ADD size integer GENERATED ALWAYS AS (outer_(note)) STORED""",
    "views": """CREATE VIEW v AS TABLE children;
        CREATE MATERIALIZED VIEW m AS SELECT max(id) FROM v""",
    "a member of an extension": """CREATE EXTENSION pgcrypto;
        ALTER EXTENSION pgcrypto ADD TABLE children""",
}
STORAGE = """SELECT t.relname, t.relpersistence, t.reloptions, t.reltablespace, t.relrewrite,
        toast.relname = 'pg_toast_' || t.oid, toast.reloptions, toast.relpersistence, toast.relowner
    FROM pg_class t LEFT JOIN pg_class toast ON toast.oid = t.reltoastrelid
    WHERE t.relnamespace = 'public'::regnamespace ORDER BY 1"""


def assert_like_widen(db, arguments, prelude=""):
    twin = db.other(f"{db.name}_twin")
    db.other("postgres").execute(f"CREATE DATABASE {twin.name} TEMPLATE {db.name}")
    try:
        rows = rows_of(db)
        twin.execute(prelude, f"SELECT snowflake_widen({arguments})")
        db.execute(prelude, f"CALL snowflake_widen_online({arguments})")
        assert schema_of(db) == schema_of(twin) and db.rows(STORAGE) == twin.rows(STORAGE)
    finally:
        db.other("postgres").execute(f"DROP DATABASE {twin.name} WITH (FORCE)")
    assert (rows_of(db), leftovers(db), problems(db)) == (rows, [], [])
    db.execute("CREATE EXTENSION amcheck")
    assert_sound(db)


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_result_is_that_of_snowflake_widen(db, name):
    db.execute(FAMILY, SCHEMAS[name])
    assert_like_widen(db, "'{parents, children}'", ODD_SETTINGS * (name == "every kind of index"))
    assert width_of(db) == "bigint"
    assert db.rows("SELECT FROM pg_stats WHERE (tablename, attname) = ('children', 'parent')")
    assert name != "views" or db.value("TABLE m") == 500


def test_so_it_is_for_conversions_awkward_schema(db):
    roles = {role: f"{db.name}_{role}" for role in ["owner", "analyst", "reader"]}
    db.execute(*(f"CREATE ROLE {role} LOGIN" for role in roles.values()))
    db.psql((Path(__file__).parents[1] / "convert/awkward_schema.sql").read_text(), **roles)
    assert_like_widen(db, "'{users, teams, events}'")


def test_also_takes_arrays_and_needs_no_key(db):
    db.execute(
        """CREATE TABLE t (a smallint, b integer[], c smallint[], left_alone integer);
           INSERT INTO t VALUES (-32768, '[0:1][2:2]={{-1},{NULL}}', '{}', 1),
               (NULL, NULL, '{7}', 2);
           INSERT INTO t (b) SELECT array_agg(hashint4(n)) FROM generate_series(1, 3000) AS n"""
    )
    assert_like_widen(db, "'{}', '{t.a, t.b, t.c}'")


def test_tablespaces_stay(cluster):
    server = cluster.start()
    run("mkdir", cluster.directory / "far", cwd="/", **as_server_user())
    server.execute(
        f"CREATE TABLESPACE far LOCATION '{cluster.directory}/far'", "CREATE DATABASE shop"
    )
    db = server.other("shop")
    db.execute(
        "CREATE EXTENSION snowflake",
        FAMILY,
        "ALTER TABLE children SET TABLESPACE far; CREATE INDEX ON children (parent) TABLESPACE far",
        # Widening makes these two again in the other order.
        "CREATE UNIQUE INDEX ON children (id, parent) TABLESPACE far",
        "ALTER TABLE children ADD UNIQUE (id, parent)",
    )
    assert_like_widen(db, "'{parents, children}'", "SET default_tablespace = far")


def test_of_two_indexes_that_are_alike_each_keeps_its_own_file(db):
    db.execute(
        FAMILY,
        "CREATE UNIQUE INDEX loose ON children (id, parent) WITH (fillfactor = 10)",
        "ALTER TABLE children ADD CONSTRAINT tight UNIQUE (id, parent)",
        CALL,
    )
    assert db.value("SELECT pg_relation_size('loose') > pg_relation_size('tight')")


def test_an_owner_needs_no_more_and_row_security_hides_no_row(db):
    db.execute(
        FAMILY,
        OWNED,
        """ALTER TABLE children ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE POLICY few ON children USING (id < 10)""",
    )
    settings = "SET ROLE pg_monitor; SET default_transaction_isolation = serializable"
    rows = rows_of(db)
    db.execute(settings, CALL)
    assert (rows_of(db), width_of(db)) == (rows, "bigint")


@pytest.mark.parametrize(
    "setup, words",
    [
        (
            """CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w;
               CREATE FOREIGN TABLE far () INHERITS (children) SERVER s""",
            "foreign table public.far has its rows elsewhere",
        ),
        (
            """CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
               ALTER TABLE children SET ACCESS METHOD other""",
            "table public.children has the access method other",
        ),
        (
            # No build of TimescaleDB is at hand, so this has only its name and a schema.
            """CREATE EXTENSION pgcrypto; CREATE SCHEMA chunks;
               ALTER EXTENSION pgcrypto ADD SCHEMA chunks;
               CREATE TABLE chunks.first () INHERITS (children);
               UPDATE pg_extension SET extname = 'timescaledb' WHERE extname = 'pgcrypto'""",
            "chunks.first is managed by timescaledb",
        ),
        ("CREATE TEMP TABLE brief () INHERITS (children)", "brief is temporary"),
        ("ALTER TABLE parents SET (user_catalog_table)", "is used as a catalog"),
        ("ALTER TABLE parents ADD CHECK (id > 0 OR parents IS NULL)", "is on a whole row"),
        (
            "ALTER TABLE children ADD CHECK (id > parent OR children IS NOT NULL)",
            "work: constraint children_check on table public.children is on a whole row\n",
        ),
        ("CREATE INDEX whole ON parents ((parents))", "index public.whole is on a whole row"),
        (
            """UPDATE pg_index SET indisvalid = false
               WHERE indexrelid = 'parents_name_key'::regclass""",
            "index public.parents_name_key is not valid",
        ),
        (
            f"CREATE TABLE theirs (p bigint REFERENCES parents); {OWNED}; SET ROLE pg_monitor",
            "table public.theirs belongs to postgres",
        ),
        (
            """CREATE MATERIALIZED VIEW m WITH (fillfactor = 10) AS
               SELECT id, repeat('x', 900) FROM children, generate_series(1, 20)""",
            "materialized view public.m would take long",
        ),
    ],
)
def test_what_it_does_not_cover_is_refused_by_name(db, setup, words):
    with db.connect() as session:
        session.execute(f"{FAMILY}; {setup}")
        heard = []
        session.add_notice_handler(heard.append)
        with pytest.raises(errors.FeatureNotSupported, match=words):
            session.execute(CALL)
    assert (heard, leftovers(db)) == ([], [])


def test_so_is_a_partition_that_is_half_detached(db):
    db.execute(
        FAMILY,
        """CREATE TABLE visits (child integer REFERENCES children, day date)
               PARTITION BY LIST (day);
           CREATE TABLE never PARTITION OF visits FOR VALUES IN (NULL)""",
    )
    with db.connect() as reader, pytest.raises(errors.LockNotAvailable):
        reader.execute("BEGIN; TABLE visits")
        db.execute(
            "SET lock_timeout = 50", "ALTER TABLE visits DETACH PARTITION never CONCURRENTLY"
        )
    with pytest.raises(errors.FeatureNotSupported, match="never is being detached"):
        db.execute(CALL)


def test_so_are_the_blockers_of_conversion(db):
    db.execute(FAMILY, "CREATE VIEW v AS SELECT id::smallint FROM parents")
    with pytest.raises(errors.DependentObjectsStillExist, match="view public.v"):
        db.execute(CALL)


def test_a_read_only_session_makes_no_shadow(db):
    with pytest.raises(errors.ReadOnlySqlTransaction, match="snowflake_widen_online"):
        db.execute(FAMILY, "SET default_transaction_read_only = on", CALL)


@pytest.mark.parametrize(
    "setup, error",
    [
        (
            "CREATE VIEW v AS SELECT now()::date + id FROM parents",
            errors.DependentObjectsStillExist,
        ),
        (
            """CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql
                   AS $$BEGIN INSERT INTO public.parents DEFAULT VALUES; END$$;
               CREATE EVENT TRIGGER note ON ddl_command_end EXECUTE FUNCTION note()""",
            errors.FeatureNotSupported,
        ),
    ],
)
def test_what_only_trying_shows_is_refused_before_any_row_is_copied(db, setup, error):
    db.execute(FAMILY, setup)
    rows, heard = rows_of(db), []
    with db.connect() as session, pytest.raises(error):
        session.add_notice_handler(lambda notice: heard.append(notice.message_primary))
        session.execute(CALL)
    assert heard and all("preparing" in notice for notice in heard)
    assert (rows_of(db), width_of(db), leftovers(db)) == (rows, "integer", [])


@pytest.mark.parametrize(
    "statements, error",
    [
        (["BEGIN", CALL], errors.ActiveSqlTransaction),
        ([f"SELECT; {CALL}"], errors.ActiveSqlTransaction),
        (["SET ROLE pg_monitor", CALL], errors.InsufficientPrivilege),
        (["CALL snowflake_widen_online('{parents}', '{children.note}')"], errors.DatatypeMismatch),
        (["CALL snowflake_widen_online('{parents, NULL}')"], errors.NullValueNotAllowed),
    ],
)
def test_a_wrong_call_changes_nothing(db, statements, error):
    with pytest.raises(error):
        db.execute(FAMILY, *statements)
    db.execute("CALL snowflake_widen_online(NULL)")
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_notices_show_the_step_the_table_and_how_far_it_is(db):
    db.execute(FAMILY)
    heard = warnings_of(db, CALL)
    steps = [int(notice.split()[1]) for notice in heard]
    assert set(steps) == set(range(1, 8))
    assert "step 2 of 7: copying children, table 2 of 2: 100%" in heard
    assert warnings_of(db, CALL) == []


def test_the_manuals_call_works(db):
    db.execute("CREATE TABLE users (id serial PRIMARY KEY); CREATE TABLE posts (user_id integer)")
    db.psql(snippet("convert-lists") + snippet("widen-online"))
    assert " integer" not in schema_of(db)


def test_a_temporal_key(db):
    if major_version(db) < 18:
        pytest.skip("they came with PostgreSQL 18")
    db.execute(
        FAMILY,
        """CREATE EXTENSION btree_gist; CREATE TABLE stays (child integer REFERENCES children,
               span daterange, PRIMARY KEY (child, span WITHOUT OVERLAPS),
               days integer GENERATED ALWAYS AS (upper(span) - lower(span)) VIRTUAL);
           INSERT INTO stays VALUES (1, '[2026-01-01, 2026-02-01)')""",
    )
    assert_like_widen(db, "'{parents, children}'")
