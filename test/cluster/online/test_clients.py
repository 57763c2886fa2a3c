"""What clients do and see meanwhile."""

import pytest
from psycopg import errors
from support import ISOLATION_LEVELS, move, problems, schema_of
from widening import CALL, CHANGES, CLEAR, assert_sound, family, leftovers, rows_of, width_of

from harness.process import wait_until

BETWEEN_STEPS = ["copying", "building the indexes of", "catching up", "comparing", "swapping"]


def walk(call, points, action):
    """Pauses the call at each point for the action, and leaves it at the last."""
    call.start_until(points[0], CALL)
    for paused_at, point in zip(points, points[1:]):
        action()
        call.go_on_until(point, paused_at)
    action()


@pytest.mark.parametrize("role", ["origin", "replica"])
def test_changes_at_every_step_arrive_though_vacuum_reuses_their_places(db, actor, role):
    family(db)
    call = actor(db)

    def work():
        db.execute(
            f"SET session_replication_role = {role}",
            CHANGES,
            "VACUUM (SKIP_LOCKED) children",
            CHANGES,
        )
        db.execute("BEGIN", CHANGES, "ROLLBACK")
        db.execute("UPDATE parents SET name = name || '.' WHERE id = 1")
        db.execute(
            "UPDATE parents SET name = (SELECT 'p' || max(id) + 50 FROM children) WHERE id = 1"
        )

    walk(call, [*BETWEEN_STEPS, "planned"], work)
    rows = rows_of(db)
    call.finish()
    assert (rows_of(db), width_of(db), leftovers(db)) == (rows, "bigint", [])
    assert_sound(db)


def test_rows_come_and_go_and_vacuum_cuts_their_pages_off(db, actor):
    call = actor(family(db))
    call.start_until("building the indexes of", CALL)
    size = "SELECT pg_relation_size('parents')"
    db.execute("INSERT INTO parents (name) SELECT 'q' || generate_series(1, 1000)")
    db.execute("DELETE FROM parents WHERE id > 50")
    call.go_on_until("catching up", "building the indexes of")
    wait_until(lambda: db.execute("VACUUM parents") or db.value(size) == 8192)
    rows = rows_of(db)
    call.finish()
    assert rows_of(db) == rows


def test_the_callers_isolation_level_loses_no_change(db, actor):
    call = actor(family(db))
    call.session.execute("SET default_transaction_isolation = 'repeatable read'")
    call.start_until("planned", CALL)
    db.execute(CHANGES)
    rows = rows_of(db)
    call.finish()
    assert rows_of(db) == rows


def test_vacuum_and_ddl_are_kept_out_before_clients_are(db, actor):
    family(db).execute("CREATE VIEW v AS TABLE children")
    call = actor(db)
    call.start_until("planned", CALL)
    shadow = db.value("SELECT 'pg_toast.snowflake_shadow_' || 'children'::regclass::oid")
    toast = "SELECT reltoastrelid::regclass::text FROM pg_class WHERE oid = %s::regclass"
    for statement in [
        f"VACUUM {db.value(toast, 'children')}",
        f"VACUUM {db.value(toast, shadow)}",
        f"SELECT pg_relation_size('{shadow}')",
        "ALTER VIEW v RENAME TO w",
    ]:
        with pytest.raises(errors.LockNotAvailable):
            db.execute("SET lock_timeout = 20", statement)
            pytest.fail(statement)
    db.execute(CHANGES)
    call.finish()


def test_a_vacuum_of_the_whole_database_does_no_harm(db, actor):
    family(db)
    call = actor(db)
    walk(call, BETWEEN_STEPS, lambda: db.execute(CHANGES, "VACUUM (FREEZE, ANALYZE)", CHANGES))
    rows = rows_of(db)
    call.finish()
    with db.connect(options="-c enable_seqscan=off -c enable_bitmapscan=off") as session:
        assert session.value("SELECT count(id) FROM children") == len(rows["children"])
    assert rows_of(db) == rows
    assert_sound(db)


@pytest.mark.parametrize("level", ISOLATION_LEVELS)
def test_a_client_with_an_old_snapshot_sees_each_row_once(db, actor, level):
    family(db)
    call, client = actor(db), actor(db)
    call.start_until("planned", CALL)
    client.session.execute(CHANGES)
    client.session.execute(f"BEGIN ISOLATION LEVEL {level}; SELECT 1")
    rows = rows_of(db)["children"]
    call.go_on_until("locked", "planned")
    client.start("SELECT array_agg(c::text) FROM children c")
    assert client.waits_for() == ["relation"]
    call.finish()
    assert sorted(client.finish()) == rows
    client.session.execute("UPDATE children SET note = 'mine' WHERE id = 9; COMMIT")
    assert db.column("SELECT note FROM children WHERE id = 9") == ["mine"]


def test_an_open_transaction_is_waited_for_and_holds_no_one_else_up(db, actor):
    family(db).execute("CREATE TABLE other (); CREATE VIEW v AS SELECT id FROM parents, other")
    call = actor(db)
    call.start_until("swapping", CALL)
    with db.connect() as slow:
        slow.execute(f"BEGIN; {CHANGES}; PREPARE TRANSACTION '{db.name}'")
        call.director.execute("SELECT pg_advisory_unlock_all()")
        wait_until(lambda: call.waits_now() == ["transactionid"])
        db.execute("SET lock_timeout = 1; INSERT INTO parents DEFAULT VALUES; LOCK other")
        slow.execute(f"COMMIT PREPARED '{db.name}'")
    call.finish()
    assert db.rows("SELECT count(*), count(*) FILTER (WHERE note ~ '[+]$') FROM children") == [
        (500, 72)
    ]


