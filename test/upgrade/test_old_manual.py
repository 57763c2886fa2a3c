"""What the last release's manual had its readers store comes through the update, and a dump."""

import pytest
from histories import update
from releases import VERSIONS
from support import move, problems

from harness.manual import blocks_of, page_sql, pages_in

# Without those of the extension that describe the server, or that a new id changes.
RELATIONS = """SELECT c.oid::regclass::text, relkind FROM pg_class c
    WHERE relkind IN ('r', 'p', 'm', 'v', 'S')
        AND relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
        AND relname !~ '^snowflake_(status|activity|lastval|origin|mark)$'"""
DEFAULTS = """SELECT adrelid::regclass::text, pg_get_expr(adbin, adrelid) FROM pg_attrdef
    JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE attgenerated = ''
    ORDER BY 1, adnum"""


def contents(database):
    with database.connect() as session:
        return session.rows(DEFAULTS), {
            name: sorted(session.column(f"SELECT {row}::text FROM {name} r"))
            for name, kind in session.rows(RELATIONS)
            for row in ["last_value" if kind == "S" else "r"]
        }


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS[-1:])
def test_each_pages_database_is_whole_and_its_defaults_work(files, cluster, server):
    pages = pages_in(files.release)
    blocks = blocks_of(pages)
    scripts = {page.stem: page_sql(page.name, blocks) for page in pages}
    for example in ["url_shortener", "idempotent_orders"]:
        scripts[example] = (files.release / "examples" / f"{example}.sql").read_text()
    stored = {}
    for name, script in scripts.items():
        if script:
            server.execute(f'CREATE DATABASE "{name}"')
            server.other(name).psql("CREATE EXTENSION snowflake;" + script)
            stored[name] = contents(server.other(name)), problems(server.other(name))
    assert len(stored) > 10

    files.use_current()
    for name, (before, findings) in stored.items():
        updated, restored = update(server.other(name)), server.other(f"{name}_restored")
        server.execute(f'CREATE DATABASE "{restored.name}"')
        move(cluster, "custom", updated, restored)
        for database in [updated, restored]:
            assert (contents(database), problems(database)) == (before, findings), database.name
            defaults, _ = before
            assert all(database.value(f"SELECT {default}") is not None for _, default in defaults)
