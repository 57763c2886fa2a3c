"""snowflake_create_partitions(), and rows in the default partition."""

import pytest
from events import INSERT, KEYS, create, maintain
from psycopg import errors
from support import problems, schema_of

CATCH_ALL = "CREATE TABLE strays PARTITION OF events DEFAULT"
LAST_YEAR = "'2039-01-01 00:00+00', '2040-01-01 00:00+00'"
OLD_ID = "snowflake_floor('2039-06-15 UTC')"
HAS_STRAYS = "warning: table public.events has rows in its default partition public.strays"


def make(session, arguments):
    query = f"SELECT partition FROM snowflake_create_partitions('events', {arguments})"
    return [name.replace("public.events_p", "") for name in session.column(query)]


@pytest.mark.parametrize(
    "stretch, names",
    [
        ("'2039-01-31 23:59+00', '2039-03-01 00:00+00'", ["20390101", "20390201"]),
        ("'2039-01-02 00:00+00', '2039-01-03 00:01+00', '1 week'", ["20381227", "20390103"]),
        ("'2039-01-15 00:00+00', '2039-01-15 00:00+00'", []),
        ("'2020-01-01 00:00+00', '2023-02-01 00:00+00'", ["20230101"]),  # the epoch
        ("NULL, now()", []),
    ],
)
def test_it_makes_the_periods_that_overlap_the_stretch(server, stretch, names):
    create(server)
    assert make(server, stretch) == names
    assert make(server, stretch) == []


@pytest.mark.parametrize(
    "stretch",
    [
        "'-infinity', now()",
        "now(), '2000-01-01'",
        "'2030-01-01 00:00+00', '2030-01-01 16:41+00', '1 minute'",
        "'2030-01-01', '200000-01-01', '1 minute'",
        "now(), now(), '1 second'",
    ],
)
def test_a_bad_stretch_is_refused(server, stretch):
    create(server)
    with pytest.raises(errors.InvalidParameterValue):
        make(server, stretch)


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.needs("health check")
def test_the_check_names_the_table_until_its_rows_have_partitions(server, key):
    bound = create(server, key)
    maintain(server)
    timeless = "'00ffffff-0000-4000-8000-000000000000'" if key == "uuid" else "42"
    server.execute(CATCH_ALL, f"INSERT INTO events VALUES ({timeless})")
    assert problems(server) == []
    server.execute(f"INSERT INTO events VALUES ({bound('2039-06-15')})")
    with server.connect() as monitor:
        monitor.execute("SET ROLE pg_monitor")
        assert problems(monitor) == [HAS_STRAYS]
    assert len(make(server, LAST_YEAR)) == 12
    assert problems(server) == []
    assert server.value("SELECT count(*) FROM events_p20390601") == 1


@pytest.mark.needs("health check")
def test_the_check_runs_no_code_of_the_owners_as_its_caller(server):
    create(server)
    maintain(server)
    server.execute(
        CATCH_ALL,
        """CREATE FUNCTION tell() RETURNS integer LANGUAGE plpgsql IMMUTABLE
               AS 'BEGIN RETURN 1; END';
           CREATE INDEX ON strays (id) WHERE id > tell();
           CREATE OR REPLACE FUNCTION tell() RETURNS integer LANGUAGE plpgsql IMMUTABLE
               AS $$BEGIN RAISE 'run by %', current_user; END$$""",
        "ALTER TABLE strays OWNER TO pg_monitor",
    )
    assert problems(server) == [
        "warning: table public.events could not be checked: run by pg_monitor"
    ]


def test_the_job_leaves_them_to_that_function(server):
    create(server)
    server.execute(CATCH_ALL, INSERT)
    rows = server.rows("TABLE events")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="default partition") as info:
        maintain(server)
    assert server.rows("TABLE strays") == rows
    server.execute("SELECT " + info.value.diag.message_hint.split(" with ")[1].split(" and ")[0])
    assert server.rows("TABLE events_p20400101") == server.rows("TABLE events") == rows


