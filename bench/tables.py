"""What it costs to write rows, by the kind of key."""

import re
from collections.abc import Iterator

from harness.process import run
from harness.server import Server, Session
from measure import Comparison, Trial, calls, medians, query_trial

SERIAL, OURS = "bigserial", "snowflake_id()"
KEYS = {
    SERIAL: "bigserial",
    OURS: "bigint DEFAULT snowflake_id()",
    "uuid7()": "uuid DEFAULT uuid7()",
    "gen_random_uuid()": "uuid DEFAULT gen_random_uuid()",
}


def new_table(session: Session, key: str) -> None:
    session.execute("DROP TABLE IF EXISTS items")
    session.execute(f"CREATE TABLE items (id {KEYS[key]} PRIMARY KEY, item integer)")
    session.execute("CHECKPOINT")


def inserts(server: Server) -> Iterator[Comparison]:
    rows = 3_000_000
    insert = f"INSERT INTO items (item) SELECT generate_series(1, {rows})"
    size: dict[str, float] = {}
    with server.connect() as session:

        def trial(key: str) -> Trial:
            def fill() -> float:
                new_table(session, key)
                cost = query_trial(session, insert, rows)()
                size[key] = session.value("SELECT pg_relation_size('items_pkey')") / 2**20
                return cost

            return fill

        cost = medians({key: trial(key) for key in KEYS}, 3)
    for key in list(KEYS)[1:]:
        target = 1 if key == OURS else None
        yield Comparison(f"INSERT ... SELECT, {key}", cost[key], SERIAL, cost[SERIAL], "ns", target)
    for key in list(KEYS)[1:]:
        yield Comparison(f"index size, {key}", size[key], SERIAL, size[SERIAL], "MB")


def copy(server: Server) -> Iterator[Comparison]:
    rows = 500_000
    file = server.data.parent / "items.copy"
    with server.connect() as session:
        session.execute(f"COPY (SELECT generate_series(1, {rows})) TO '{file}'")

        def load(key: str) -> float:
            new_table(session, key)
            return query_trial(session, f"COPY items (item) FROM '{file}'", rows)()

        cost = medians({SERIAL: lambda: load(SERIAL), OURS: lambda: load(OURS)}, 9)
    yield Comparison(f"COPY, {OURS}", cost[OURS], SERIAL, cost[SERIAL], "ns")


def transactions(server: Server) -> Iterator[Comparison]:
    """Commits don't wait for the disk here: that wait would drown any difference."""
    server.set("synchronous_commit", "off")
    with server.connect() as session:

        def pgbench(key: str) -> float:
            new_table(session, key)
            options = "--no-vacuum --protocol=prepared --client=2 --transactions=10000 --file=-"
            script = "INSERT INTO items (item) VALUES (1)"
            report = run(server.bindir / "pgbench", *options.split(), server.dsn, input=script)
            return 1e6 / float(re.findall(r"tps = ([\d.]+)", report)[0])

        cost = medians({SERIAL: lambda: pgbench(SERIAL), OURS: lambda: pgbench(OURS)}, 41)
    yield Comparison(f"one-row transactions, {OURS}", cost[OURS], SERIAL, cost[SERIAL], "µs", 1)


def claims(server: Server) -> Iterator[Comparison]:
    batch = 5_000

    def trial(stored: int) -> Trial:
        server.execute(f"CREATE DATABASE keys{stored}")
        database = server.other(f"keys{stored}")
        database.execute(
            "CREATE EXTENSION snowflake",
            f"""INSERT INTO snowflake_internal.idempotency_keys (scope, key, token, expires_at)
                SELECT 'bench', uuid4(), 1, now() + '1 day' FROM generate_series(1, {stored})""",
            "VACUUM ANALYZE",
            "CHECKPOINT",
        )
        session = database.connect()
        query = calls("idempotency_claim('bench', uuid4()::text)", batch)

        def claim() -> float:
            with session.transaction(force_rollback=True):
                return query_trial(session, query, batch)() / 1000

        return claim

    cost = medians({"few": trial(100_000), "many": trial(1_000_000)}, 11)
    yield Comparison(
        "claim, 1,000,000 keys stored", cost["many"], "100,000 keys", cost["few"], "µs"
    )
