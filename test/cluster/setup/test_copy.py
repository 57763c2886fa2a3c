"""COPY stores rows in batches, and nothing but its speed shows that."""

from contextlib import nullcontext, suppress

import pytest
from copying import ROWS, copy, is_batched, wal_bytes_a_row
from psycopg import errors
from support import internal, major_version, rises

from harness.process import wait_until

GENERATORS = {
    "snowflake_id()": "bigint",
    "snowflake_id('js', 5)": "bigint",
    "snowflake_code()": "text",
    "uuid7()": "uuid",
    "uuid4()": "uuid",
    "short_code_fill('####-####')": "text",
    "'x' || short_code_random(12)": "text",
}
COLUMNS = "id bigint DEFAULT snowflake_id(), n integer"


def ids_in_row_order(session):
    return session.column("SELECT id FROM t ORDER BY n")


@pytest.fixture
def session(db):
    with db.connect() as session:
        yield session


def test_generators_are_batched_with_less_wal_than_bigserial(cluster):
    with cluster.start({"autovacuum": "off"}).connect() as session:
        for default, type in GENERATORS.items():
            assert is_batched(session, type, default), default
            assert session.value("SELECT count(DISTINCT id) FROM t") == ROWS
        ours = wal_bytes_a_row(session, "bigint DEFAULT snowflake_id()")
        assert ours <= wal_bytes_a_row(session, "bigserial")


@pytest.mark.parametrize("default", ["snowflake_id()", "snowflake_id('js', 5)", "uuid7()"])
def test_ids_rise_in_row_order(session, default):
    session.execute(
        f"CREATE TABLE t (id {GENERATORS[default]} PRIMARY KEY DEFAULT {default}, n int)"
    )
    copy(session)
    assert rises(ids_in_row_order(session))


def test_the_machine_id_is_the_servers_or_the_one_given(session):
    session.execute(f"CREATE TABLE t ({COLUMNS}, other bigint DEFAULT snowflake_id(machine => 5))")
    copy(session)
    assert session.rows(
        "SELECT DISTINCT snowflake_machine(id), snowflake_machine(other) FROM t"
    ) == [(7, 5)]
    session.execute("SET snowflake.machine_id = -1")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is not set"):
        copy(session)


@pytest.mark.parametrize(
    "default", ["snowflake_id(NULL)", "snowflake_code(nullif(current_schema(), 'public')::text)"]
)
def test_a_call_that_gives_null_still_does(session, default):
    session.execute(f"CREATE TABLE t (id text DEFAULT {default}, n integer)")
    copy(session)
    assert session.row("SELECT count(id), count(*) FROM t") == (0, ROWS)


def test_unused_codes_beside_a_generator_still_see_every_row(session):
    session.execute(
        f"CREATE TABLE t ({COLUMNS}, code text UNIQUE DEFAULT short_code_unused('t', 'code', 1))"
    )
    copy(session, lines=range(62))
    assert session.value("SELECT count(DISTINCT code) FROM t") == 62


def test_privileges_are_those_of_an_insert(db, session):
    role = f"{db.name}_loader"
    session.execute(
        f"""CREATE ROLE {role} LOGIN; CREATE TABLE t ({COLUMNS}); GRANT INSERT ON t TO {role};
            REVOKE EXECUTE ON FUNCTION snowflake_id, nextval FROM PUBLIC"""
    )
    with db.other(user=role).connect() as loader:
        with pytest.raises(errors.InsufficientPrivilege, match="function snowflake_id"):
            copy(loader)
        session.execute(f"GRANT EXECUTE ON FUNCTION snowflake_id TO {role}")
        copy(loader)
        session.execute("REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC")
        copy(loader)
    assert session.value("SELECT count(DISTINCT id) FROM t") == 2 * ROWS


def test_rows_go_to_their_partitions(session):
    session.execute(f"CREATE TABLE t ({COLUMNS}) PARTITION BY HASH (id)")
    for n in range(3):
        session.execute(
            f"CREATE TABLE t{n} PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER {n})"
        )
    copy(session)
    assert rises(ids_in_row_order(session))
    misplaced = """NOT satisfies_hash_partition(
        't'::regclass, 3, right(tableoid::regclass::text, 1)::integer, id)"""
    assert session.row(f"SELECT count(*), count(*) FILTER (WHERE {misplaced}) FROM t") == (ROWS, 0)


@pytest.mark.parametrize("when, seen", [("BEFORE", list(range(50))), ("AFTER", [50] * 50)])
def test_triggers_see_the_id_and_the_rows_that_they_would(session, when, seen):
    session.execute(
        f"""CREATE TABLE t ({COLUMNS}); CREATE TABLE log (id bigint, rows bigint);
            CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                INSERT INTO log SELECT NEW.id, count(*) FROM t; RETURN NEW; END $$;
            CREATE TRIGGER note {when} INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()"""
    )
    copy(session, lines=range(50))
    assert session.rows("TABLE log") == list(zip(ids_in_row_order(session), seen))


