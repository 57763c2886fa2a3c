"""A copy refuses to make ids, and nothing that happens unattended does: docs/promise.md."""

import re

import pytest
from psycopg import errors
from support import (
    NEW_ID,
    move,
    new_ids,
    older_bindir,
    owned_database,
    problems,
    upgraded_copy,
    warnings_of,
)

from harness.manual import snippet
from harness.preload import host_named
from harness.process import run, wait_until

RANGE = "7..14"
COPY = "this server is a copy, and has inherited its original's machine id"
INHERITED = "machine id 7 is inherited from another server"
MACHINE = "SELECT snowflake_machine(snowflake_id())"

either_form = pytest.mark.parametrize("machine_id", [7, RANGE])


@pytest.fixture
def machine_id():
    return RANGE


@pytest.fixture
def original(cluster, machine_id):
    server = cluster.start({"wal_keep_size": "64MB"}, machine_id)
    server.execute("BEGIN", NEW_ID, "ROLLBACK")
    return server


def assert_refuses(server, sign):
    """Returns the hint."""
    ((severity, problem, hint),) = server.rows("SELECT * FROM snowflake_check()")
    assert severity == "error" and problem.startswith(COPY)
    with server.connect() as session:
        for call in [NEW_ID, "SELECT snowflake_id(machine => 3)", "SELECT snowflake_code()"]:
            with pytest.raises(errors.ObjectNotInPrerequisiteState, match=sign) as info:
                session.execute(call)
            assert (info.value.diag.message_primary, info.value.diag.message_hint) == (
                problem,
                hint,
            )
        assert session.value("SELECT uuid7()")
    return hint


def assert_inherited(server):
    assert problems(server) == [f"warning: {INHERITED}"]
    assert [warnings_of(server, NEW_ID) for _ in range(3)] == [[INHERITED], [], []]
    assert problems(server) == [f"warning: {INHERITED}"]


def assert_own(server):
    assert problems(server) == warnings_of(server, NEW_ID) == problems(server) == []


def restart(server, host=None):
    server.stop()
    server.preloads += [host_named(host)] if host else []
    server.start()
    return server


def put_in_place_of(server, copy):
    """As if on another machine, with the same path."""
    server.stop()
    run("rm", "-r", server.data)
    copy.data.rename(server.data)
    server.configure({})
    return server


def copied_files(cluster, server):
    copy = cluster.initdb()
    server.stop()
    run("rm", "-r", copy.data)
    run("cp", "-a", server.data, copy.data)
    copy.configure({})
    server.start()
    return restart(copy)


# Copies


@either_form
@pytest.mark.parametrize("cure", [0, 1], ids=["renumber", "adopt"])
def test_a_base_backup_refuses_until_its_hint_is_followed(cluster, original, cure):
    clone = cluster.base_backup(original)
    for _ in range(2):
        hint = assert_refuses(restart(clone), "base backup")
    statements = re.findall("superuser: (.*)", hint)[cure]
    machine = int(clone.psql(f"{statements} {MACHINE};").split()[-1])
    assert (machine == 7) == bool(cure)

    clone.kill()
    clone.start()
    assert_own(clone)
    assert_own(original)
    restart(clone, "made-again").execute(NEW_ID)


@pytest.mark.parametrize("cure", [snippet("renumber"), snippet("adopt")])
def test_the_manuals_cures_work_in_a_session_that_was_refused(cluster, original, cure):
    clone = restart(cluster.base_backup(original))
    with clone.connect() as session:
        with pytest.raises(errors.ObjectNotInPrerequisiteState):
            session.execute(NEW_ID)
        clone.psql(cure)
        assert session.value(NEW_ID) > 0


def test_a_refused_session_takes_a_range_that_is_reloaded_just_then(cluster, original):
    with restart(cluster.base_backup(original)).connect() as session:
        with pytest.raises(errors.ObjectNotInPrerequisiteState):
            session.execute(NEW_ID)
        session.execute("ALTER SYSTEM SET snowflake.machine_id = 20")
        assert session.value(f"{MACHINE} WHERE pg_reload_conf()") == 20


def test_a_clone_that_goes_back_to_its_originals_range_refuses_in_an_idle_database(
    cluster, original
):
    original.execute("CREATE DATABASE idle")
    original.other("idle").execute("CREATE EXTENSION snowflake", NEW_ID)
    clone = restart(cluster.base_backup(original), "b")
    clone.set("snowflake.machine_id", 20)
    clone.execute(NEW_ID)
    clone.set("snowflake.machine_id", RANGE)
    assert_refuses(clone.other("idle"), "base backup")


def test_a_copy_under_a_map_gets_a_hint_that_works(cluster, original):
    original.set("snowflake.machine_map", "*=0..31")
    original.execute(NEW_ID)
    clone = restart(cluster.base_backup(original))
    statements = re.findall("superuser: (.*)", assert_refuses(clone, "base backup"))[0]
    assert clone.psql(f"{statements} {MACHINE};").endswith("\n32\n")


def test_every_way_to_an_id_refuses(cluster, original):
    original.execute(
        "CREATE TABLE t (id bigint DEFAULT snowflake_id(), n integer)",
        "CREATE SEQUENCE s; SELECT snowflake_convert_sequence('s')",
    )
    clone = restart(cluster.base_backup(original))
    for statement in ["COPY t (n) FROM STDIN;\n1\n\\.\n", "SELECT snowflake_nextval('s')"]:
        with pytest.raises(RuntimeError, match=COPY):
            clone.psql(statement)


