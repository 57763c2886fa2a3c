"""The new library arrives under a running server."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from copying import copy, is_batched
from psycopg import errors
from releases import VERSIONS
from support import NEW_ID, assert_stays_above, crash_and_turn_back, new_ids, rises

from harness.manual import snippet

MANY = "SELECT snowflake_id(), snowflake_id('js'), uuid7() FROM generate_series(1, 50)"


def runs_replaced_library(session):
    return "snowflake.so (deleted)" in Path(f"/proc/{session.info.backend_pid}/maps").read_text()


@pytest.fixture
def sessions(files, server):
    """One with the old library and one with the new."""
    with server.connect() as old, server.connect() as new:
        old.execute(NEW_ID)  # which also loads the planner's library, if the release has one
        files.use_current()
        new.execute(NEW_ID)
        assert (runs_replaced_library(old), runs_replaced_library(new)) == (True, False)
        yield old, new


@pytest.mark.parametrize(
    "version, updated", [(v, False) for v in VERSIONS] + [(v, True) for v in VERSIONS[1:]]
)
def test_old_and_new_backends_draw_from_one_generator(server, sessions, updated):
    if updated:
        server.psql(snippet("update"))
    rows = []
    for second in range(20):
        server.clock.shift(second * 0.4)  # so that each raises the mark in turn
        rows += [
            row for session in sessions[:: 1 if second % 3 else -1] for row in session.rows(MANY)
        ]
    assert all(map(rises, zip(*rows)))

    with ThreadPoolExecutor() as pool:
        batches = list(pool.map(lambda session: new_ids(session, 100_000), sessions))
    ids = batches[0] + batches[1]
    assert len(set(ids)) == len(ids)

    crash_and_turn_back(server, *sessions)
    assert_stays_above(server, max(ids))


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_an_old_backend_goes_on_inserting_after_the_update(server, sessions):
    old, new = sessions
    old.execute("CREATE TABLE t (id bigint DEFAULT snowflake_id(), u uuid DEFAULT uuid7(), n int)")
    new.execute(snippet("update"))
    old.execute("INSERT INTO t DEFAULT VALUES")
    copy(old, lines=[1])
    assert rises(new.column("SELECT id FROM t"))


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_the_refusals_of_times_begin_with_the_update(sessions):
    old, new = sessions
    new.execute("CREATE TABLE t (id bigint DEFAULT snowflake_id('js')); INSERT INTO t VALUES (1)")
    touch = "UPDATE t SET id = id WHERE snowflake_time(id) < now()"
    assert [session.execute(touch).rowcount for session in sessions] == [1, 1]
    new.execute(snippet("update"))
    with pytest.raises(errors.InvalidParameterValue):
        new.execute(touch)
    assert old.column("SELECT * FROM t WHERE snowflake_between(id, '-infinity', now())") == [1]


@pytest.mark.parametrize("version", ["0.1.0"])
def test_an_old_backend_refuses_ids_once_it_misses_the_moved_mark(sessions):
    old, new = sessions
    new.execute(snippet("update"))
    assert rises([new.value(NEW_ID), old.value(NEW_ID), new.value(NEW_ID)])
    # The old library remembers where the mark is for one function at a time.
    with pytest.raises(errors.UndefinedTable, match="snowflake_mark"):
        old.execute("SELECT snowflake_code()")


@pytest.mark.parametrize("version", ["0.1.0"])
def test_copy_is_batched_after_the_update(sessions):
    _, new = sessions
    assert not is_batched(new, "bigint", "snowflake_id()")
    new.execute(snippet("update"))
    assert is_batched(new, "bigint", "snowflake_id()")
    assert rises(new.column("SELECT id FROM t ORDER BY n"))


@pytest.mark.parametrize("version", VERSIONS[:2])
def test_an_old_backend_cannot_run_the_update(sessions, version):
    old, _ = sessions
    with pytest.raises(errors.UndefinedFunction, match="could not find function"):
        old.execute(snippet("update"))
    assert old.value("SELECT extversion FROM pg_extension WHERE extname = 'snowflake'") == version


@pytest.mark.parametrize("version", ["0.1.0"])
def test_an_old_backend_cannot_lower_a_new_ones_mark(files, server, actor):
    old, new = actor(server), actor(server)
    old.session.execute(NEW_ID)
    files.use_current()
    with server.connect() as admin:
        # Stops the old backend between its reading the mark and its setval().
        admin.execute("BEGIN; ALTER SEQUENCE snowflake_mark OWNED BY NONE")
        server.clock.shift(10)
        old.start(NEW_ID)
        assert old.waits_for() == ["relation"]
        server.clock.shift(60)
        new.start(NEW_ID)
        admin.execute("ROLLBACK")
    highest = max(old.finish(), new.finish())
    crash_and_turn_back(server)
    assert_stays_above(server, highest)


APPLICATION = """
    CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_id(), n integer);
    CREATE TABLE converted (id bigserial PRIMARY KEY, n integer);
    SELECT snowflake_convert_sequence('converted_id_seq')"""
# What a session has loaded before the files change: nothing, either library, or both.
FIRST_CALLS = [
    "SELECT",
    "SELECT base62_encode(1)",
    "LOAD 'snowflake_planner'",
    "INSERT INTO t DEFAULT VALUES",
]


def assert_works(session, redirects):
    for table in ["t", "converted"]:
        session.execute(f"INSERT INTO {table} DEFAULT VALUES")
        copy(session, f"{table} (n) FROM STDIN", [1])
    assert session.value("SELECT snowflake_machine(snowflake_last_id())") == 7
    if redirects:
        session.execute("INSERT INTO converted VALUES (nextval('converted_id_seq'))")
    assert session.value(
        "SELECT count(*) FROM t WHERE snowflake_time(id) > now() - '1 h'::interval"
    )


@pytest.mark.parametrize("version", VERSIONS[-1:])
@pytest.mark.parametrize(
    "shared", ["", "snowflake", "snowflake_planner", "snowflake,snowflake_planner"]
)
@pytest.mark.parametrize("each_session", ["", "snowflake_planner"])
def test_new_files_stop_no_insert_whatever_is_loaded(files, cluster, shared, each_session):
    preloads = {"shared_preload_libraries": shared, "session_preload_libraries": each_session}
    server = cluster.start(preloads)
    server.execute(APPLICATION)
    redirects = "planner" in shared + each_session

    # The second time stands for a later release, which replaces this one.
    for _ in range(2):
        sessions = [server.connect() for _ in FIRST_CALLS]
        for session, call in zip(sessions, FIRST_CALLS):
            session.execute(call)
        files.use_current()
        for session in [*sessions, server.connect()]:
            with session:
                assert_works(session, redirects)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_a_session_that_was_not_replaced_outlasts_the_update(files, server):
    server.execute(APPLICATION)
    sessions = [server.connect() for _ in FIRST_CALLS]
    for session, call in zip(sessions, FIRST_CALLS):
        session.execute(call)
    preloaded = server.connect(options="-c session_preload_libraries=snowflake_planner")
    files.use_current()
    server.psql(snippet("update"))
    for session in [*sessions, preloaded]:
        with session:
            assert_works(session, session is preloaded)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_the_new_library_plans_as_well_before_the_update(files, server):
    files.use_current()
    with server.connect() as session:
        assert is_batched(session, "bigint", "snowflake_id()")
        plan = session.column("EXPLAIN SELECT FROM t WHERE snowflake_time(id) > '2026-01-01'")
        assert "(id >= " in "".join(plan)


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_new_files_stop_no_copy_that_has_been_making_ids(files, cluster, server):
    server.execute(NEW_ID)
    clones = [cluster.base_backup(server) for _ in range(2)]
    for clone in clones:
        clone.start()
    clones[0].execute(NEW_ID)
    server.stop()
    server.data = server.data.rename(server.data.with_name("moved"))
    server.start()

    files.use_current()
    for each in [clones[0], server]:
        each.execute(NEW_ID, snippet("update"))
        each.stop()
        each.start()
        assert rises(new_ids(each))
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is a copy"):
        clones[1].execute(NEW_ID)


@pytest.mark.parametrize("version", VERSIONS[-1:])
@pytest.mark.parametrize("way", ["restored in place", "adopted, and then moved"])
def test_new_files_stop_no_backup_that_has_taken_over(files, cluster, server, way):
    server.execute(NEW_ID)
    heir = cluster.base_backup(server)
    server.stop()
    place = server.data
    server.data = server.data.rename(place.with_name("lost"))
    if way != "restored in place":
        heir.start()
        heir.execute("SELECT snowflake_adopt_machine()")
        heir.stop()
    heir.data = heir.data.rename(place)
    files.use_current()
    heir.start()
    assert rises(new_ids(heir))
