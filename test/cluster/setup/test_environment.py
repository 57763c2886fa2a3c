"""Unusual servers, schemas and roles."""

import re
from pathlib import Path

import pytest
from psycopg import errors
from support import FILL_TABLES, NEW_ID, TABLES, major_version, new_ids, owned_database, rises

from harness.process import PROJECT, run

SCHEMA = '"Id Tools"'
FILL_LOCK_TABLE = "SELECT pg_advisory_xact_lock(generate_series(1, 10000000))"

# Calls every function that looks anything up while it runs.
TOUR = f"""
CREATE TABLE public.orders (id serial PRIMARY KEY, parent integer REFERENCES public.orders,
    code pg_catalog.text UNIQUE DEFAULT {SCHEMA}.short_code_unused('public.orders', 'code'));
CREATE SEQUENCE public.counter;
SELECT {SCHEMA}.snowflake_convert('public.orders'), {SCHEMA}.short_code_create_key('k'),
    {SCHEMA}.short_code_grant_key('k', 'keeper'), {SCHEMA}.snowflake_register_machine('m'),
    {SCHEMA}.snowflake_retire_machine('m'), {SCHEMA}.counter_stripe('public.counter'),
    {SCHEMA}.counter_block('public.counter'), {SCHEMA}.idempotency_grant('keeper'),
    {SCHEMA}.idempotency_revoke('keeper'), {SCHEMA}.idempotency_purge() \\gset
CREATE TABLE public.events (id bigint PRIMARY KEY DEFAULT {SCHEMA}.snowflake_id())
    PARTITION BY RANGE (id);
SELECT FROM {SCHEMA}.snowflake_maintain_partitions('public.events', keep => '1 day'),
    {SCHEMA}.short_code_ensure_key('k') \\g /dev/null
SELECT (SELECT count(*) FROM {SCHEMA}.snowflake_convert_leftovers('{{public.orders}}')),
    (SELECT count(*) FROM {SCHEMA}.snowflake_convert_unsure('{{public.orders}}')),
    (SELECT count(*) FROM {SCHEMA}.snowflake_convert_candidates()),
    (SELECT count(*) FROM {SCHEMA}.snowflake_check()),
    {SCHEMA}.snowflake_convert_many('{{public.orders}}') \\g /dev/null
SELECT {SCHEMA}.idempotency_complete('s', 'k', token, '1')
FROM {SCHEMA}.idempotency_claim('s', 'k') \\gset
INSERT INTO public.orders DEFAULT VALUES;
SELECT {SCHEMA}.snowflake_machine(id), {SCHEMA}.snowflake_between(id, '2024-01-01', 'infinity'),
    {SCHEMA}.uuid7_between({SCHEMA}.uuid7(), '2024-01-01', 'infinity'),
    {SCHEMA}.short_code_decode({SCHEMA}.short_code_encode(5, 'k'), 'k'), status, name
FROM public.orders, {SCHEMA}.idempotency_status('s', 'k'), {SCHEMA}.snowflake_machines;
"""

# A twin that raises an error for each built-in operator and function over common types, and more
# under the extension's own names with other argument types.
LOOK_ALIKES = f"""
SELECT format('CREATE FUNCTION {SCHEMA}.%I(%s) RETURNS boolean LANGUAGE plpgsql
    AS $$BEGIN RAISE ''a look-alike was called''; END$$', name, arguments)
FROM (
    SELECT 'trap', format('%s, %s', a, b)
    FROM unnest(:'types'::text[]) a, unnest(:'types'::text[]) b
    UNION SELECT proname, oidvectortypes(proargtypes) FROM pg_proc WHERE proname IN
        ('nextval', 'clock_timestamp', 'octet_length', 'quote_ident', 'gen_random_uuid', 'sha256')
    UNION VALUES ('format', 'text, text, text, text'), ('unnest', 'text[]'),
        ('aclexplode', 'aclitem[]'), ('snowflake_floor', 'timestamptz, text'),
        ('uuid7_floor', 'text'), ('snowflake_describe', 'text')
) AS twins (name, arguments) \\gexec
SELECT format('CREATE OPERATOR {SCHEMA}.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = {SCHEMA}.trap)',
    operator, a, b)
FROM unnest('{{=, <>, <, <=, >, >=, +, -}}'::text[]) operator,
    unnest(:'types'::text[]) a, unnest(:'types'::text[]) b \\gexec
"""
TYPES = "{oid, regclass, regrole, name, text, int2, int4, int8, uuid, timestamptz, tid}"