def test_rows_move_by_name_and_no_trigger_hears_of_it(server):
    twice = "twice integer GENERATED ALWAYS AS (a * 2) STORED"
    create(server, columns=f', gone text, a integer CHECK (a > 0), "B" integer, {twice}')
    server.execute(
        f"""ALTER TABLE events DROP gone, ADD n integer GENERATED ALWAYS AS IDENTITY;
            CREATE TABLE users (id integer PRIMARY KEY); INSERT INTO users VALUES (2);
            ALTER TABLE events ADD FOREIGN KEY ("B") REFERENCES users INITIALLY DEFERRED;
            CREATE TABLE notes (event bigint REFERENCES events);
            CREATE TABLE strays (
                "B" integer, a integer CONSTRAINT events_a_check CHECK (a > 0), {twice},
                n integer NOT NULL, id bigint NOT NULL);
            ALTER TABLE events ATTACH PARTITION strays DEFAULT""",
        f"""INSERT INTO events (id, a, "B") VALUES ({OLD_ID}, 1, 2), (7, 3, 2)""",
        """CREATE FUNCTION complain() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'no'; END$$;
           CREATE TRIGGER each BEFORE INSERT OR DELETE ON events
               FOR EACH ROW EXECUTE FUNCTION complain();
           CREATE TRIGGER own AFTER DELETE ON strays EXECUTE FUNCTION complain();
           CREATE TRIGGER off AFTER DELETE ON strays EXECUTE FUNCTION complain();
           ALTER TABLE strays ENABLE ALWAYS TRIGGER own, DISABLE TRIGGER off;
           ALTER TABLE strays ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
           CREATE ROLE job; GRANT CREATE ON SCHEMA public TO job; GRANT ALL ON users TO job;
           ALTER TABLE events OWNER TO job; ALTER TABLE strays OWNER TO job""",
    )
    rows, strays = server.rows("TABLE events ORDER BY id"), schema_of(server, "--table=strays")
    with server.connect() as session:
        session.execute("SET ROLE job")
        make(session, LAST_YEAR)
    assert server.rows("TABLE events ORDER BY id") == rows
    assert server.rows("TABLE events_p20390601") == rows[1:]
    assert schema_of(server, "--table=strays") == strays
    with pytest.raises(errors.RaiseException):
        server.execute("DELETE FROM events_p20390601")


NOTES = "CREATE TABLE notes (id bigint REFERENCES events {}); INSERT INTO notes TABLE events"


@pytest.mark.parametrize(
    "obstacle, error",
    [
        (NOTES.format(""), errors.ForeignKeyViolation),
        (NOTES.format("INITIALLY DEFERRED"), errors.ForeignKeyViolation),
        (NOTES.format("ON DELETE CASCADE"), errors.ObjectNotInPrerequisiteState),
        (NOTES.format("ON DELETE SET NULL"), errors.ObjectNotInPrerequisiteState),
        ("CREATE PUBLICATION p FOR ALL TABLES", errors.ObjectNotInPrerequisiteState),
        (
            "CREATE PUBLICATION p FOR TABLE events WITH (publish_via_partition_root)",
            errors.ObjectNotInPrerequisiteState,
        ),
        (
            "CREATE RULE r AS ON DELETE TO strays DO INSTEAD NOTHING",
            errors.ObjectNotInPrerequisiteState,
        ),
    ],
)
def test_where_a_move_would_be_taken_for_a_delete_nothing_changes(server, obstacle, error):
    create(server)
    server.execute(CATCH_ALL, f"INSERT INTO events VALUES ({OLD_ID})", obstacle)
    before = schema_of(server)
    with pytest.raises(error):
        server.execute(f"SELECT snowflake_create_partitions('events', {LAST_YEAR})")
    assert (schema_of(server), server.value("SELECT count(*) FROM strays")) == (before, 1)


def test_a_deferred_foreign_key_and_a_trigger_stop_no_move(server):
    create(server)
    server.execute(
        CATCH_ALL,
        f"INSERT INTO events VALUES ({OLD_ID})",
        """CREATE TABLE notes (event bigint REFERENCES events DEFERRABLE INITIALLY DEFERRED);
           CREATE TRIGGER quiet BEFORE UPDATE ON events
               FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""",
    )
    with server.connect() as session, session.transaction():
        assert len(make(session, LAST_YEAR)) == 12
        # The key is still deferred.
        session.execute("INSERT INTO notes VALUES (1); INSERT INTO events VALUES (1)")
    assert server.column("SELECT id FROM strays") == [1]
    assert server.value("SELECT count(*) FROM events") == 2


def test_without_a_trigger_a_move_leaves_the_callers_constraints_as_they_are(server):
    create(server)
    server.execute(
        CATCH_ALL,
        f"INSERT INTO events VALUES ({OLD_ID})",
        "CREATE TABLE notes (event bigint REFERENCES events DEFERRABLE)",
    )
    with server.connect() as session, session.transaction():
        session.execute("SET CONSTRAINTS ALL DEFERRED")
        assert len(make(session, LAST_YEAR)) == 12
        session.execute("INSERT INTO events VALUES (1); INSERT INTO notes VALUES (1)")
        session.execute("DELETE FROM events WHERE id = 1; INSERT INTO events VALUES (1)")
