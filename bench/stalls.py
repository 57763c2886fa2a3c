"""Whether inserts wait for the disk where a commit doesn't."""

import time
from collections.abc import Iterator

from harness.preload import slow_flushes
from harness.server import Server
from measure import Comparison, nanoseconds
from pgbench import latencies


def stalls(server: Server) -> Iterator[Comparison]:
    server.stop()
    server.configure({"synchronous_commit": "off"})
    server.preloads.append(slow_flushes())
    server.start()
    server.execute(
        "CREATE TABLE serial (id bigserial PRIMARY KEY, item integer)",
        "CREATE TABLE ours (id bigint PRIMARY KEY DEFAULT snowflake_id(), item integer)",
    )
    first, slowest = {}, {}
    with server.connect() as session:
        for table in ["serial", "ours"]:
            insert = f"INSERT INTO {table} (item) VALUES (1)"
            session.execute(insert)
            # The end of a WAL file costs any writer a flush.
            session.execute("SELECT pg_switch_wal(); CHECKPOINT")
            time.sleep(2)
            first[table] = nanoseconds(lambda: session.execute(insert)) / 1e6
            steady = latencies(server, [table], "--client=4 --rate=2000 --time=15")
            slowest[table] = max(steady[table]) / 1000
    for name, cost in [
        ("slowest insert of 30,000", slowest),
        ("first insert after a pause", first),
    ]:
        yield Comparison(f"{name}, 100 ms flushes", cost["ours"], "bigserial", cost["serial"], "ms")