@pytest.fixture
def keeper(cluster):
    """A database's owner who is no superuser."""
    return owned_database(cluster.start())


@pytest.mark.parametrize("search_path", ["''", f"{SCHEMA}, pg_catalog"])
def test_any_schema_and_search_path_even_among_look_alikes(keeper, search_path):
    keeper.psql(f"CREATE SCHEMA {SCHEMA};" + LOOK_ALIKES, types=TYPES)
    keeper.execute(f"CREATE EXTENSION snowflake SCHEMA {SCHEMA}")
    assert keeper.psql(f"SET search_path = {search_path};" + TOUR) == "7|t|t|5|done|m\n"


def test_a_table_that_takes_a_members_name_is_never_used(keeper):
    keeper.execute(
        "CREATE EXTENSION snowflake",
        *(f"CREATE TABLE {t} (LIKE snowflake_internal.{t} INCLUDING ALL)" for t in TABLES),
    )
    keeper.other(user="postgres").execute(FILL_TABLES)
    for table in TABLES:
        assert keeper.rows(f"TABLE public.{table}") == []
        assert len(keeper.rows(f"TABLE snowflake_internal.{table}")) == 1


def test_a_schema_of_our_name_that_someone_else_owns_is_not_trusted(keeper):
    admin = keeper.other(user="postgres")
    admin.execute("CREATE ROLE squatter LOGIN", "GRANT CREATE ON DATABASE app TO squatter")
    squatter = keeper.other(user="squatter")
    traps = f"CREATE SCHEMA {SCHEMA};" + LOOK_ALIKES
    squatter.psql(traps.replace(SCHEMA, "snowflake_internal"), types=TYPES)
    keeper.execute("CREATE EXTENSION snowflake", FILL_TABLES)
    with pytest.raises(errors.InsufficientPrivilege):
        squatter.execute("TABLE snowflake_internal.short_code_keys")


def test_the_extension_itself_can_go_into_snowflake_internal(keeper):
    keeper.execute(
        "CREATE SCHEMA snowflake_internal",
        "CREATE EXTENSION snowflake SCHEMA snowflake_internal",
        "SET search_path = snowflake_internal",
        FILL_TABLES,
    )
    assert (
        keeper.value("SELECT status FROM snowflake_internal.idempotency_status('s', 'k')") == "done"
    )


@pytest.mark.parametrize(
    "name",
    [
        "it's",
        'a"b',
        "a\\b",
        "a$$b",
        "a\nb",
        "a\rb",
        "a--b",
        "a/*b",
        "a*/b",
        "@extowner@",
        "@extschema:x@",
        "MODULE_PATHNAME",
    ],
)
def test_the_script_refuses_a_schema_name_that_it_could_misread(db, name):
    """Recent minor releases refuse first, so this also runs the script's opening alone."""
    header = (PROJECT / "sql/install/setup/header.sql").read_text().split("\\quit")[1]
    schema = '"' + name.replace('"', '""') + '"'
    db.execute(header)
    with pytest.raises(errors.InvalidSchemaName, match="cannot use the schema"):
        db.execute(f"CREATE SCHEMA {schema}", f"SET search_path = {schema}", header)
    with pytest.raises((errors.InvalidSchemaName, errors.InvalidTextRepresentation)):
        db.execute("DROP EXTENSION snowflake", f"CREATE EXTENSION snowflake SCHEMA {schema}")


def test_default_privileges_hand_out_no_secret(keeper):
    admin = keeper.other(user="postgres")
    admin.execute(
        "CREATE ROLE app",
        *(
            f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO app, PUBLIC"
            for kind in ["TABLES", "SEQUENCES", "FUNCTIONS"]
        ),
        "CREATE EXTENSION snowflake",
    )
    for statement in [
        "TABLE snowflake_internal.short_code_keys",
        "DELETE FROM snowflake_machines",
        "SELECT nextval('snowflake_internal.snowflake_mark')",
        "SELECT idempotency_grant('app')",
    ]:
        with pytest.raises(errors.InsufficientPrivilege):
            admin.execute("SET ROLE app", statement)


def test_default_privileges_that_withhold_functions_leave_the_internal_ones_open(keeper):
    keeper.other(user="postgres").execute(
        "ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC",
        f"CREATE SCHEMA {SCHEMA} AUTHORIZATION keeper; CREATE EXTENSION snowflake SCHEMA {SCHEMA}",
        f"GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA {SCHEMA} TO keeper",
    )
    assert keeper.psql(TOUR) == "7|t|t|5|done|m\n"


