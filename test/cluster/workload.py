"""A database that uses all that the extension stores, to check after it was moved somehow."""

from support import assert_stays_above

SETUP = """
CREATE TABLE orders (id serial PRIMARY KEY, parent integer REFERENCES orders);
INSERT INTO orders (parent) VALUES (NULL), (1);
SELECT snowflake_convert('orders');
INSERT INTO orders (parent) SELECT 1 FROM generate_series(1, 1000);

SELECT short_code_create_key('links', 5, used_by => 'pg_database_owner');
CREATE SEQUENCE counter;
SELECT counter_stripe('counter');
CREATE TABLE links (
    keyed text PRIMARY KEY DEFAULT short_code_encode(nextval('counter'), 'links'),
    random text UNIQUE DEFAULT short_code_unused('links', 'random', 2),
    custom bigint UNIQUE
        DEFAULT snowflake_id('epoch=2020-02-03 04:05+06 tick=10ms time=39 counter=12 machine=10'),
    made timestamptz GENERATED ALWAYS AS (snowflake_time(custom)) STORED,
    layout snowflake_layout DEFAULT 'epoch=2020-01-01 tick=1s time=32 machine=4 counter=8',
    uuid uuid DEFAULT uuid7(),
    code text UNIQUE DEFAULT snowflake_code()
);
CREATE INDEX ON links (uuid7_time(uuid));
INSERT INTO links SELECT FROM generate_series(1, 1000);

SELECT snowflake_register_machine('north'), snowflake_register_machine('south');
SELECT snowflake_retire_machine('north'), idempotency_grant('pg_monitor');
SELECT idempotency_complete('s', 'done', token, '{"ok": true}')
FROM idempotency_claim('s', 'done', '1');
SELECT idempotency_claim('s', 'leased', lease => '1 day');
"""

STORED = [
    "SELECT * FROM orders WHERE parent IS NOT NULL ORDER BY id",
    "SELECT *, short_code_decode(keyed, 'links') FROM links ORDER BY keyed",
    "SELECT * FROM snowflake_machines ORDER BY name",
    "SELECT * FROM idempotency_keys ORDER BY key",
    "TABLE short_code_keys",
    "TABLE idempotency_roles",
]


def read_stored(database):
    with database.connect(options="-c search_path=public,snowflake_internal") as session:
        return [session.rows(query) for query in STORED]


class Workload:
    def __init__(self, database):
        database.psql(SETUP)
        self.stored = read_stored(database)
        self.highest_id = database.value("SELECT max(base62_decode(code)) FROM links")

    def assert_whole(self, server, database):
        """The server's clock must be far behind."""
        assert read_stored(database) == self.stored
        assert_stays_above(server, self.highest_id, database)

        # The unique indexes catch any id or code that comes again.
        server.set("snowflake.max_lead", -1)
        database.execute(
            "INSERT INTO orders (parent) SELECT 1 FROM generate_series(1, 1000)",
            "INSERT INTO links SELECT FROM generate_series(1, 1000)",
        )
        claim = "SELECT status FROM idempotency_claim('s', %s, %s)"
        assert database.value(claim, "done", "1") == "replay"
        assert database.value(claim, "leased", None) == "in_progress"
        assert database.value("SELECT snowflake_register_machine('east')") == 2