@pytest.mark.parametrize("statement", [CALL, CLEAR])
def test_nor_does_one_hold_writers_up_at_the_start_or_in_clearing(db, actor, statement):
    call, killed = actor(family(db)), actor(db)
    if statement == CLEAR:
        killed.start_until("copying", CALL)
        assert db.value("SELECT pg_terminate_backend(%s, 60000)", killed.pid)
    with db.connect() as slow:
        slow.execute("BEGIN; INSERT INTO parents DEFAULT VALUES")
        call.start(statement)
        db.execute("SET lock_timeout = '5s'; INSERT INTO parents DEFAULT VALUES")
        slow.execute("COMMIT")
    call.finish()
    assert leftovers(db) == []


def test_it_lets_go_if_a_view_reads_a_table_that_a_client_has_locked(db, actor):
    family(db).execute(
        "CREATE TABLE stage (); CREATE MATERIALIZED VIEW m AS SELECT id FROM parents, stage"
    )
    call = actor(db)
    call.start_until("planned", CALL)
    with db.connect() as client:
        client.execute("SET lock_timeout = '5s'; BEGIN; TRUNCATE stage")
        call.go_on_until("locked", "planned")
        call.go_on_until("swapping", "locked")
        client.execute("INSERT INTO parents DEFAULT VALUES; COMMIT")
    rows = rows_of(db)
    call.finish()
    assert (rows_of(db), width_of(db), leftovers(db)) == (rows, "bigint", [])
    assert_sound(db)


def test_lock_timeout_bounds_the_tries_and_a_reader_keeps_nothing_from_being_cleared(db):
    family(db)
    with db.connect() as reader, pytest.raises(errors.LockNotAvailable, match="lock children"):
        reader.execute("BEGIN; TABLE children")
        try:
            db.execute("SET lock_timeout = 700", CALL)
        finally:
            assert leftovers(db) == []


def test_a_long_log_is_not_applied_while_clients_wait(db, actor):
    family(db)
    call, heard = actor(db), []
    call.session.add_notice_handler(lambda notice: heard.append(notice.message_primary))
    call.start_until("planned", CALL)
    db.execute("INSERT INTO parents (name) SELECT 'q' || generate_series(1, 3000)")
    call.finish()
    assert "step 4 of 7: caught up with 3000 changed rows" in heard
    assert db.value("SELECT count(*) FROM parents") == 3050


@pytest.mark.slow
def test_it_gives_up_if_clients_outrun_it_ten_times(db, actor):
    family(db).execute("CREATE TABLE toys (size integer)")
    call = actor(db)
    call.start_until("planned", "CALL snowflake_widen_online('{}', '{toys.size}')")
    for tries in range(10):
        if tries:
            call.go_on_until("swapping", "planned")
            call.go_on_until("planned", "swapping")
        db.execute(f"INSERT INTO toys SELECT generate_series(0, {2000 << tries})")
    with pytest.raises(errors.ObjectInUse, match="faster than they can be copied"):
        call.finish()
    assert leftovers(db) == []


def test_access_that_is_revoked_meanwhile_stays_revoked(db, actor):
    family(db).execute("CREATE VIEW v AS TABLE children; GRANT SELECT ON v, children TO pg_monitor")
    call = actor(db)
    call.start_until("planned", CALL)
    db.execute("REVOKE ALL ON v, children FROM pg_monitor")
    call.finish()
    may = "SELECT has_table_privilege('pg_monitor', %s, 'SELECT')"
    assert [db.value(may, name) for name in ["v", "children"]] == [False, False]


def test_a_dump_meanwhile_has_nothing_of_ours_and_restores(cluster, actor):
    server, other = cluster.start(), cluster.initdb()
    other.start()
    schema = schema_of(family(server))
    call = actor(server)
    call.start_until("swapping", CALL)
    assert schema_of(server) == schema
    move(cluster, "custom", server, other)
    assert rows_of(other) == rows_of(server)


def test_another_call_leaves_a_running_one_alone(db, actor):
    family(db).execute("CREATE TABLE other (id serial PRIMARY KEY)")
    call = actor(db)
    call.start_until("swapping", CALL)
    assert problems(db) == []
    db.execute(CLEAR, "CALL snowflake_widen_online('{other}')")
    with pytest.raises(errors.ObjectInUse, match="another call is widening table parents"):
        db.execute(CALL)
    call.finish()
    assert width_of(db) == "bigint"
    assert db.rows("SELECT FROM pg_locks WHERE (locktype, pid) = ('object', %s)", call.pid) == []


@pytest.mark.parametrize("widened", ["publisher", "subscriber"])
def test_logical_replication_of_all_tables_goes_on(cluster, actor, widened):
    settings = {"wal_level": "logical", "wal_retrieve_retry_interval": "100ms"}
    sides = {name: family(cluster.start(settings)) for name in ["publisher", "subscriber"]}
    publisher, subscriber = sides.values()
    publisher.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    publisher.execute("SELECT pg_create_logical_replication_slot('raw', 'test_decoding')")
    subscriber.execute(
        f"""CREATE SUBSCRIPTION s CONNECTION '{publisher.dsn}' PUBLICATION everything
            WITH (copy_data = false)"""
    )

    def work():
        publisher.execute(CHANGES)
        wait_until(lambda: rows_of(subscriber) == rows_of(publisher))
        subscriber.execute("ALTER SUBSCRIPTION s REFRESH PUBLICATION")

    call = actor(sides[widened])
    walk(call, BETWEEN_STEPS, work)
    call.finish()
    work()
    assert width_of(sides[widened]) == "bigint"
    decoded = publisher.column("SELECT data FROM pg_logical_slot_get_changes('raw', NULL, NULL)")
    assert {line.split()[1] for line in decoded if line.startswith("table")} == {"public.children:"}
