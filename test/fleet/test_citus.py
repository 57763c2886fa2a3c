"""docs/citus.md, on a coordinator and its workers."""

import re

import pytest
from citus_cluster import Citus
from load import Load
from psycopg import errors

from harness.manual import snippet
from harness.process import wait_until

COORDINATOR, WORKER_1, WORKER_2, WORKER_3 = 0, 101, 102, 103
TENANTS = """
CREATE TABLE tenants (tenant integer PRIMARY KEY);
SELECT create_distributed_table('tenants', 'tenant', colocate_with => 'events');
INSERT INTO tenants SELECT generate_series(1, 100);
"""
RECENT = "SELECT * FROM orders WHERE snowflake_time(id) > now() - interval '1 hour'"
FROM_TENANTS = "INSERT INTO events SELECT tenant FROM tenants"


def with_tables(citus):
    citus.coordinator.psql(snippet("citus-tables") + TENANTS)
    return citus


@pytest.fixture
def citus(cluster):
    return with_tables(Citus(cluster, snippet("citus-map")))


def findings(citus):
    """The result of each node that the page's check lists, by its socket directory."""
    return {name: result for name, _, result in citus.coordinator.rows(snippet("citus-check"))}


def repeats_from_workers(node):
    node.execute("TRUNCATE events", FROM_TENANTS)
    ids = node.column("SELECT id FROM events")
    assert len(ids) == 100
    return len(ids) - len(set(ids))


# Ids


@pytest.mark.parametrize("table, column", [("orders", "item"), ("events", "tenant")])
def test_ids_come_from_the_node_that_the_manual_names(citus, table, column):
    def makers(node, script):
        node.psql(script)
        machines = node.column(f"SELECT DISTINCT snowflake_machine(id) FROM {table} ORDER BY 1")
        citus.coordinator.execute(f"TRUNCATE {table}")
        return machines

    insert = f"INSERT INTO {table} ({column})"
    local = "CREATE TEMP TABLE here AS SELECT generate_series(1, 50);"
    for node, own in [(citus.coordinator, COORDINATOR), (citus.workers[0], WORKER_1)]:
        assert makers(node, f"{insert} VALUES (1)") == [own]
        assert makers(node, f"{insert} VALUES (1), (2), (3), (4), (5), (6)") == [own]
        assert makers(node, f"COPY {table} ({column}) FROM STDIN;\n1\n2\n3\n4\n5\n6\n") == [own]
        assert makers(node, f"{insert} SELECT generate_series(1, 50)") == [own]
        assert makers(node, f"{local} {insert} TABLE here") == [own]
        assert makers(node, f"{insert} SELECT tenant FROM tenants") == [WORKER_1, WORKER_2]
        assert makers(node, f"{insert} SELECT tenant + 1 FROM tenants") == [WORKER_1, WORKER_2]


def test_no_id_repeats_through_a_rebalance_under_load(citus):
    coordinator, worker = citus.coordinator, citus.workers[0]
    coordinator.psql(snippet("citus-no-repartition"))
    clients = [
        (coordinator.dsn, "INSERT INTO orders (item) VALUES ('tea'), ('milk') RETURNING id"),
        (coordinator.dsn, f"{FROM_TENANTS} RETURNING id"),
        (worker.dsn, "INSERT INTO events VALUES (1), (2), (3) RETURNING id"),
    ]
    with Load(clients) as load:
        load.wait_for_more()
        citus.add_worker()
        coordinator.psql(snippet("citus-rebalance"))
        from_newcomer = "SELECT count(*) FROM events WHERE snowflake_machine(id) = %s"
        wait_until(lambda: coordinator.value(from_newcomer, WORKER_3) > 1000)

    print(f"{len(load.ids)} ids")
    assert load.errors == []
    assert len(set(load.ids)) == len(load.ids)
    stored = coordinator.column("SELECT id FROM orders UNION ALL SELECT id FROM events")
    assert sorted(stored) == sorted(load.ids)
    assert {id >> 12 & 1023 for id in stored} == {COORDINATOR, WORKER_1, WORKER_2, WORKER_3}
    holders = "SELECT count(DISTINCT nodename) FROM citus_shards GROUP BY table_name"
    assert coordinator.column(holders) == [3, 3, 3]
    assert findings(citus) == {}


