"""One-row transactions through pgbench, with each one's latency."""

from collections import defaultdict
from collections.abc import Sequence

from harness.process import run, scratch_directory
from harness.server import Server


def latencies(server: Server, tables: Sequence[str], options: str) -> dict[str, list[int]]:
    """Inserts into the tables at random, in one run. Gives microseconds, in each table's order."""
    found = defaultdict(list)
    with scratch_directory() as folder:
        for table in tables:
            (folder / f"{table}.sql").write_text(f"INSERT INTO {table} (item) VALUES (1)")
        scripts = [f"--file={table}.sql" for table in tables]
        common = "--no-vacuum --protocol=prepared --log --log-prefix=log"
        run(
            server.bindir / "pgbench",
            *f"{common} {options}".split(),
            *scripts,
            server.dsn,
            cwd=folder,
        )
        for log in folder.glob("log.*"):
            for line in log.read_text().splitlines():
                _, _, latency, script, *_ = line.split()
                found[tables[int(script)]].append(int(latency))
    return found
