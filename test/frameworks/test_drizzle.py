"""Drizzle, and drizzle-kit's two ways to make tables."""

from uuid import UUID

import pytest
from application import NodeApplication
from databases import empty_database, make_key, printed_default, restored_copy, still_decodes

from harness.manual import snippet

SCHEMA = snippet("drizzle-schema") + snippet("drizzle-default-layout")
NO_CHANGES = "No changes detected"


class Drizzle(NodeApplication):
    def kit(self, *arguments):
        return self.run("node_modules/.bin/drizzle-kit", *arguments)

    def query(self, code, result):
        return self.evaluate(
            'import { sql } from "drizzle-orm";',
            'import { drizzle } from "drizzle-orm/node-postgres";',
            'import * as schema from "./schema.js";',
            "const { events, lines, orders, payments } = schema;",
            "const db = drizzle(process.env.DATABASE_URL, { schema });",
            code,
            f"console.log(JSON.stringify({result}));",
            "await db.$client.end();",
        )

    def push(self, schema=SCHEMA):
        self.write("schema.js", schema)
        # It exits with 0 after an error too.
        assert "Changes applied" in self.kit("push")


@pytest.fixture
def app(tmp_path, db):
    app = Drizzle(tmp_path, db)
    app.write("drizzle.config.js", snippet("drizzle-config"))
    return app


def test_push_leaves_the_extension_alone_and_then_finds_nothing(app):
    code = make_key(app.db)
    app.push()
    assert printed_default(app.db, "orders") == "snowflake_id('js'::snowflake_layout)"
    assert NO_CHANGES in app.kit("push")
    assert app.db.value("SELECT machine_id FROM snowflake_status") == 7
    assert still_decodes(app.db, code)


def test_a_layout_without_its_cast_is_pushed_every_time(app):
    app.push(SCHEMA.replace("::snowflake_layout", ""))
    assert "SET DEFAULT snowflake_id('js')" in app.kit("push", "--verbose")


def test_migrations_make_a_test_database_and_then_find_nothing(app):
    app.db = empty_database(app.db)
    app.write("schema.js", SCHEMA)
    app.kit("generate", "--custom", "--name=snowflake")
    app.write("drizzle/0000_snowflake.sql", snippet("drizzle-extension"))
    app.kit("generate")
    app.kit("migrate")
    id = app.query(snippet("drizzle-create"), "order.id")
    assert app.db.rows("TABLE orders") == [(id, "tea")]
    assert "No schema changes" in app.kit("generate")


def test_ids_are_read_back_and_exact_in_json(app):
    app.push()
    order, lines, events, payments = app.query(
        snippet("drizzle-create")
        + """
        const make = async (table) => [
          ...(await db.insert(table).values({}).returning()),
          ...(await db.insert(table).values([{}, {}]).returning()),
        ].map((row) => String(row.id));
        """,
        "[order, added.map((row) => row.id), await make(events), await make(payments)]",
    )
    assert order == app.db.value("SELECT to_json(orders) FROM orders")
    assert lines == app.db.column("SELECT id FROM lines ORDER BY id")
    assert events == app.db.column("SELECT id::text FROM events ORDER BY id")
    assert payments == app.db.column("SELECT id::text FROM payments ORDER BY id")
    assert [UUID(id).version for id in events] == [7, 7, 7]
    assert len(lines) == len(payments) == 3


def test_the_application_goes_on_in_a_restored_dump(app):
    code = make_key(app.db)
    app.push()
    before = app.query(snippet("drizzle-create"), "order.id")
    app.db = restored_copy(app.db)
    assert NO_CHANGES in app.kit("push")
    after = app.query(snippet("drizzle-create"), "order.id")
    assert app.db.column("SELECT id FROM orders ORDER BY id") == [before, after]
    assert still_decodes(app.db, code)


def test_the_seed_makes_a_key_and_can_run_twice(app):
    app.push()
    app.query(snippet("drizzle-seed"), "null")
    code = app.db.value("SELECT short_code_encode(42, 'links')")
    app.query(snippet("drizzle-seed"), "null")
    assert still_decodes(app.db, code)
