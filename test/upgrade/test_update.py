"""What a release stored comes through the update, in place and after pg_upgrade."""

import pytest
from histories import OTHER, PLACE, History, histories, update
from psycopg import errors
from releases import VERSIONS, Installation
from support import (
    database_in,
    late_server,
    members_of,
    move,
    older_bindir,
    owned_database,
    problems,
    upgraded_copy,
    warnings_of,
)
from workload import Workload

from harness.clock import HOUR, TEN_YEARS
from harness.manual import snippet

MEMBERS = """SELECT pg_describe_object(classid, objid, 0) FROM pg_depend, pg_extension e
             WHERE refobjid = e.oid AND extname = 'snowflake' AND deptype = 'e' ORDER BY 1"""


@histories()
def test_an_updated_database_equals_a_new_one(files, server, history):
    old = history.create(server)
    files.use_current()
    update(old)
    server.execute("CREATE DATABASE new OWNER keeper")
    new = old.other("new")
    new.execute(
        f"CREATE SCHEMA IF NOT EXISTS {history.schema}",
        f"CREATE EXTENSION snowflake SCHEMA {history.schema}",
    )
    assert members_of(old.other(user="postgres")) == members_of(new.other(user="postgres"))
    assert old.rows(MEMBERS) == new.rows(MEMBERS)


@histories(lambda version, history: history == History(version))
def test_grants_on_all_functions_keep_no_old_one_alive(files, cluster, server, history):
    grant = "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO pg_monitor"
    old = history.create(server).other(user="postgres")
    old.execute(grant)
    files.use_current()
    update(old).execute(grant)
    server.execute("CREATE DATABASE new")
    new = old.other("new")
    move(cluster, "custom", old, new)
    assert old.rows(MEMBERS) == new.rows(MEMBERS)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_a_view_that_stops_the_update_is_named(files, server):
    server.execute("CREATE VIEW todo AS SELECT * FROM snowflake_convert_leftovers('{}')")
    files.use_current()
    with pytest.raises(errors.DependentObjectsStillExist) as info:
        server.execute(snippet("update"))
    assert "todo depends on function public.snowflake_convert_leftovers(" in str(info.value)
    assert "CASCADE" not in info.value.diag.message_hint
    server.execute("DROP VIEW todo", snippet("update"))


@pytest.mark.parametrize("updated", [False, True])
@histories()
def test_the_data_is_whole_before_the_update_and_after(files, server, history, updated):
    old = history.create(server)
    workload = Workload(old)
    files.use_current()
    if updated:
        update(old)
        assert old.value(PLACE) == "snowflake_internal"
        assert problems(old) == []
    server.stop()
    server.clock.shift(-HOUR)
    server.start()
    workload.assert_whole(server, old)


@pytest.mark.parametrize("order", ["update first", "pg_upgrade first"])
@histories(lambda version, history: version == history.began_at)
def test_the_data_comes_through_pg_upgrade(files, cluster, history, order):
    older = Installation(files.version, older_bindir())
    if older.share != files.share:
        older.use_release_scripts(cluster.directory)
    server = cluster.start(bindir=older_bindir())
    source = history.create(server)
    workload = Workload(source)
    if older.share != files.share:
        older.use_current_scripts(cluster.directory)
    files.use_current()

    if order == "update first":
        update(source)
    new = upgraded_copy(cluster, server)
    target = history.on_path(new.other("app", "keeper"))
    update(target.other(user="postgres"))  # pg_upgrade has made that role the extension's owner
    assert target.value(PLACE) == "snowflake_internal"
    workload.assert_whole(new, target)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_installing_over_a_release_leaves_none_of_its_scripts(files, server):
    files.use_current()
    for version in VERSIONS:
        with pytest.raises(errors.InvalidParameterValue, match="no installation script"):
            server.execute(
                f"DROP EXTENSION snowflake; CREATE EXTENSION snowflake VERSION '{version}'"
            )
    targets = "SELECT DISTINCT target FROM pg_extension_update_paths('snowflake') WHERE path <> ''"
    assert server.column(targets) == server.column(
        "SELECT default_version FROM pg_available_extensions WHERE name = 'snowflake'"
    )


