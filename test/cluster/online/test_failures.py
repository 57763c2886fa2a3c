"""Whatever goes wrong, the tables are whole, and all narrow or all wide."""

import os
import signal
from contextlib import suppress

import pytest
from psycopg import errors
from support import problems
from widening import (
    CALL,
    CHANGES,
    CLEAR,
    FAMILY,
    assert_sound,
    family,
    leftovers,
    rows_of,
    width_of,
)

from harness.preload import unreadable_temporary_files
from harness.process import as_server_user, run, wait_until

POINTS = ["preparing", "copying", "stored", "building the indexes of", "catching up", "comparing"]
POINTS += ["swapping", "planned", "locked", "emptied", "altered", "swapped", "analyzing"]


def some_quick(*points):
    return [pytest.param(p, marks=[] if p in points else [pytest.mark.slow]) for p in POINTS]


def pause_at(point, db, call):
    """Clients change rows on the way. Returns the rows that the tables must end with."""
    stops = [p for p in ["copying", "swapping"] if POINTS.index(p) < POINTS.index(point)] + [point]
    rows = rows_of(db)
    call.start_until(stops[0], CALL)
    for paused_at, stop in zip(stops, stops[1:]):
        db.execute(CHANGES)
        rows = rows_of(db)
        call.go_on_until(stop, paused_at)
    assert not call.query.done()
    return rows


def assert_whole(db, point, rows):
    assert (rows_of(db), width_of(db)) == (rows, "bigint" if point == "analyzing" else "integer")
    assert_sound(db)


def assert_can_go_on(db, point):
    """What the call left is named, stops no client, and is cleared by the next."""
    is_left = point not in ["preparing", "analyzing"]
    assert sum("an interrupted" in problem for problem in problems(db)) == 2 * is_left
    db.execute(CHANGES)
    rows = rows_of(db)
    db.execute(CALL)
    assert leftovers(db) == []
    assert_whole(db, "analyzing", rows)


@pytest.mark.parametrize("point", some_quick("preparing", "stored", "altered", "analyzing"))
def test_a_cancel_leaves_nothing_behind(db, actor, point):
    call = actor(family(db))
    rows = pause_at(point, db, call)
    call.session.cancel()
    with pytest.raises(errors.QueryCanceled) as info:
        call.query.result(60)
    said = "are wide" if point == "analyzing" else "are as they were"
    assert said in info.value.diag.message_hint
    assert_whole(db, point, rows)
    assert leftovers(db) == [] and call.session.rows("SELECT FROM pg_ls_tmpdir()") == []


def test_the_second_signal_of_a_cancel_does_not_stop_the_clearing(db, actor):
    call = actor(family(db))
    call.start_until("copying", CALL)
    call.director.value("SELECT pg_advisory_lock(%s, hashtext('clearing'))", call.pid)
    waits = "SELECT virtualtransaction FROM pg_locks WHERE pid = %s AND NOT granted"
    for _ in range(2):
        earlier = db.column(waits, call.pid)
        os.kill(call.pid, signal.SIGINT)
        wait_until(lambda: db.column(waits, call.pid) not in [[], earlier])
    with pytest.raises(errors.QueryCanceled):
        call.finish()
    assert leftovers(db) == []


def test_a_cancel_at_the_end_waits_for_no_writer(db, actor):
    call = actor(family(db))
    call.start_until("analyzing", CALL)
    with db.connect() as writer, pytest.raises(errors.QueryCanceled) as info:
        writer.execute(f"BEGIN; {CHANGES}")
        call.session.cancel()
        call.query.result(60)
    assert "clear away" not in info.value.diag.message_hint


@pytest.mark.parametrize("point", some_quick("stored", "swapped"))
def test_a_killed_backend(db, actor, point):
    call = actor(family(db))
    rows = pause_at(point, db, call)
    assert db.value("SELECT pg_terminate_backend(%s, 60000)", call.pid)
    assert_whole(db, point, rows)
    assert_can_go_on(db, point)


@pytest.mark.slow
@pytest.mark.parametrize("point", POINTS)
def test_a_crash_and_a_failover(cluster, actor, point):
    primary = family(cluster.start())
    standby = cluster.standby(primary)
    call = actor(primary)
    rows = pause_at(point, primary, call)
    primary.execute("CREATE SCHEMA flushes_the_wal")
    primary.wait_for_replay_on(standby)
    primary.kill()
    standby.promote()
    primary.start()
    for server in [primary, standby]:
        assert_whole(server, point, rows)
        assert_can_go_on(server, point)


@pytest.mark.slow
@pytest.mark.parametrize("point", POINTS)
def test_a_full_disk(cluster, actor, point):
    """The backend can write to no file any more. In the WAL, that restarts the server."""
    server = family(cluster.start())
    call = actor(server)
    rows = pause_at(point, server, call)
    run("prlimit", "--pid", call.pid, "--fsize=0", cwd="/", **as_server_user())
    with suppress(errors.Error):
        call.finish()
    call.session.close()
    server.stop(signal.SIGQUIT)
    server.start()
    assert rows_of(server) == rows and width_of(server) in ["integer", "bigint"]
    server.execute(CALL)
    assert_whole(server, "analyzing", rows)