@pytest.mark.parametrize("query", [snippet("citus-range"), RECENT], ids=["range", "filter"])
def test_a_time_range_uses_the_workers_indexes(citus, query):
    with citus.coordinator.connect() as session:
        session.execute(
            """INSERT INTO orders
               SELECT snowflake_compose(now() - n * interval '1 hour' + '30 min', 1023, 0), n
               FROM generate_series(1, 20000) AS n;
               INSERT INTO events SELECT 1, id FROM orders"""
        )
        session.execute("ANALYZE orders, events")
        session.execute("SET citus.explain_all_tasks = on")
        assert [item for _, item in session.rows(query)] == ["1"]

        of_a_tenant = query.replace("orders WHERE", "events WHERE tenant = 1 AND")
        for statement, shards in [(query, 6), (of_a_tenant, 1)]:
            plan = "\n".join(session.column(f"EXPLAIN {statement}"))
            assert f"Task Count: {shards}\n" in plan
            assert len(re.findall(r"Index Cond: .*id >= ", plan)) == shards, plan


def test_filters_by_time_give_the_rows_of_a_plain_table(citus):
    with citus.coordinator.connect() as session:
        session.execute(
            """INSERT INTO orders SELECT snowflake_compose('2026-01-01'::date + n, 1023, 0), n
               FROM generate_series(1, 100) AS n;
               INSERT INTO events SELECT 1, id FROM orders;
               CREATE TABLE plain AS SELECT id FROM orders"""
        )
        for source in [
            "orders",
            "orders JOIN plain USING (id)",
            "(SELECT id FROM orders UNION ALL SELECT id FROM events WHERE tenant = 2) AS joined",
        ]:
            for test in ["= '2026-01-09'", "> '2026-02-01' OR snowflake_time(id) < '2026-01-04'"]:
                query = f"SELECT id FROM {{}} WHERE snowflake_time(id) {test} ORDER BY id"
                assert (
                    session.rows(query.format(source)) == session.rows(query.format("plain")) != []
                )
        session.execute("DELETE FROM orders WHERE snowflake_time(id) <= '2026-01-11'")
        assert session.value("SELECT count(*) FROM orders") == 90

        for query in [
            "SELECT id / 2 FROM {} ORDER BY snowflake_time(id) DESC LIMIT 5",
            "SELECT id FROM {} WHERE snowflake_between(id, '2026-03-01', now()) ORDER BY id",
        ]:
            assert session.rows(query.format("orders")) == session.rows(query.format("plain")) != []
        session.execute("INSERT INTO orders VALUES (1, 'from before a conversion')")
        with pytest.raises(errors.InvalidParameterValue, match="holds no time"):
            session.execute("DELETE FROM orders WHERE snowflake_time(id) < '2026-01-01'")


# Checks


def test_the_check_lists_a_worker_that_the_map_lacks_and_one_that_is_down(citus):
    assert findings(citus) == {}
    stranger = citus.add_worker("stranger")
    citus.workers[0].stop()
    found = findings(citus)
    assert found.keys() == {str(stranger.host), str(citus.workers[0].host)}
    assert found[str(stranger.host)].startswith("error: there is no machine id")


def test_two_nodes_on_one_host_are_found(citus):
    assert citus.coordinator.rows(snippet("citus-shared-ids")) == []
    citus.add_worker("worker-2")
    assert citus.coordinator.rows(snippet("citus-shared-ids")) == [(str(WORKER_2), 2)]


# Keyed codes

LINKS = """
CREATE ROLE "Link app" LOGIN;
SELECT short_code_create_key('links', length => 5, used_by => '"Link app"');
SELECT short_code_create_key('it''s $$ odd');
CREATE TABLE links (code text PRIMARY KEY, number bigint);
SELECT create_distributed_table('links', 'code');
GRANT SELECT ON links TO PUBLIC;
INSERT INTO links SELECT short_code_encode(n, 'links'), n FROM generate_series(1, 100) AS n;
"""
RIGHT_CODES = """SELECT count(*) FROM links
    WHERE short_code_decode(code, 'links') = number AND short_code_encode(number, 'links') = code"""


def copy_keys(citus):
    outcomes = citus.coordinator.rows(snippet("citus-copy-keys"))
    assert [success for _, _, success, _ in outcomes] == [True] * 2 * len(citus.workers), outcomes
    keys = "SELECT * FROM snowflake_internal.short_code_keys ORDER BY name"
    assert all(worker.rows(keys) == citus.coordinator.rows(keys) for worker in citus.workers)