@histories(lambda _, history: history == History("0.1.0"))
def test_the_update_takes_back_grants_on_tables_in_the_users_schema(
    files, cluster, server, history
):
    old = history.create(server)
    workload, admin = Workload(old), old.other(user="postgres")
    kinds = [f"ALL ON ALL {kind} IN SCHEMA public" for kind in ["TABLES", "SEQUENCES"]]
    admin.execute(
        "CREATE ROLE app; CREATE ROLE friend",
        *(f"GRANT {kind} TO app WITH GRANT OPTION" for kind in kinds),
        "GRANT SELECT ON idempotency_keys TO PUBLIC",
        "SET ROLE app; GRANT SELECT (secret) ON short_code_keys TO friend",
    )
    files.use_current()
    assert warnings_of(old, snippet("update")) == [
        "the extension's tables are no longer granted to PUBLIC, app, friend"
    ]
    assert problems(old) == []
    for role in ["app", "friend"]:
        with pytest.raises(errors.InsufficientPrivilege):
            admin.execute(f"SET ROLE {role}", "SELECT secret FROM short_code_keys")

    admin.execute(*(f"REVOKE {kind} FROM app" for kind in kinds), "DROP ROLE app, friend")
    later = late_server(cluster)
    target = owned_database(later)
    move(cluster, "custom", admin, target.other(user="postgres"))
    workload.assert_whole(later, target)


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_the_update_leaves_no_id_for_others_to_read(files, server):
    server.execute(
        "CREATE SEQUENCE s; SELECT snowflake_convert_sequence('s'), snowflake_nextval('s')"
    )
    latest = "SELECT last_value FROM snowflake_internal.snowflake_lastval"
    assert server.value(latest) > 2**53
    files.use_current()
    assert update(server).value(latest) == 1


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_the_update_keeps_deliberate_grants_and_dumps_keep_them_too(files, cluster, server):
    server.execute(
        "CREATE ROLE replicator",
        "GRANT SELECT ON snowflake_internal.short_code_keys TO replicator",
        "REVOKE ALL ON snowflake_activity FROM PUBLIC",
        "REVOKE ALL ON ALL FUNCTIONS IN SCHEMA public FROM PUBLIC",
        "GRANT ALL ON FUNCTION short_code_create_key, snowflake_check TO pg_database_owner",
        "GRANT ALL ON FUNCTION snowflake_convert TO pg_monitor WITH GRANT OPTION",
        "SET ROLE pg_monitor; GRANT ALL ON FUNCTION snowflake_convert TO replicator",
    )
    files.use_current()
    assert warnings_of(server, snippet("update")) == []
    server.execute("CREATE DATABASE copy")
    move(cluster, "custom", server, server.other("copy"))
    rights = """SELECT
        has_table_privilege('replicator', 'snowflake_internal.short_code_keys', 'SELECT'),
        has_table_privilege('replicator', 'snowflake_activity', 'SELECT'),
        has_function_privilege('replicator', 'uuid7()', 'EXECUTE'),
        has_function_privilege('replicator', 'snowflake_convert_many'::regproc, 'EXECUTE'),
        has_function_privilege('replicator', 'snowflake_convert'::regproc, 'EXECUTE'),
        has_function_privilege(
            'pg_monitor', 'snowflake_convert'::regproc, 'EXECUTE WITH GRANT OPTION')"""
    for database in [server, server.other("copy")]:
        assert database.rows(rights) == [(True, False, False, False, True, True)]
    server.execute("CREATE ROLE keeper LOGIN", "ALTER DATABASE postgres OWNER TO keeper")
    server.other(user="keeper").execute("SELECT short_code_create_key('k')")