@either_form
def test_a_base_backup_refuses_under_the_same_path_on_another_host(cluster, original):
    assert_refuses(restart(put_in_place_of(original, cluster.base_backup(original)), "b"), "backup")


@either_form
def test_copied_files_refuse_under_another_path(cluster, original):
    assert_refuses(copied_files(cluster, original), "another path")
    assert_own(original)


def test_a_range_that_gives_the_same_number_is_no_cure(cluster, original):
    clone = restart(cluster.base_backup(original))
    clone.set("snowflake.machine_id", "7..8")
    assert_refuses(clone, "base backup")


@either_form
def test_a_backup_from_between_a_promotion_and_the_next_id_refuses(cluster, original):
    original.promote_in_place()
    assert_refuses(restart(cluster.base_backup(original)), "base backup")


@pytest.mark.parametrize("machine_id", [7])
def test_a_copy_of_a_server_that_only_warns_refuses(cluster, original):
    heir = cluster.standby(original)
    heir.promote()
    assert_inherited(heir)
    assert_refuses(copied_files(cluster, heir), "another path")


def test_the_latest_machine_id_is_the_one_that_counts(cluster, server):
    server.clock.freeze()  # so that the mark is written only once
    server.execute("SET snowflake.machine_id = 8", NEW_ID, "RESET snowflake.machine_id", NEW_ID)
    assert_refuses(restart(cluster.base_backup(server)), "base backup")


def test_only_a_superuser_adopts(cluster):
    database = owned_database(cluster.start())
    with pytest.raises(errors.InsufficientPrivilege):
        database.execute("CREATE EXTENSION snowflake", snippet("adopt"))


# What must not refuse


@either_form
def test_a_container_that_is_made_again_only_warns_until_its_hint_is_followed(original):
    for host in ["3f2a9c0d1b7e", "c81d44e09aa2"]:
        assert_inherited(restart(original, host))
    original.execute(original.value("SELECT hint FROM snowflake_check()").split("superuser:")[-1])
    assert_own(original)


@either_form
def test_a_restore_in_place_passes_and_so_does_its_container_made_again(cluster, original):
    original.execute("CREATE DATABASE idle")
    original.other("idle").execute("CREATE EXTENSION snowflake", NEW_ID)
    restart(put_in_place_of(original, cluster.base_backup(original)))
    assert_own(original)
    assert_inherited(restart(original, "made-again"))
    assert len(new_ids(original.other("idle"))) == 1000
    assert_refuses(restart(cluster.base_backup(original)), "base backup")


def test_so_it_does_where_that_cannot_be_noted_in_a_file(cluster, original):
    put_in_place_of(original, cluster.base_backup(original))
    (original.data / "snowflake_accepted_backup").mkdir()
    assert_own(restart(original))
    assert_inherited(restart(original, "made-again"))


def test_a_label_that_cannot_be_read_is_no_sign(original):
    (original.data / "backup_label.old").write_text("START WAL LOCATION: FF/0")
    assert_inherited(restart(original, "made-again"))


@either_form
def test_failovers_and_failbacks_between_paths_and_hosts_pass(cluster, original, machine_id):
    primary, standby = original, cluster.standby(original, [host_named("db2")])
    # No id is made on the second timeline of each round.
    for makes_ids in [True, False, True, True]:
        wait_until(primary.streams_wal)
        primary.stop()
        standby.promote()
        primary, standby = standby, primary
        standby.rewind_to(primary)
        for server in [primary, standby]:
            assert not [problem for problem in problems(server) if problem.startswith("error")]
        if makes_ids:
            assert len(new_ids(primary)) == 1000


def test_a_symbolic_link_to_the_data_directory_is_no_other_path(original):
    original.stop()
    link = original.data.with_name("link")
    link.symlink_to(original.data)
    original.data = link
    assert_own(restart(original))


@either_form
def test_a_promotion_in_place_inherits_nothing(original):
    original.promote_in_place()
    assert_own(original)


@pytest.mark.parametrize("machine_id", [7])
def test_a_standby_is_told_before_it_is_promoted(cluster, original):
    standby = cluster.standby(original)
    assert problems(standby) == [f"warning: {INHERITED}"]
    with pytest.raises(errors.ReadOnlySqlTransaction):
        standby.execute(snippet("adopt"))
    standby.set("snowflake.machine_id", 8)
    assert problems(standby) == []


@either_form
def test_a_restart_a_crash_a_template_and_a_restore_inherit_nothing(cluster, original, machine_id):
    for end in [original.stop, original.kill]:
        end()
        original.start()
        assert_own(original)
    original.other("template1").execute("CREATE DATABASE copy TEMPLATE postgres")
    assert_own(original.other("copy"))
    target = owned_database(cluster.start(machine_id=machine_id))
    move(cluster, "custom", original, target)
    assert_own(target)


def test_pg_upgrade_inherits_nothing(cluster):
    old = cluster.start(bindir=older_bindir())
    old.execute(NEW_ID)
    new = upgraded_copy(cluster, old)
    new.clock.shift(0)
    assert_own(new)