def test_a_temporary_file_that_cannot_be_written_is_named(cluster, actor):
    db = cluster.start()
    call = actor(family(db))
    call.start_until("comparing", CALL)
    run("prlimit", "--pid", call.pid, "--fsize=0:", cwd="/", **as_server_user())
    call.go_on_until("clearing", "comparing")
    run("prlimit", "--pid", call.pid, "--fsize=unlimited:", cwd="/", **as_server_user())
    with pytest.raises(errors.Error, match="could not use the temporary file"):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_so_is_one_that_cannot_be_read(cluster):
    db = family(cluster.start())
    db.stop()
    db.preloads.append(unreadable_temporary_files())
    db.start()
    with pytest.raises(errors.IoError, match="could not use the temporary file"):
        db.execute(CALL)
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_an_empty_list_only_clears_and_only_the_callers_tables(db, actor):
    call = actor(family(db))
    pause_at("swapping", db, call)
    assert db.value("SELECT pg_terminate_backend(%s, 60000)", call.pid)
    left = leftovers(db)
    db.execute("SET ROLE pg_monitor", CLEAR)
    assert leftovers(db) == left != []
    db.execute(CLEAR)
    assert (leftovers(db), problems(db), width_of(db)) == ([], [], "integer")


def test_what_is_left_goes_with_its_table(db, actor):
    call = actor(family(db))
    pause_at("swapping", db, call)
    assert db.value("SELECT pg_terminate_backend(%s, 60000)", call.pid)
    db.execute("DROP TABLE children, parents")
    assert leftovers(db) == []


def test_a_statement_timeout_is_named(db, actor):
    call = actor(family(db))
    call.session.execute("SET statement_timeout = '4s'")
    call.start_until("copying", CALL)
    with pytest.raises(errors.QueryCanceled) as info:
        call.query.result(60)
    assert "statement_timeout" in info.value.diag.message_hint and leftovers(db) == []


def test_temp_file_limit_is_an_error_like_any_other(db):
    with pytest.raises(errors.ConfigurationLimitExceeded):
        family(db).execute("SET temp_file_limit = 1", CALL)
    assert (width_of(db), leftovers(db)) == ("integer", [])


@pytest.mark.parametrize(
    "change",
    [
        "TRUNCATE children",
        "VACUUM FULL children",
        "REINDEX TABLE children",
        "CREATE INDEX ON children (parent) WHERE id > 9",
        "ALTER TABLE children ADD size integer DEFAULT 1",
        "ALTER TABLE children DROP note",
        "ALTER TABLE children ADD CHECK (id << 31 <= 0)",
        'ALTER TABLE children ALTER note TYPE text COLLATE "POSIX"',
        "ALTER TABLE children OWNER TO pg_monitor",
        "ALTER TABLE children SET (toast.autovacuum_enabled = off)",
        """ALTER TABLE children DISABLE TRIGGER ALL; DELETE FROM children WHERE id = 99;
           DO $$BEGIN EXECUTE (SELECT 'ALTER TABLE children ENABLE ALWAYS TRIGGER ' || tgname
               FROM pg_trigger WHERE tgrelid = 'children'::regclass AND tgname ~ '^snow'); END$$""",
        "CREATE TABLE heirs () INHERITS (children)",
        "CREATE TABLE toys (child integer REFERENCES children)",
    ],
)
def test_ddl_meanwhile_stops_it(db, actor, change):
    call = actor(family(db))
    pause_at("swapping", db, call)
    db.execute(change)
    rows = rows_of(db)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="changed while it was being"):
        call.finish()
    assert_whole(db, "swapping", rows)
    assert leftovers(db) == []


@pytest.mark.parametrize(
    "change",
    [
        "TRUNCATE toys",
        "ALTER TABLE toys DROP CONSTRAINT toys_child_fkey",
        "ALTER TABLE toys ALTER name SET STORAGE EXTENDED",  # which brings a TOAST table
        "DROP TABLE toys",
    ],
)
def test_so_does_ddl_on_a_table_without_indexes(db, actor, change):
    family(db).execute(
        """CREATE TABLE toys (child integer REFERENCES children, name text);
           ALTER TABLE toys ALTER name SET STORAGE PLAIN; INSERT INTO toys VALUES (99)""",
        "VACUUM FULL toys",
    )
    call = actor(db)
    call.start_until("catching up", CALL)
    db.execute(change)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="toys was changed") as info:
        call.finish()
    assert "clear away" not in info.value.diag.message_hint
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_clients_go_on_if_drop_owned_takes_a_log(db, actor):
    family(db).execute(f"CREATE ROLE {db.name}; ALTER TABLE children OWNER TO {db.name}")
    call = actor(db)
    call.start_until("swapping", CALL)
    db.execute(f"ALTER TABLE children OWNER TO postgres; DROP OWNED BY {db.name}", CHANGES)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="was changed"):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_ddl_that_touches_no_row_is_carried_along(db, actor):
    call = actor(family(db))
    pause_at("swapping", db, call)
    db.execute(
        """ALTER TABLE children ADD CHECK (id > 0) NOT VALID, ALTER note SET NOT NULL;
           ALTER TABLE children RENAME note TO remark; CREATE VIEW v AS TABLE children;
           CREATE TABLE toys (child bigint REFERENCES children); INSERT INTO toys VALUES (99)"""
    )
    rows = rows_of(db)
    call.finish()
    assert_whole(db, "analyzing", rows)
    assert db.value("SELECT count(remark) FROM v") == 500