@histories(lambda version, history: version == "0.1.0" and history.schema != OTHER)
def test_default_privileges_that_withhold_functions_break_no_old_one(files, server, history):
    keeper = history.create(server)
    keeper.other(user="postgres").execute(
        "ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC"
    )
    files.use_current()
    update(keeper).execute(
        "CREATE TABLE t (id serial PRIMARY KEY); CREATE VIEW v AS TABLE t",
        "SELECT snowflake_convert('t', uses_returning => true)",
    )
    assert keeper.value("INSERT INTO v DEFAULT VALUES RETURNING snowflake_machine(id)") == 7


@pytest.mark.parametrize("version", ["0.2.0"])
@pytest.mark.parametrize("isolation", ["READ COMMITTED", "REPEATABLE READ"])
def test_the_update_leaves_the_owner_no_function_of_ours(files, server, isolation):
    keeper = History(files.version).create(server)
    files.use_current()
    planted = "FUNCTION snowflake_widen(tables regclass[], also text[])"
    with keeper.connect() as session:
        session.execute(f"BEGIN ISOLATION LEVEL {isolation}; SELECT 1")
        keeper.execute(
            f"CREATE {planted} RETURNS void LANGUAGE sql AS ''",
            f"ALTER EXTENSION snowflake ADD {planted}",
        )
        with pytest.raises(errors.InsufficientPrivilege, match="owns public.snowflake_widen"):
            session.execute("ALTER EXTENSION snowflake UPDATE")
    keeper.other(user="postgres").execute(f"ALTER {planted} OWNER TO CURRENT_USER")
    update(keeper)


@pytest.mark.parametrize("version", ["0.1.0"])
def test_the_update_neither_adopts_nor_drops_what_the_owner_added(files, server):
    keeper = History(files.version).create(server)
    keeper.execute(
        """CREATE SCHEMA snowflake_internal; CREATE SEQUENCE snowflake_internal.snowflake_origin;
           CREATE TABLE mine (); CREATE FUNCTION _snowflake_mine() RETURNS integer RETURN 1;
           ALTER EXTENSION snowflake ADD SEQUENCE snowflake_internal.snowflake_origin;
           ALTER EXTENSION snowflake ADD TABLE mine;
           ALTER EXTENSION snowflake ADD FUNCTION _snowflake_mine"""
    )
    files.use_current()
    with pytest.raises(errors.DuplicateTable, match="snowflake_origin"):
        keeper.execute(snippet("update"))
    keeper.execute("ALTER EXTENSION snowflake DROP SEQUENCE snowflake_origin")
    keeper.execute("DROP SEQUENCE snowflake_origin")
    update(keeper)
    assert keeper.value("SELECT count(*) + public._snowflake_mine() FROM public.mine") == 1


@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_a_schema_that_was_renamed_is_mended_by_the_update(files, server):
    old = History(files.version, "ids").create(server)
    workload = Workload(old)
    files.use_current()
    old.execute(
        """ALTER SCHEMA snowflake_internal RENAME TO aside; ALTER SCHEMA ids RENAME TO renamed;
           ALTER EXTENSION snowflake UPDATE"""
    )
    new = History(files.version, "renamed").on_path(old)
    assert (new.value(PLACE), problems(new)) == ("snowflake_internal", [])
    server.stop()
    server.clock.shift(-HOUR)
    server.start()
    workload.assert_whole(server, new)


@pytest.mark.parametrize("version", ["0.1.0"])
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
    update(latin)
    assert latin.value(claim, key, request) == "replay"
    assert latin.value("SELECT idempotency_forget('s', %s)", key)

    target = owned_database(server)
    move(cluster, "custom", latin, target)
    assert target.other(user="postgres").value(encode, name) == code
    assert target.value("SELECT snowflake_register_machine(%s)", name) == 0


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_partitions_that_the_release_made_still_expire(files, server):
    maintain = "SELECT action FROM snowflake_maintain_partitions('t', ahead => 0, keep => '1 year')"
    server.execute(
        "CREATE TABLE t (id bigint DEFAULT snowflake_id()) PARTITION BY RANGE (id)",
        maintain,
        "INSERT INTO t DEFAULT VALUES",
    )
    files.use_current()
    update(server)
    server.clock.shift(TEN_YEARS)
    assert server.column(maintain) == ["created", "detached"]