def test_default_privileges_tie_no_role_to_the_internal_functions(db):
    db.execute(
        "DROP EXTENSION snowflake; ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO pg_monitor",
        "CREATE EXTENSION snowflake",
    )
    assert (
        db.column(
            """SELECT DISTINCT grantee FROM pg_proc, aclexplode(proacl)
           WHERE pronamespace = 'snowflake_internal'::regnamespace AND grantee <> proowner"""
        )
        == [0]
    )


def test_a_role_with_no_grants_makes_ids_but_cannot_pick_the_machine_id(cluster):
    server = cluster.start()
    server.execute("CREATE ROLE guest LOGIN")
    guest = server.other(user="guest")
    tour = """SELECT snowflake_machine(snowflake_id()), machine_id FROM snowflake_status,
              uuid7(), snowflake_code(), short_code_random(), snowflake_layouts LIMIT 1"""
    assert guest.rows(tour) == [(7, 7)]

    # Until the library is loaded, the server takes any value for a setting that it doesn't know.
    with guest.connect() as session:
        session.execute("SET snowflake.machine_id = 9")
        assert session.rows(tour) == [(7, 7)]
    with guest.connect(options="-c snowflake.machine_id=9") as session:
        assert session.rows(tour) == [(7, 7)]


def call_in_parallel(session, expression):
    """Hidden in PL/pgSQL, the call loads the library only once the parallel plan is running."""
    session.execute(
        f"""CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 100000);
            SET check_function_bodies = off;
            CREATE FUNCTION hidden() RETURNS text LANGUAGE plpgsql PARALLEL SAFE
                AS 'BEGIN RETURN {expression}; END';
            SET parallel_setup_cost = 0"""
    )
    session.execute("SELECT max(hidden()) FROM t")


def test_a_parallel_plan_refuses_to_make_ids(db):
    with db.connect() as session, pytest.raises(errors.InvalidTransactionState, match="parallel"):
        call_in_parallel(session, "snowflake_id()")


def test_settings_survive_loading_the_library_in_a_parallel_plan(db):
    warnings = []
    with db.connect() as session:
        session.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
        call_in_parallel(session, "uuid7()")
        assert warnings == []
        assert session.value("SELECT snowflake_machine(snowflake_id())") == 7


@pytest.mark.parametrize("preload", ["", "snowflake"])
def test_150_backends_get_slots_where_2000_are_allowed(cluster, preload):
    server = cluster.start({"max_connections": 2000, "shared_preload_libraries": preload})
    sessions = [server.connect() for _ in range(150)]
    assert rises([session.value(NEW_ID) for session in sessions])
    assert server.value("SELECT count(*) FROM snowflake_activity") == 150
    for session in sessions:
        session.close()


@pytest.mark.parametrize("first", ["base62_encode(1)", "snowflake_convert_candidates()"])
def test_any_first_call_keeps_ids_safe_from_an_overflowing_lock_table(cluster, first):
    server = cluster.start({"max_connections": 500})
    server.stop()
    server.start()
    with pytest.raises(errors.OutOfMemory):
        server.execute(f"SELECT {first}", FILL_LOCK_TABLE)
    assert rises(new_ids(server))


@pytest.mark.parametrize("preload", ["", "snowflake"])
def test_after_the_lock_table_overflows_ids_work_or_hint_at_preloading(cluster, preload):
    server = cluster.start({"max_connections": 500, "shared_preload_libraries": preload})
    server.stop()
    server.start()
    with pytest.raises(errors.OutOfMemory):
        server.execute(FILL_LOCK_TABLE)
    # From 19 on, the lock table no longer grows into the spare memory.
    if preload or major_version(server) >= 19:
        assert rises(new_ids(server))
        return
    for _ in range(2):
        with pytest.raises(errors.OutOfMemory) as info:
            server.value(NEW_ID)
        assert "shared_preload_libraries" in info.value.diag.message_hint
    assert server.value("SELECT snowflake_machine(440406016)") == 1


def test_the_library_needs_no_cpp_runtime_from_the_server(cluster):
    """Only a server that was built with ICU has one."""
    folder = Path(run(cluster.bindir / "pg_config", "--pkglibdir").strip())
    missing = re.findall(r"undefined symbol: (\w+)", run("ldd", "-r", folder / "snowflake.so"))
    assert "errfinish" in missing
    assert [name for name in missing if name.startswith(("_Z", "__cxa", "__gxx"))] == []
