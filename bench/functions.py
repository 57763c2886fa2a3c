"""What the generators and codecs cost, with no table written."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.server import Server, Session
from measure import Comparison, Trial, calls, medians, nanoseconds, query_trial

ROWS = 2_000_000
ROUNDS = 11


def ids(server: Server) -> Iterator[Comparison]:
    server.set("snowflake.max_lead", -1)
    ours, clock, sequence = "snowflake_id()", "clock_timestamp()", "nextval('counter')"
    with server.connect() as one, server.connect() as two, ThreadPoolExecutor() as pool:
        one.execute("CREATE SEQUENCE counter")
        alone = [ours, clock, sequence, "snowflake_code()"]
        cost = medians({f: query_trial(one, calls(f, ROWS), ROWS) for f in alone}, ROUNDS)

        def together(expression: str) -> Trial:
            def both() -> None:
                list(pool.map(Session.value, [one, two], [calls(expression, ROWS // 2)] * 2))

            return lambda: nanoseconds(both) / ROWS

        shared = medians({f: together(f) for f in [ours, sequence]}, ROUNDS)
    yield Comparison(ours, cost[ours], clock, cost[clock], "ns")
    yield Comparison(ours, cost[ours], "nextval()", cost[sequence], "ns")
    yield Comparison(f"{ours}, 2 backends", shared[ours], "nextval()", shared[sequence], "ns")
    yield Comparison(alone[3], cost[alone[3]], "nextval()", cost[sequence], "ns")


def capacity(server: Server) -> Iterator[Comparison]:
    with server.connect() as session:
        session.execute("CREATE SEQUENCE counter")
        rivals = ["snowflake_id()", "nextval('counter')"]
        trials = {f: query_trial(session, calls(f, 2 * ROWS), 2 * ROWS) for f in rivals}
        ours, sequence = medians(trials, 5).values()
    name = "snowflake_id(), default settings"
    yield Comparison(name, ours, "the layout's limit", 1e9 / 4_096_000, "ns")
    yield Comparison(name, ours, "nextval() in that run", sequence, "ns")


def memory(server: Server) -> Iterator[Comparison]:
    with server.connect() as session:
        status = Path(f"/proc/{session.info.backend_pid}/status")

        def peak_after(rows: int) -> float:
            session.execute(calls("snowflake_id()", rows))
            return float(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0])

        few, many = peak_after(1_000_000), peak_after(10_000_000)
    yield Comparison("peak memory, 10 million ids", many, "1 million ids", few, "kB")


def uuids(server: Server) -> Iterator[Comparison]:
    with server.connect() as session:
        ours = ["uuid7()", "uuid4()"]
        rivals = ["gen_random_uuid()"] + ["uuidv7()"] * (session.info.server_version >= 180000)
        rows = {f: ROWS for f in ours} | {f: ROWS // 10 for f in rivals}
        cost = medians({f: query_trial(session, calls(f, n), n) for f, n in rows.items()}, ROUNDS)
    for rival in rivals:
        for name in ours:
            yield Comparison(name, cost[name], rival, cost[rival], "ns")


def codecs(server: Server) -> Iterator[Comparison]:
    """Each form of the same random 59-bit numbers is in a one-column table of its own."""
    rows = ROWS // 2
    to_text, to_bigint = "bigint::text", "text::bigint"
    queries = {
        to_text: "count(v::text) FROM numbers",
        "base62_encode()": "count(base62_encode(v)) FROM numbers",
        "short_code_encode()": "count(short_code_encode(v, 'bench')) FROM numbers",
        to_bigint: "count(v::bigint) FROM decimals",
        "base62_decode()": "count(base62_decode(v)) FROM plain_codes",
        "short_code_decode()": "count(short_code_decode(v, 'bench')) FROM keyed_codes",
    }
    server.execute(
        "SELECT short_code_create_key('bench')",
        f"""SELECT setseed(0.5);
            CREATE TABLE numbers AS SELECT (2 ^ 58 * (1 + random()))::bigint # g AS v
            FROM generate_series(1, {rows}) g""",
        "CREATE TABLE decimals AS SELECT v::text FROM numbers",
        "CREATE TABLE plain_codes AS SELECT base62_encode(v) AS v FROM numbers",
        "CREATE TABLE keyed_codes AS SELECT short_code_encode(v, 'bench') AS v FROM numbers",
        "VACUUM (FREEZE, ANALYZE)",
    )
    with server.connect() as session:
        trials = {name: query_trial(session, f"SELECT {q}", rows) for name, q in queries.items()}
        cost = medians(trials, ROUNDS)
    for family in ["base62", "short_code"]:
        for name, cast in [(f"{family}_encode()", to_text), (f"{family}_decode()", to_bigint)]:
            yield Comparison(name, cost[name], cast, cost[cast], "ns")
