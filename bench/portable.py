"""What the portable edition costs, beside the function that people paste and the extension."""

from collections.abc import Iterator

from harness.portable import portable_sql
from harness.server import Server
from measure import Comparison, Trial, calls, medians, query_trial

ROWS = 25_000
ROUNDS = 61

# A sequence modulo 4096, and the clock. It repeats ids if the clock steps back.
USUAL_FUNCTION = """
    CREATE SEQUENCE counter;
    CREATE FUNCTION usual_id() RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        n bigint := nextval('counter') % 4096;
        ms bigint := floor(extract(epoch FROM clock_timestamp()) * 1000);
    BEGIN
        RETURN ((ms - 1672531200000) << 22) | (7 << 12) | n;
    END $$"""


def portable(server: Server) -> Iterator[Comparison]:
    server.execute("CREATE ROLE tenant LOGIN", "CREATE DATABASE cloud OWNER tenant")
    cloud = server.other("cloud", "tenant")
    cloud.execute(portable_sql(), "SELECT snowflake_set_machine_id(7)", USUAL_FUNCTION)
    with cloud.connect() as plain, server.connect() as native:
        rivals = {
            "portable": (plain, "snowflake_id()"),
            "usual": (plain, "usual_id()"),
            "extension": (native, "snowflake_id()"),
        }
        bulk = medians(
            {name: query_trial(s, calls(f, ROWS), ROWS) for name, (s, f) in rivals.items()}, ROUNDS
        )

        # Far enough apart that each id is the first of its tick.
        def sparse(name: str) -> Trial:
            session, function = rivals[name]
            query = f"""SELECT avg(date_part('epoch', stop - start)) * 1e9 FROM (
                SELECT pg_sleep(0.001), clock_timestamp() AS start, {function},
                    clock_timestamp() AS stop FROM generate_series(1, 30) OFFSET 5) calls"""
            return lambda: float(session.value(query))

        alone = medians({name: sparse(name) for name in ["portable", "usual"]}, ROUNDS)

    ours, usual = "portable snowflake_id()", "the usual PL/pgSQL function"
    yield Comparison(ours, bulk["portable"], usual, bulk["usual"], "ns")
    yield Comparison(ours, bulk["portable"], "the extension's", bulk["extension"], "ns")
    yield Comparison(f"{ours}, first of its tick", alone["portable"], usual, alone["usual"], "ns")
