"""What other roles can learn from a portable database, also after a restore."""

import pytest
from managed import as_guest, as_superuser, blank_database, portable_database
from psycopg import errors
from support import NEW_ID, dump, move, restore

from harness.portable import portable_sql

FILL = f"SELECT short_code_create_key('k'), idempotency_claim('s', 'k'); {NEW_ID}"
ENCODE = "SELECT public_id_encode(1, 'usr', 'k')"
FORBIDDEN = [
    "TABLE snowflake_portable.short_code_keys",
    "TABLE snowflake_portable.idempotency_keys",
    "TRUNCATE snowflake_portable.short_code_keys",
    "DELETE FROM snowflake_portable.origin",
    "SELECT last_value FROM snowflake_portable.position_default",
    "SELECT pg_sequence_last_value('snowflake_portable.position_default') / 0",
    "SELECT snowflake_portable.look_at_claim('s', 'k')",
    "CREATE FUNCTION snowflake_portable.mine() RETURNS integer RETURN 1",
]


def assert_closed_to(guest):
    for statement in FORBIDDEN:
        try:
            # From PostgreSQL 18 on, a sequence that one may not read has no last value.
            assert guest.rows(statement) == [(None,)] and "pg_sequence" in statement
        except errors.InsufficientPrivilege:
            pass


def test_another_role_learns_no_id_and_gets_no_internal_value_from_lastval(shared_server):
    portable = portable_database(shared_server)
    guest = as_guest(portable)
    portable.execute(
        FILL,
        "CREATE TABLE t (id serial, ref bigint DEFAULT snowflake_id())",
        f"GRANT ALL ON t, t_id_seq TO {guest.user}",
    )
    assert_closed_to(guest)
    with guest.connect() as session:
        session.execute("INSERT INTO t DEFAULT VALUES")
        assert session.value("SELECT currval('t_id_seq')") == 1
        with pytest.raises(errors.InsufficientPrivilege):
            session.value("SELECT lastval()")


@pytest.mark.parametrize(
    "restorer, form, options",
    [
        ("owner", "plain", []),
        ("owner", "directory", []),
        ("owner", "custom", ["-1", "--no-privileges"]),
        ("owner", "custom", ["--schema-only"]),
        ("postgres", "custom", []),
    ],
)
def test_default_privileges_open_nothing_in_a_restore(cluster, server, restorer, form, options):
    source = portable_database(server)
    source.execute(FILL)
    server.execute(f"CREATE DATABASE target OWNER {source.user}")
    target = source.other("target")
    guest, app = as_guest(target), as_guest(target)
    source.execute(f"SELECT idempotency_grant('{app.user}')")
    restoring = as_superuser(target) if restorer == "postgres" else target
    for kind in ["TABLES", "SEQUENCES", "FUNCTIONS", "SCHEMAS"]:
        restoring.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO {guest.user}, PUBLIC")
    file = dump(cluster, form, source, *{"--schema-only"} & set(options))
    restore(cluster, file, restoring, *options)

    if "--schema-only" in options:
        target.execute("SELECT short_code_create_key('k')")
    assert_closed_to(guest)
    target.execute("SELECT snowflake_set_machine_id(8)", portable_sql())
    assert_closed_to(guest)
    assert guest.value("SELECT snowflake_machine(snowflake_id())") == 8
    if "--no-privileges" not in options:
        assert app.value("SELECT status FROM idempotency_claim('s', 'other')") == "new"


def test_default_privileges_open_nothing_that_a_later_run_of_the_file_makes(shared_server):
    portable = portable_database(shared_server)
    guest = as_guest(portable)
    portable.execute(
        f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {guest.user}",
        "DROP TABLE snowflake_portable.idempotency_keys CASCADE",
        portable_sql(),
    )
    assert_closed_to(guest)


def test_keys_work_where_the_clusters_identifier_is_withheld(shared_server):
    portable = blank_database(shared_server)
    as_superuser(portable).execute("REVOKE ALL ON FUNCTION pg_control_system FROM PUBLIC")
    portable.execute(portable_sql(), "SELECT short_code_create_key('k')")
    assert portable.value(ENCODE).startswith("usr_")


def test_refreshing_every_view_takes_no_deliberate_grant_back(shared_server):
    portable = portable_database(shared_server)
    backup = as_guest(portable)
    portable.execute(
        f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {backup.user}",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA snowflake_portable TO {backup.user}",
        "REFRESH MATERIALIZED VIEW snowflake_portable.after_restore",
        portable_sql(),
    )
    assert backup.rows("TABLE snowflake_portable.short_code_keys") == []


@pytest.mark.parametrize("where", ["the same cluster", "another, after a call"])
def test_a_new_role_with_the_old_name_does_not_get_the_key(cluster, server, where):
    source = portable_database(server)
    server.execute("CREATE USER web")
    source.execute("SELECT short_code_create_key('k', used_by => 'web')")
    server.execute("ALTER ROLE web RENAME TO api; CREATE USER web")
    assert source.other(user="api").value(ENCODE)
    if where != "the same cluster":
        source.execute("SELECT short_code_create_key('another')")
        server = cluster.initdb(fresh=True)
        server.start()
        server.execute("CREATE USER api; CREATE USER web")
    target = blank_database(server)
    move(cluster, "custom", source, target, "--no-owner")
    with pytest.raises(errors.InsufficientPrivilege):
        target.other(user="web").value(ENCODE)
    if where != "the same cluster":
        assert target.other(user="api").value(ENCODE) == source.value(ENCODE)
