"""What 0.1.0 stored comes through an update, a move, a dump and pg_upgrade."""

import pytest
from psycopg import errors
from support import (
    database_in,
    dump,
    late_server,
    move,
    older_bindir,
    owned_database,
    problems,
    restore,
    upgraded_copy,
)
from workload import Workload

from harness.clock import HOUR
from harness.manual import snippet

FORMS = ["plain", "custom", "directory"]
PLACE = """SELECT DISTINCT relnamespace::regnamespace::text FROM pg_class
           WHERE relname IN ('short_code_keys', 'snowflake_mark')"""


def bring_to(stage, database):
    if stage != "0.1.0":
        database.psql(snippet("update"))
    if stage == "moved":
        database.other(user="postgres").psql(snippet("move-tables"))


def create_old(server):
    database = owned_database(server)
    database.execute("CREATE EXTENSION snowflake VERSION '0.1.0'")
    return database


@pytest.fixture
def old(files, server):
    """A database that the release filled. The new files are installed by now."""
    database = create_old(server)
    database.workload = Workload(database)
    files.use_current()
    return database


def members(server, database):
    """Every member's definition, comment and privileges, in any order."""
    text = server.tool("pg_dump", "--binary-upgrade", "--schema-only", database.dsn)
    ignored = ("--", "\\", "SELECT pg_catalog.binary_upgrade_", "SET relfrozenxid", "WHERE oid = ")
    return sorted(line for line in text.splitlines() if not line.startswith(ignored))


def test_an_updated_database_has_the_members_of_a_new_one(files, server):
    files.use_current()
    bring_to("moved", server)
    server.execute("CREATE DATABASE new")
    server.other("new").execute("CREATE EXTENSION snowflake")
    assert members(server, server) == members(server, server.other("new"))
    names = """SELECT pg_describe_object(classid, objid, 0) FROM pg_depend, pg_extension e
               WHERE refobjid = e.oid AND extname = 'snowflake' ORDER BY 1"""
    assert server.rows(names) == server.other("new").rows(names)


@pytest.mark.parametrize("stage", ["0.1.0", "updated", "moved"])
def test_the_data_is_whole_at_each_stage(server, old, stage):
    bring_to(stage, old)
    assert old.value(PLACE) == ("snowflake_internal" if stage == "moved" else "public")
    if stage != "0.1.0":
        unmoved = ["warning: the extension's tables are in schema public, not snowflake_internal"]
        assert problems(old) == unmoved * (stage == "updated")
    server.stop()
    server.clock.shift(-HOUR)
    server.start()
    old.workload.assert_whole(server, old)


@pytest.mark.parametrize("stage", ["0.1.0", "updated", "moved"])
def test_dumps_restore(cluster, old, stage):
    bring_to(stage, old)
    for user in ["postgres", "keeper"]:
        for form in FORMS:
            server = late_server(cluster)
            target = owned_database(server)
            move(cluster, form, old.other(user=user), target.other(user=user))
            assert target.value(PLACE) == old.value(PLACE)
            old.workload.assert_whole(server, target)
            server.stop()


@pytest.mark.parametrize("user", ["postgres", "keeper"])
@pytest.mark.parametrize("stage", ["updated", "moved"])
def test_an_old_dump_restores_with_clean_over_a_later_database(cluster, server, old, stage, user):
    file = dump(cluster, "directory", old)
    bring_to(stage, old)
    old.execute("SELECT short_code_create_key('since')")
    options = ["--clean"]
    if stage == "moved":
        old.execute("DROP SCHEMA snowflake_internal CASCADE")
        options += ["--if-exists"]
    restore(cluster, file, old.other(user=user), *options)
    server.stop()
    server.clock.shift(-HOUR)
    server.start()
    old.workload.assert_whole(server, old)


def test_an_old_dump_restores_where_the_extension_was_made_first(cluster, old):
    server = late_server(cluster)
    target = create_old(server)
    move(cluster, "custom", old, target)
    bring_to("moved", target)
    old.workload.assert_whole(server, target)


@pytest.mark.parametrize("stage", ["0.1.0", "updated", "moved"])
def test_pg_upgrade_keeps_the_tables_where_they_are(cluster, stage):
    server = cluster.start(bindir=older_bindir())
    source = create_old(server)
    workload = Workload(source)
    bring_to(stage, source)
    place = source.value(PLACE)
    new = upgraded_copy(cluster, server)
    assert new.other("app").value(PLACE) == place
    workload.assert_whole(new, new.other("app", "keeper"))


def test_an_earlier_grant_on_all_tables_can_be_taken_back(cluster, server, old):
    admin = old.other(user="postgres")
    admin.execute(
        "CREATE ROLE app",
        *(f"GRANT ALL ON ALL {kind} IN SCHEMA public TO app" for kind in ["TABLES", "SEQUENCES"]),
    )
    bring_to("moved", old)
    admin.psql(snippet("revoke-tables"))
    with pytest.raises(errors.InsufficientPrivilege):
        admin.execute("SET ROLE app", "TABLE snowflake_internal.short_code_keys")

    admin.execute(
        *(
            f"REVOKE ALL ON ALL {kind} IN SCHEMA public FROM app"
            for kind in ["TABLES", "SEQUENCES"]
        ),
        "DROP ROLE app",
    )
    later = late_server(cluster)
    target = owned_database(later)
    move(cluster, "custom", admin, target.other(user="postgres"))
    old.workload.assert_whole(later, target)


def test_what_is_past_the_new_limits_stays_usable(files, cluster, server):
    name, key, request = "é" * 255, "é" * 1024, f"[{'1e131071,' * 200}1]"
    encode = "SELECT short_code_encode(1, %s)"
    claim = "SELECT status FROM idempotency_claim('s', %s, %s)"
    latin = database_in(server, "LATIN1")
    latin.value("SELECT short_code_create_key(%s)", name)
    latin.value("SELECT snowflake_register_machine(%s)", name)
    latin.value(
        "SELECT idempotency_complete('s', %s, token, '1') FROM idempotency_claim('s', %s, %s)",
        *(key, key, request),
    )
    code = latin.value(encode, name)

    files.use_current()
    bring_to("updated", latin)
    assert latin.value(claim, key, request) == "replay"
    assert latin.value("SELECT idempotency_forget('s', %s)", key)

    target = owned_database(server)
    move(cluster, "custom", latin, target)
    assert target.other(user="postgres").value(encode, name) == code
    assert target.value("SELECT snowflake_register_machine(%s)", name) == 0
