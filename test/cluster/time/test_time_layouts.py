"""The time of a column is not read in the layout "default" if its ids have another."""

import pytest
from psycopg import errors
from sequences import CUSTOM
from support import move, owned_database

JS = "CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_id('js'))"
ROW = "INSERT INTO t DEFAULT VALUES"
RECENT = "snowflake_time(id) > now() - interval '1 day'"


def assert_refused(session, query):
    with pytest.raises(errors.InvalidParameterValue, match='ids of layout "js"'):
        session.execute(query)
        pytest.fail(query)


def test_every_way_to_read_it_is_refused(db):
    db.execute(JS, "CREATE VIEW barred WITH (security_barrier) AS TABLE t")
    for query in [
        f"SELECT * FROM t WHERE {RECENT}",
        f"DELETE FROM t WHERE {RECENT}",
        "SELECT snowflake_time(id, 'default') FROM t",
        "SELECT snowflake_decode(id) FROM t",
        "SELECT created_at FROM t, snowflake_decode(id)",
        "SELECT * FROM t WHERE snowflake_between(id, now(), 'infinity')",
        "SELECT * FROM t ORDER BY snowflake_time(id)",
        "SELECT snowflake_time(max(id)) FROM t",
        "SELECT (SELECT snowflake_time(id)) FROM t",
        f"SELECT * FROM barred WHERE {RECENT}",
        f"SELECT * FROM (TABLE t UNION ALL TABLE t) AS u WHERE {RECENT}",
        "SELECT * FROM (SELECT snowflake_time(id) FROM t UNION ALL SELECT now() FROM t) AS u",
        f"WITH c AS MATERIALIZED (TABLE t) SELECT * FROM c WHERE {RECENT}",
        f"{ROW} RETURNING snowflake_time(id)",
        "CREATE MATERIALIZED VIEW m AS SELECT snowflake_time(id) FROM t",
    ]:
        assert_refused(db, query)


@pytest.mark.parametrize(
    "tables",
    [
        "CREATE DOMAIN key AS bigint DEFAULT snowflake_id('js'); CREATE TABLE u (id key)",
        "CREATE TABLE u (id bigserial); SELECT snowflake_convert_sequence('u_id_seq', 'js')",
        f"{JS}; CREATE TABLE u (id bigint REFERENCES t)",
        f"""{JS}; CREATE TABLE v (t bigint UNIQUE REFERENCES t);
            CREATE TABLE u (id bigint REFERENCES v (t))""",
        f"""{JS} PARTITION BY RANGE (id);
            CREATE TABLE u (id bigint NOT NULL); ALTER TABLE t ATTACH PARTITION u DEFAULT""",
    ],
)
def test_a_domain_a_sequence_a_foreign_key_and_a_parent_tell_the_layout(db, tables):
    db.execute(tables)
    assert_refused(db, f"SELECT * FROM u WHERE {RECENT}")
    assert db.rows("SELECT snowflake_time(id, 'js') FROM u") == []


def test_other_readings_and_other_columns_pass(db):
    db.execute(
        JS,
        ROW,
        "CREATE TABLE u (id bigint PRIMARY KEY REFERENCES u)",
        "INSERT INTO u VALUES (snowflake_id())",
    )
    for query in [
        "SELECT snowflake_time(id + 0) FROM t",
        "SELECT snowflake_time(id, 'twitter') FROM t",
        f"""SELECT FROM t WHERE id = 0
            OR EXISTS (SELECT FROM u WHERE {RECENT} AND u.id / u.id = t.id / t.id)""",
    ]:
        assert len(db.rows(query)) == 1


def test_a_prepared_statement_notices_a_new_default(db):
    db.execute("CREATE TABLE t (id bigint PRIMARY KEY); CREATE TABLE u (id bigint REFERENCES t)")
    with db.connect() as session:
        session.execute(f"PREPARE q AS SELECT * FROM u WHERE {RECENT}; EXECUTE q")
        db.execute("ALTER TABLE t ALTER id SET DEFAULT snowflake_id('js')")
        assert_refused(session, "EXECUTE q")


def test_a_prepared_statement_notices_a_sequences_new_layout(db):
    db.execute("CREATE SEQUENCE s; SELECT snowflake_convert_sequence('s')")
    db.execute("CREATE TABLE u (id bigint DEFAULT nextval('s'))")
    with db.connect() as session:
        session.execute(f"PREPARE q AS SELECT * FROM u WHERE {RECENT}; EXECUTE q")
        db.execute("ALTER SEQUENCE s CACHE 2")
        assert_refused(session, "EXECUTE q")


def test_a_default_that_tells_no_layout_passes(db):
    db.execute(f"CREATE SEQUENCE s; SELECT snowflake_convert_sequence('s', '{CUSTOM}')")
    too_long = f"snowflake_id('js{' ' * 999}'::text)"
    for default in ["nextval('s')", too_long, "snowflake_id(current_setting('app.layout'))"]:
        db.execute(f"DROP TABLE IF EXISTS u; CREATE TABLE u (id bigint DEFAULT {default})")
        assert db.rows(f"SELECT * FROM u WHERE {RECENT}") == []


def test_what_is_stored_with_the_wrong_layout_restores(cluster, server):
    source, target = owned_database(server), owned_database(cluster.start())
    source.execute(
        "CREATE EXTENSION snowflake",
        """CREATE TABLE t (id bigint CHECK (snowflake_between(id, '-infinity', 'infinity')),
               at timestamptz GENERATED ALWAYS AS (snowflake_time(id)) STORED);
           CREATE INDEX ON t (snowflake_time(id)); INSERT INTO t VALUES (440406016);
           CREATE VIEW v AS SELECT snowflake_time(id) FROM t;
           CREATE MATERIALIZED VIEW m AS TABLE v;
           ALTER TABLE t ALTER id SET DEFAULT snowflake_id('js')""",
        "SET constraint_exclusion = on; SELECT * FROM t WHERE id > 0",
    )
    move(cluster, "custom", source, target)
    assert target.rows("TABLE m") == source.rows("SELECT at FROM t")