def test_a_worker_has_no_key_until_it_is_copied_and_draws_no_secret_of_its_own(citus):
    citus.coordinator.psql(LINKS)
    with citus.coordinator.connect() as session:
        with pytest.raises(errors.UndefinedObject, match='key "links" does not exist') as info:
            session.execute(RIGHT_CODES)
        assert "pass that secret: a new one gives other codes" in info.value.diag.message_hint

        for worker in citus.workers:
            for function in ["short_code_create_key", "short_code_ensure_key"]:
                with pytest.raises(errors.ObjectNotInPrerequisiteState, match="on a Citus worker"):
                    worker.execute(f"SELECT {function}('links', length => 5)")
        copy_keys(citus)
        citus.workers[0].execute(
            "SELECT short_code_ensure_key('links', length => 5)",
            "SELECT short_code_create_key('given', secret => '0123456789abcdef')",
        )
        assert session.value(RIGHT_CODES) == 100


def test_copying_keys_twice_after_a_grant_and_to_a_later_worker(citus):
    citus.coordinator.psql(LINKS)
    app, other = (citus.coordinator.other(user=name) for name in ["'Link app'", "other"])
    for _ in range(2):
        copy_keys(citus)
        assert app.value(RIGHT_CODES) == 100

    citus.coordinator.execute("CREATE ROLE other LOGIN")
    citus.coordinator.execute("SELECT short_code_grant_key('links', 'other')")
    late = citus.add_worker()
    copy_keys(citus)
    citus.coordinator.rows(
        """SELECT citus_move_shard_placement(shardid, nodename, nodeport, %s, %s, 'block_writes')
           FROM (SELECT * FROM citus_shards WHERE table_name = 'links'::regclass LIMIT 1) AS one""",
        str(late.host),
        late.port,
    )
    assert other.value(RIGHT_CODES) == 100
    with pytest.raises(errors.InsufficientPrivilege, match="short code key"):
        app.value(RIGHT_CODES)
    assert findings(citus) == {}


# Limits


@pytest.mark.parametrize("target", ["DATABASE postgres", "ROLE postgres"])
def test_a_machine_id_in_the_catalogs_repeats_ids_unless_there_is_a_map(cluster, target):
    citus = with_tables(Citus(cluster))
    for number, node in enumerate(citus.nodes):
        node.set("snowflake.machine_id", number)
    citus.coordinator.execute(f"ALTER {target} SET snowflake.machine_id = 9")
    citus.freeze_clocks()
    assert repeats_from_workers(citus.coordinator) > 0
    warning = f"warning: snowflake.machine_id is set to 9 for {target.lower()}"
    assert list(findings(citus).values()) == [warning] * 3

    for node in citus.nodes:
        node.clock.shift(0)
        node.set("snowflake.machine_map", snippet("citus-map").split("'")[1])
        assert node.value("SHOW snowflake.machine_id") == "9"
    citus.freeze_clocks()
    assert repeats_from_workers(citus.coordinator) == 0
    assert findings(citus) == {}


def test_a_machine_argument_repeats_ids_until_it_is_left_out(citus):
    coordinator = citus.coordinator
    coordinator.execute(
        "DROP TABLE events",
        "CREATE TABLE events (tenant integer, id bigint DEFAULT snowflake_id(machine => 5))",
        "SELECT create_distributed_table('events', 'tenant')",
    )
    citus.freeze_clocks()
    assert repeats_from_workers(coordinator) > 0
    assert findings(citus) == {}
    coordinator.psql(snippet("citus-plain-default"))
    assert repeats_from_workers(coordinator) == 0


def test_alter_table_takes_arguments_by_position_only(citus):
    alter = "ALTER TABLE events ALTER id SET DEFAULT snowflake_id({})"
    with pytest.raises(errors.InternalError_, match="unrecognized node type"):
        citus.coordinator.execute(alter.format("layout => 'js'"))
    citus.coordinator.execute(alter.format("'js'"), "INSERT INTO events VALUES (1)")
    assert citus.coordinator.value("SELECT id FROM events") < 2**53


