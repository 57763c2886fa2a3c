"""TypeORM, and its ways to drop every table."""

import pytest
from application import NodeApplication
from databases import empty_database, make_key, still_decodes

from harness.manual import snippet

ENTITY = snippet("typeorm-entity")
DROPS = {
    "dropDatabase": "await source.dropDatabase(); await source.synchronize();",
    "dropSchema": """
        await source.destroy();
        await source.setOptions({ dropSchema: true }).initialize();
    """,
    "synchronize": "await source.synchronize(true);",
}


def drop_and_insert(directory, db, drop, entity=ENTITY, option=""):
    """Returns the ids of three new orders, and what another synchronize() would change."""
    return NodeApplication(directory, db).evaluate(
        'import { DataSource, EntitySchema } from "typeorm";',
        entity,
        f'const options = {{ {option} type: "postgres", entities: [Order], synchronize: true }};',
        "const source = await new DataSource(options).initialize();",
        'await source.manager.save(Order, { item: "old" });',
        drop,
        'const one = await source.manager.save(Order, { item: "tea" });',
        'const more = await source.manager.save(Order, [{ item: "jam" }, { item: "rye" }]);',
        "const { upQueries } = await source.driver.createSchemaBuilder().log();",
        "console.log(JSON.stringify([[one, ...more].map((order) => order.id), upQueries]));",
        "await source.destroy();",
    )


@pytest.mark.parametrize("drop", DROPS)
def test_dropping_works_with_the_tables_in_their_own_schema(tmp_path, db, drop):
    code = make_key(db)
    db.execute("CREATE SCHEMA app")
    ids, changes = drop_and_insert(tmp_path, db, DROPS[drop], option=snippet("typeorm-option"))
    assert db.column("SELECT id::text FROM app.order ORDER BY id") == ids
    assert changes == []
    assert still_decodes(db, code)


@pytest.mark.parametrize("drop", DROPS)
def test_dropping_works_with_the_extension_in_its_own_schema(tmp_path, shared_server, drop):
    db = empty_database(shared_server)
    db.psql(snippet("typeorm-extension-apart"))
    db.execute("SELECT snowflake.short_code_create_key('links', length => 7)")
    entity = ENTITY.replace("snowflake_id", "snowflake.snowflake_id")
    ids, changes = drop_and_insert(tmp_path, db, DROPS[drop], entity)
    assert db.column("SELECT id::text FROM public.order ORDER BY id") == ids
    assert changes == []
    assert db.column("SELECT name FROM snowflake_internal.short_code_keys") == ["links"]


def test_a_layout_with_its_cast_is_altered_every_time(tmp_path, db):
    entity = ENTITY.replace("'js'", "'js'::snowflake_layout")
    _, (change,) = drop_and_insert(tmp_path, db, "", entity)
    assert "SET DEFAULT snowflake_id" in change["query"]


def test_dropping_fails_and_harms_nothing_with_both_in_one_schema(tmp_path, db):
    code = make_key(db)
    with pytest.raises(RuntimeError, match="cannot drop view snowflake_"):
        drop_and_insert(tmp_path, db, DROPS["dropDatabase"])
    assert db.column("SELECT item FROM public.order") == ["old"]
    assert still_decodes(db, code)
