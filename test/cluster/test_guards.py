"""Each test forces the interleaving that one guard of docs/design.md is there for."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from actors import use_pausing_library, wal_writer_stopped
from psycopg import errors
from support import MARK, NEW_ID, assert_stays_above, crash_and_turn_back, refusal

from harness.clock import HOUR, TEN_YEARS
from harness.process import wait_until

RESET = "SELECT snowflake_reset()"
IS_PRESENT = """SELECT snowflake_time(%s) < now() + '1 min' AND reserved_until < now() + '1 min'
                FROM snowflake_status"""
# As a restore would, from a server whose clock is an hour ahead.
RESTORE_MARK = f"SELECT setval('{MARK}', (extract(epoch FROM now())::bigint + {HOUR}) * {10**9})"


@pytest.fixture
def server(server):
    use_pausing_library(server)
    return server


def test_a_slow_writer_does_not_lower_the_mark(server, actor):
    server.execute(NEW_ID)
    slow, quick = actor(server), actor(server)
    server.clock.shift(10)
    slow.start_until("before write", NEW_ID)
    server.clock.shift(60)
    quick.start(NEW_ID)
    highest = max(slow.finish(), quick.finish())
    crash_and_turn_back(server)
    assert_stays_above(server, highest)


def test_a_reader_flushes_the_mark_that_it_relies_on(server, actor):
    server.execute(NEW_ID)
    server.clock.freeze_at(time.time() + 60)
    writer, reader = actor(server), actor(server)
    reader.session.execute("BEGIN")
    with wal_writer_stopped(server):
        writer.start_until("after write", NEW_ID)
        reader.start(NEW_ID)
        highest = reader.finish()
        crash_and_turn_back(server)
    assert_stays_above(server, highest)


def test_a_mark_that_a_reset_is_lowering_is_no_barrier(server, actor):
    server.clock.shift(TEN_YEARS)
    server.execute(NEW_ID)
    server.clock.shift(0)
    admin, client = actor(server), actor(server)
    admin.start_until("before write", RESET)
    client.start(NEW_ID)
    admin.finish()
    assert server.value(IS_PRESENT, client.finish())


def test_an_id_drawn_before_a_reset_is_dropped(server, actor):
    server.execute(NEW_ID)
    client = actor(server)
    server.clock.shift(TEN_YEARS)
    client.start_until("id drawn", NEW_ID)
    server.clock.shift(0)
    server.execute(RESET)
    assert server.value(IS_PRESENT, client.finish())


def test_a_reset_in_another_database_stops_a_writer(server, actor):
    server.execute("CREATE DATABASE other")
    other = server.other("other")
    other.execute("CREATE EXTENSION snowflake")
    client = actor(server)
    server.clock.shift(TEN_YEARS)
    client.start_until("before raise", NEW_ID)
    server.clock.shift(0)
    other.execute(RESET)
    assert server.value(IS_PRESENT, client.finish())


def test_an_id_drawn_before_a_restore_is_dropped(server, actor):
    client = actor(server)
    client.start_until("id drawn", NEW_ID)
    server.execute(RESTORE_MARK)
    with refusal():
        client.finish()


def test_a_writer_does_not_overwrite_a_restore(server, actor):
    server.execute(NEW_ID)
    client = actor(server)
    server.clock.shift(10)
    client.start_until("before write", NEW_ID)
    server.execute(RESTORE_MARK)
    with refusal():
        client.finish()


@pytest.mark.parametrize("point", ["before write", "page pinned"])
def test_a_writer_notices_that_the_marks_file_was_replaced(server, actor, point):
    server.execute(NEW_ID)
    client, file = actor(server), f"SELECT pg_relation_filepath('{MARK}')"
    old_file = server.value(file)
    server.clock.shift(60)
    client.start_until(point, NEW_ID)
    with ThreadPoolExecutor() as pool:
        # It commits, and then waits for the pin.
        change = pool.submit(server.execute, f"ALTER SEQUENCE {MARK} CACHE 2")
        wait_until(lambda: server.value(file) != old_file)
        highest = client.finish()
        change.result()
    crash_and_turn_back(server)
    assert_stays_above(server, highest)
    # A write to it after its drop would have made recovery bring it back.
    assert not server.value("SELECT (pg_stat_file(%s, true)).size", old_file)


def test_earlier_values_do_not_vouch_for_a_mark_that_was_set_by_hand(server):
    start = server.clock.freeze()
    server.execute(NEW_ID)
    server.clock.freeze_at(start + 0.3)
    server.execute(NEW_ID)
    value = server.value(f"SELECT last_value FROM {MARK}")
    server.execute(f"SELECT setval('{MARK}', 0)")
    with wal_writer_stopped(server), server.connect() as session:
        session.execute(f"BEGIN; SELECT setval('{MARK}', {value})")  # which nothing flushes
        highest = session.value(NEW_ID)
        crash_and_turn_back(server, session)
    assert_stays_above(server, highest)


def test_a_probe_finds_a_row_that_moves_under_it(server, actor):
    server.execute(
        "CREATE TABLE t (code text PRIMARY KEY, n integer UNIQUE)",
        "INSERT INTO t SELECT base62_encode(n), n FROM generate_series(0, 61) AS n",
    )
    client = actor(server)
    client.start_until("index entry read", "SELECT short_code_unused('t', 'code', 1)")
    server.execute("UPDATE t SET n = n + 100")
    with pytest.raises(errors.SequenceGeneratorLimitExceeded):
        client.finish()