def test_a_distribution_column_is_converted_before_it_becomes_one(citus):
    coordinator = citus.coordinator
    create = "CREATE TABLE visits (id serial8 PRIMARY KEY); INSERT INTO visits DEFAULT VALUES;"
    convert, distribute = snippet("citus-convert").splitlines()
    with pytest.raises(RuntimeError, match="Citus has distributed table public.late"):
        coordinator.psql((create + distribute + convert).replace("visits", "late"))
    coordinator.psql(create + convert + distribute)
    id = citus.workers[0].value("INSERT INTO visits DEFAULT VALUES RETURNING id")
    assert coordinator.value("SELECT snowflake_machine(%s)", id) == WORKER_1


@pytest.mark.parametrize("first", ["kinds", "things"])
def test_no_table_of_citus_is_widened_while_clients_work(citus, first):
    """Citus takes over the table at the other end of a foreign key too."""
    citus.coordinator.execute(
        "CREATE TABLE kinds (id integer PRIMARY KEY); CREATE TABLE things (kind bigint)",
        f"SELECT create_reference_table('{first}')",
        "ALTER TABLE things ADD FOREIGN KEY (kind) REFERENCES kinds",
    )
    with pytest.raises(errors.FeatureNotSupported, match="cannot convert.* table public.kinds"):
        citus.coordinator.execute("CALL snowflake_widen_online('{kinds}')")


def test_the_recipe_gives_a_reference_tables_copies_the_same_ids(citus):
    def copies():
        query = "SELECT array_agg(id ORDER BY code) FROM %s"
        return coordinator.column(
            "SELECT result FROM run_command_on_placements('countries', %s) WHERE success", query
        )

    coordinator = citus.coordinator
    coordinator.execute(
        "CREATE TABLE countries (code text PRIMARY KEY)",
        "SELECT create_reference_table('countries')",
        "INSERT INTO countries VALUES ('fr'), ('jp')",
        "ALTER TABLE countries ADD COLUMN id bigint DEFAULT snowflake_id()",
    )
    assert len(set(copies())) == 3

    coordinator.execute("ALTER TABLE countries DROP COLUMN id")
    coordinator.psql(snippet("citus-reference-ids"))
    citus.workers[0].execute("INSERT INTO countries VALUES ('ke')")
    coordinator.execute("INSERT INTO countries SELECT upper(code) FROM countries")
    assert copies() == copies()[:1] * 3
    assert coordinator.value("SELECT count(DISTINCT id) FROM countries") == 6


def test_unused_codes_collide_and_a_repeated_insert_does_not(citus):
    unused = "short_code_unused('invites', 'code', 1)"
    with citus.coordinator.connect() as session:
        session.execute(f"CREATE TABLE invites (code text PRIMARY KEY DEFAULT {unused})")
        with pytest.raises(errors.UndefinedTable):
            session.execute("SELECT create_distributed_table('invites', 'code')")
        session.execute("DROP TABLE invites")

        # With one character there are 62 codes.
        session.execute(snippet("citus-invites").replace("(7)", "(1)"))
        codes = []
        while len(codes) < 62:
            codes += session.column(snippet("citus-invite"))
        assert len(set(codes)) == session.value("SELECT count(*) FROM invites") == 62

        with pytest.raises(errors.UniqueViolation):
            session.execute(f"INSERT INTO invites VALUES ({unused})")


def test_an_idempotency_key_holds_on_one_node(citus):
    coordinator, request = citus.coordinator, snippet("citus-claim")
    orders = "SELECT count(*) FROM orders"
    coordinator.psql(request.replace("COMMIT", "ROLLBACK"))
    assert coordinator.value(orders) == 0
    coordinator.psql(request * 2)
    assert coordinator.value(orders) == 1

    claim = "SELECT status FROM idempotency_claim('orders', 'key-1')"
    assert [node.value(claim) for node in citus.nodes] == ["replay", "new", "new"]


def test_a_distributed_function_claims_on_two_nodes(citus):
    with citus.coordinator.connect() as session:
        session.execute(
            """CREATE FUNCTION claim(tenant integer) RETURNS text LANGUAGE plpgsql
               AS $$BEGIN RETURN (SELECT status FROM idempotency_claim('s', 'k')); END$$"""
        )
        session.execute("SELECT create_distributed_function('claim(int)', 'tenant', 'events')")
        assert session.value("SELECT claim(1)") == "new"
        with session.transaction():
            assert session.value("SELECT claim(1)") == "new"