@pytest.mark.parametrize("is_late", [False, True])
def test_a_check_that_only_narrow_values_pass_stops_it(db, actor, is_late):
    family(db).execute("ALTER TABLE parents ADD CHECK (id < 100 OR id << 31 <= 0)")
    call = actor(db)
    call.start_until("swapping" if is_late else "copying", CALL)
    db.execute("INSERT INTO parents VALUES (101)")
    with pytest.raises(errors.CheckViolation, match="parents_id_check"):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_no_check_is_made_that_alter_table_would_not_make(db):
    family(db).execute(
        """ALTER TABLE parents ADD CHECK (id < 0) NOT VALID,
               ADD CHECK (name <> current_setting('application_name'))""",
        "SET application_name = p1",
        CALL,
    )
    assert width_of(db) == "bigint"


def test_no_writer_waits_while_clearing_waits_for_a_vacuum(db, actor):
    call, vacuum, clearing = actor(family(db)), actor(db), actor(db)
    pause_at("swapping", db, call)
    assert db.value("SELECT pg_terminate_backend(%s, 60000)", call.pid)
    shadow = db.value("SELECT 'pg_toast.snowflake_shadow_' || 'parents'::regclass::oid")
    vacuum.session.execute(f"BEGIN; ANALYZE {shadow}")
    clearing.start(CLEAR)
    db.execute("SET lock_timeout = '2s'; INSERT INTO parents DEFAULT VALUES")
    vacuum.session.execute("COMMIT")
    clearing.finish()
    assert leftovers(db) == []


@pytest.mark.parametrize("damaged", ["'children'::regclass", "oid"], ids=["table", "copy"])
def test_it_stops_if_a_copy_differs_from_its_table(db, actor, damaged):
    call = actor(family(db))
    call.start_until("comparing", CALL)
    db.execute(
        "CREATE EXTENSION pg_surgery",
        f"""SELECT heap_force_kill({damaged}, '{{"(0,1)"}}') FROM pg_class
            WHERE relname = 'snowflake_shadow_' || 'children'::regclass::oid""",
    )
    with pytest.raises(errors.DataCorrupted, match="copy of table children differs"):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


@pytest.mark.parametrize(
    "place, name", [("(0,9)", "'other'"), ("(0,9)", "NULL"), ("(0,51)", "'other'")]
)
def test_it_stops_at_a_row_that_no_trigger_saw(db, actor, place, name):
    call = actor(family(db))
    call.start_until("comparing", CALL)
    db.execute("CREATE EXTENSION pg_surgery")
    if place == "(0,9)":
        db.execute("""SELECT heap_force_kill('parents', '{"(0,9)"}')""", "VACUUM parents")
    with db.connect() as session, session.transaction(force_rollback=True):
        session.execute("DELETE FROM children WHERE parent = 9")
        session.execute("DELETE FROM parents WHERE id = 9")
        assert session.value(f"INSERT INTO parents VALUES (9, {name}) RETURNING ctid") == place
        session.execute("SELECT heap_force_freeze('parents', ARRAY[%s::tid])", [place])
    with pytest.raises(errors.DataCorrupted, match="missing or different"):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_with_minimal_wal_a_crash_loses_nothing_that_was_written_after_the_swap(cluster):
    server = cluster.start({"wal_level": "minimal", "max_wal_senders": 0, "wal_skip_threshold": 0})
    server.execute(
        "CREATE EXTENSION amcheck",
        FAMILY,
        """CREATE TABLE wide (child bigint REFERENCES children); INSERT INTO wide VALUES (9);
           CREATE MATERIALIZED VIEW m AS SELECT id FROM parents;
           CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN
               INSERT INTO public.parents (name) VALUES ('late'); END$$;
           CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('REFRESH MATERIALIZED VIEW')
               EXECUTE FUNCTION note()""",
        CALL,
    )
    rows = rows_of(server)
    server.kill()
    server.start()
    assert_whole(server, "analyzing", rows)
    assert server.value("SELECT count(*) FROM parents WHERE name = 'late'") == 1
