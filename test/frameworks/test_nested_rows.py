"""Drizzle and Kysely fetch nested rows as JSON, where JavaScript rounds a large id."""

import pytest
from application import NodeApplication

from harness.manual import snippet

DRIZZLE = """
import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import * as schema from "./schema.js";
const db = drizzle(pool, { schema });
"""
KYSELY = """
import { Kysely, PostgresDialect, sql } from "kysely";
import { jsonArrayFrom } from "kysely/helpers/postgres";
const db = new Kysely({ dialect: new PostgresDialect({ pool }) });
"""
QUERIES = {
    "drizzle": DRIZZLE + snippet("drizzle-nested"),
    "kysely": KYSELY + snippet("kysely-nested"),
}
AS_TEXT = {
    "drizzle": QUERIES["drizzle"].replace("lines: true", snippet("drizzle-nested-text")),
    "kysely": QUERIES["kysely"].replace('select("id")', snippet("kysely-nested-text")),
}

pytestmark = pytest.mark.parametrize("library", QUERIES)


def stored_and_read(directory, db, layout, query):
    """The ids of an order's three lines, which were made in one tick: as stored, and as read."""
    db.execute(
        "CREATE TABLE orders AS SELECT 1::bigint AS id, 'tea' AS item",
        f"""CREATE TABLE lines AS
            SELECT snowflake_compose('2026-06-01', 7, counter, '{layout}') AS id, 1 AS order_id
            FROM generate_series(0, 2) AS counter""",
    )
    app = NodeApplication(directory, db)
    mode = '"number"' if layout == "js" else '"bigint"'
    app.write("schema.js", snippet("drizzle-schema").replace('"number"', mode))
    read = app.evaluate(
        'import pg from "pg";',
        "const pool = new pg.Pool();",
        query,
        "console.log(JSON.stringify(found.lines.map((line) => String(line.id)).sort()));",
        "await pool.end();",
    )
    return db.column("SELECT id::text FROM lines ORDER BY id"), read


def test_the_js_layout_is_exact(tmp_path, db, library):
    stored, read = stored_and_read(tmp_path, db, "js", QUERIES[library])
    assert read == stored


def test_the_default_layout_gives_three_rows_one_id(tmp_path, db, library):
    stored, read = stored_and_read(tmp_path, db, "default", QUERIES[library])
    assert len(set(stored)) == 3
    assert read == [read[0]] * 3


def test_the_default_layout_is_exact_as_text(tmp_path, db, library):
    stored, read = stored_and_read(tmp_path, db, "default", AS_TEXT[library])
    assert read == stored
