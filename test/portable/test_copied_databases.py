"""A copy of a portable database refuses to make ids, and its original never does."""

import time

import pytest
from managed import as_guest, as_superuser, blank_database, portable_database
from psycopg import errors
from support import ISOLATION_LEVELS, NEW_ID, dump, move, older_bindir, restore, upgraded_copy

from harness.manual import snippet
from harness.portable import portable_sql
from harness.process import wait_until

SET = "SELECT snowflake_set_machine_id(9)"


@pytest.fixture
def original(server):
    database = portable_database(server)
    database.execute(NEW_ID)
    return database


def machine_of(database):
    time.sleep(0.002)  # the check comes with a tick's first id
    return database.value("SELECT snowflake_machine(snowflake_id())")


def assert_refuses(database):
    for _ in range(2):
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is a copy") as info:
            machine_of(database)
    return info.value.diag.message_hint.split("run: ")[1]


def from_template(original):
    copy = original.other(f"{original.name}_copy")
    admin = original.other("postgres", "postgres")
    admin.execute(f"CREATE DATABASE {copy.name} TEMPLATE {original.name} OWNER {original.user}")
    return copy


@pytest.mark.parametrize("way", ["template", "custom", "directory"])
def test_a_copy_refuses_until_its_hint_is_followed(cluster, server, original, way):
    copy = from_template(original) if way == "template" else blank_database(server)
    if way != "template":
        move(cluster, way, original, copy, "--no-owner")
    assert_refuses(as_guest(copy))
    copy.execute(portable_sql())
    copy.execute(assert_refuses(copy))
    assert (machine_of(original), machine_of(copy)) == (7, 8)


def test_a_restore_of_data_refuses_in_open_sessions_too(cluster, server, original):
    target = portable_database(server, 8)
    with target.connect() as session:
        assert machine_of(session) == 8
        move(cluster, "custom", original, target, "--data-only")
        assert_refuses(session)
        target.execute(SET)
        assert machine_of(session) == 9


def test_an_id_in_the_middle_of_a_restore_approves_nothing(cluster, server, original):
    file, target = dump(cluster, "custom", original), portable_database(server, 8)
    entries = server.tool("pg_restore", "--list", file).splitlines()
    with target.connect() as session:
        for kind in ["SEQUENCE SET", "TABLE DATA"]:
            machine_of(session)
            part = file.with_suffix(".list")
            part.write_text("".join(f"{entry}\n" for entry in entries if kind in entry))
            restore(cluster, file, target, "--use-list", part)
        assert_refuses(session)


def test_a_restore_of_data_refuses_a_number_whose_setting_was_rolled_back(
    cluster, server, original
):
    original.execute("BEGIN", SET, "ROLLBACK")
    target = portable_database(server, 8)
    move(cluster, "custom", original, target, "--data-only")
    assert_refuses(target)


def test_a_restore_refuses_even_with_its_originals_oid_and_xid(cluster):
    source, target = cluster.start(), cluster.start()
    original, copy = (server.other("shop") for server in (source, target))
    for server in (source, target):
        server.execute("CREATE DATABASE shop OID 20000")
    original.execute(portable_sql(), SET)
    last_xid = original.value("SELECT max(xmin::text::integer) FROM snowflake_portable.origin")
    copy.execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO pg_monitor")
    while copy.value("SELECT txid_current()") < last_xid - 1:
        pass
    move(cluster, "custom", original, copy, "--single-transaction")
    assert copy.value("SELECT min(xmin::text::integer) FROM snowflake_portable.origin") == last_xid
    assert_refuses(copy)
    assert not copy.value(
        "SELECT has_table_privilege('pg_monitor', 'snowflake_portable.short_code_keys', 'SELECT')"
    )


def test_a_restore_over_the_original_refuses_until_it_keeps_its_number(cluster, original):
    with original.connect() as session:
        machine_of(session)
        move(cluster, "custom", original, original, "--clean")
        assert_refuses(session)
        original.execute("SELECT snowflake_set_machine_id(7)")
        assert machine_of(session) == 7


def test_a_branch_on_neon_refuses(server, original):
    server.configure({"neon.timeline_id": "aa"})
    server.reload()
    original.execute(SET)
    server.configure({"neon.timeline_id": "bb"})
    server.reload()
    assert_refuses(original)


def test_a_test_database_can_allow_copies(original):
    original.psql(snippet("portable-allow-copies"))
    assert machine_of(from_template(original)) == 0


def test_a_copy_with_no_machine_id_has_inherited_nothing(server):
    copy = from_template(portable_database(server, None))
    assert copy.value("SELECT snowflake_id(machine => 3)") > 0


@pytest.mark.parametrize("end", ["ROLLBACK", "ROLLBACK TO s; COMMIT"])
def test_a_rollback_approves_no_copy_and_stops_no_original(original, end):
    original.execute("BEGIN; SAVEPOINT s", SET, end)
    assert machine_of(original) == 9
    copy = from_template(original)
    with copy.connect() as session:
        session.execute(f"BEGIN; SAVEPOINT s; {SET}")
        assert machine_of(session) == 9
        assert_refuses(copy)
        session.execute(end)
        assert_refuses(session)


def test_it_can_be_set_in_a_subtransaction(original):
    original.execute("BEGIN; SELECT txid_current(); SAVEPOINT s", SET, "COMMIT")
    assert machine_of(original) == 9


@pytest.mark.parametrize("level", ISOLATION_LEVELS)
def test_setting_it_stops_no_writer_whatever_their_snapshot(original, level):
    with original.connect() as writer, original.connect() as admin:
        writer.execute(f"BEGIN ISOLATION LEVEL {level}")
        assert machine_of(writer) == 7
        with admin.transaction():
            admin.execute(SET)
            assert machine_of(writer) == 9
        assert machine_of(writer) == 9
        writer.execute("COMMIT")


def test_upkeep_a_rename_a_crash_and_a_failover_are_no_copies(cluster, server, original):
    original.execute("VACUUM FREEZE", "VACUUM FULL")
    server.execute(f"ALTER DATABASE {original.name} RENAME TO renamed")
    server.kill()
    server.start()
    standby = cluster.standby(server)
    standby.promote()
    assert [machine_of(each.other("renamed")) for each in [server, standby]] == [7, 7]


def test_pg_upgrade_makes_no_copy(cluster):
    old = cluster.start(bindir=older_bindir())
    name = portable_database(old).name
    assert machine_of(upgraded_copy(cluster, old).other(name)) == 7


def test_a_subscriber_to_all_tables_keeps_its_own_machine_id(cluster):
    one, two = (portable_database(cluster.start({"wal_level": "logical"}), n) for n in [1, 2])
    one, two = as_superuser(one), as_superuser(two)
    one.execute("CREATE PUBLICATION p FOR ALL TABLES")
    two.execute(f"CREATE SUBSCRIPTION s CONNECTION '{one.dsn}' PUBLICATION p")
    one.execute(SET)
    machines = "SELECT DISTINCT machine FROM snowflake_portable.origin ORDER BY 1"
    wait_until(lambda: two.column(machines) == [2, 9])
    assert (machine_of(one), machine_of(two)) == (9, 2)