def test_a_domains_default_is_used_and_its_check_holds(session):
    session.execute(
        "CREATE DOMAIN key AS bigint DEFAULT snowflake_id(); CREATE TABLE t (id key, n int)"
    )
    copy(session)
    assert rises(ids_in_row_order(session))
    session.execute("ALTER DOMAIN key ADD CHECK (VALUE < 100) NOT VALID")
    with pytest.raises(errors.CheckViolation):
        copy(session)


def test_a_where_clause_sees_each_rows_id_and_makes_its_own(session):
    session.execute(f"CREATE TABLE t ({COLUMNS})")
    copy(session, "t (n) FROM STDIN WHERE n % 2 = 0 AND snowflake_id() > id")
    ids = ids_in_row_order(session)
    assert len(ids) == ROWS / 2 and rises(ids)


def test_default_markers_each_get_an_id(session):
    if major_version(session) < 16:
        pytest.skip("COPY's DEFAULT option needs PostgreSQL 16")
    session.execute(f"CREATE TABLE t ({COLUMNS})")
    copy(session, "t FROM STDIN (DEFAULT 'new')", ["new\t1", "5\t2", "new\t3"])
    first, given, last = ids_in_row_order(session)
    assert given == 5 < first < last


REFUSED = errors.InvalidObjectDefinition
DDL = {
    "ALTER TABLE old ADD id bigint DEFAULT snowflake_id()": None,
    "ALTER TABLE old ADD id uuid DEFAULT uuid7()": None,
    "ALTER TABLE old ADD id int; ALTER TABLE old ALTER id TYPE bigint USING snowflake_id()": None,
    "CREATE INDEX ON old ((n + snowflake_id()))": REFUSED,
    "ALTER TABLE old ADD id uuid GENERATED ALWAYS AS (uuid4()) STORED": REFUSED,
}


@pytest.mark.parametrize("inside_copy", [False, True])
@pytest.mark.parametrize("ddl", DDL)
def test_ddl_still_takes_a_generator_for_volatile(session, ddl, inside_copy):
    session.execute(
        f"""CREATE TABLE old AS SELECT generate_series(1, 100) AS n; CREATE TABLE t ({COLUMNS});
            CREATE FUNCTION ddl() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN {ddl}; RETURN NULL; END';
            CREATE TRIGGER ddl AFTER INSERT ON t EXECUTE FUNCTION ddl()"""
    )
    with pytest.raises(DDL[ddl]) if DDL[ddl] else nullcontext():
        copy(session, lines=[1]) if inside_copy else session.execute(ddl)
        assert session.value("SELECT count(DISTINCT id) FROM old") == 100


def test_sql_gets_no_id_from_a_twin(session):
    id_twin, uuid_twin = internal(session, "snowflake_id"), internal(session, "snowflake_uuid7")
    with suppress(errors.ProgrammingError, errors.FeatureNotSupported):
        assert session.value(f"SELECT {id_twin}('default', 1, NULL)") is None
    with pytest.raises((errors.ProgrammingError, errors.FeatureNotSupported)):
        session.value(f"SELECT {uuid_twin}('x')")


@pytest.mark.parametrize("default", ["snowflake_id()", "nextval('s')"])
def test_a_check_that_reads_the_table_misses_its_batch_as_with_a_sequence(session, default):
    session.execute(
        f"""CREATE SEQUENCE s; CREATE TABLE t (id bigint DEFAULT {default}, n integer);
            CREATE FUNCTION has_room() RETURNS boolean RETURN (SELECT count(*) < 3 FROM t);
            ALTER TABLE t ADD CHECK (has_room())"""
    )
    with pytest.raises(errors.CheckViolation):
        session.execute("INSERT INTO t (n) SELECT generate_series(1, 9)")
    copy(session, lines=range(9))
    assert session.value("SELECT count(*) FROM t") == 9


def test_a_subscriber_fills_a_column_of_its_own(cluster):
    publisher, subscriber = cluster.start({"wal_level": "logical"}), cluster.start()
    publisher.execute("CREATE TABLE t AS SELECT 1 AS n; CREATE PUBLICATION p FOR TABLE t")
    subscriber.execute(
        f"CREATE TABLE t ({COLUMNS})",
        f"CREATE SUBSCRIPTION s CONNECTION '{publisher.dsn}' PUBLICATION p",
    )
    wait_until(lambda: subscriber.value("SELECT count(id) FROM t") == 1)
