"""ActiveRecord, with the db tasks of Rails."""

import json
import shutil
from uuid import UUID

import pytest
from application import Application
from databases import clone, empty_database, make_key, restored_copy, still_decodes

from harness.manual import snippet

SCHEMA_FILES = {"ruby": "db/schema.rb", "sql": "db/structure.sql"}


class Rails(Application):
    schema_format = "ruby"
    stage = "development"

    def environment(self):
        variables = super().environment()
        del variables["DATABASE_URL"]  # it would override the test database's name too
        return variables | {"RAILS_ENV": self.stage, "SCHEMA_FORMAT": self.schema_format}

    def rake(self, *tasks):
        return self.run("rake", *tasks)

    def evaluate(self, code, result):
        """Runs the code, and returns the value of the expression by way of JSON."""
        lines = [snippet("rails-models"), code, f"puts({result}.to_json)"]
        return json.loads(self.run("ruby", "-r./config/environment", "-e", "\n".join(lines)))


@pytest.fixture(scope="module")
def project(tmp_path_factory, shared_server):
    """The recipe, migrated once."""
    app = Rails(tmp_path_factory.mktemp("rails"), empty_database(shared_server))
    app.copy_skeleton("rails")
    app.write("db/migrate/1_create_shop.rb", snippet("rails-migration"))
    app.rake("db:migrate")
    return app


@pytest.fixture
def app(project, tmp_path):
    shutil.copytree(project.directory, tmp_path, dirs_exist_ok=True)
    return Rails(tmp_path, clone(project.db))


def test_orders_get_their_ids_and_send_them_as_strings(app):
    ids, sent = app.evaluate(snippet("rails-create"), "[[order.id, *ids], order]")
    stored = app.db.rows("SELECT id, item FROM orders WHERE snowflake_machine(id) = 7 ORDER BY id")
    assert stored == list(zip(ids, ["tea", "jam", "rye"]))
    assert sent == {"id": str(ids[0]), "item": "tea"}


def test_uuids_and_js_ids_are_read_back(app):
    events, ticket = app.evaluate(
        "one = Event.create!; more = Event.insert_all!([{ name: 'paid' }, { name: 'sent' }])",
        "[[one.id, *more.pluck('id')], Ticket.create!]",
    )
    assert events == app.db.column("SELECT id::text FROM events ORDER BY id")
    assert [UUID(id).version for id in events] == [7, 7, 7]
    assert ticket == {"id": app.db.value("SELECT id FROM tickets WHERE id < 2 ^ 53")}


def test_a_second_migration_finds_nothing(app):
    schema = app.read("db/schema.rb")
    assert "snowflake_id('js'::snowflake_layout)" in schema
    assert app.rake("db:migrate") == ""
    assert app.read("db/schema.rb") == schema


@pytest.mark.parametrize("schema_format", SCHEMA_FILES)
def test_the_schema_file_makes_a_test_database(app, schema_format):
    make_key(app.db)
    app.schema_format = schema_format
    app.rake("db:schema:dump")
    schema = app.read(SCHEMA_FILES[schema_format])
    assert "short_code_keys" not in schema
    app.rake("db:create", "db:test:prepare")

    app.stage = "test"
    order, event = app.evaluate("", "[Order.create!.id, Event.create!.id]")
    test_db = app.db.other(f"{app.db.name}_test")
    assert test_db.rows("SELECT o.id, e.id::text FROM orders o, events e") == [(order, event)]
    assert test_db.value("SELECT snowflake_machine(id) FROM orders") == 7
    assert test_db.rows("TABLE snowflake_internal.short_code_keys") == []


def test_structure_sql_loads_with_a_search_path_once_all_schemas_are_dumped(app):
    app.schema_format = "sql"
    app.edit("config/database.yml", "  adapter:", "  schema_search_path: public\n  adapter:")
    app.rake("db:schema:dump")
    assert "CREATE EXTENSION" not in app.read("db/structure.sql")

    setting = snippet("rails-dump-schemas")
    app.edit("config/application.rb", "config.eager_load", setting + "config.eager_load")
    app.rake("db:create", "db:schema:dump", "db:test:prepare")
    test_db = app.db.other(f"{app.db.name}_test")
    assert test_db.value("INSERT INTO orders DEFAULT VALUES RETURNING snowflake_machine(id)") == 7


def test_loading_the_schema_over_the_database_leaves_the_keys(app):
    code = make_key(app.db)
    app.db.execute("INSERT INTO orders DEFAULT VALUES")
    app.rake("db:create", "db:schema:dump", "db:schema:load")
    assert app.db.rows("TABLE orders") == []
    assert still_decodes(app.db, code)


def test_a_superuser_truncating_all_tables_leaves_the_keys(app):
    code = make_key(app.db)
    app.db.execute("INSERT INTO orders DEFAULT VALUES")
    assert app.db.value("SHOW is_superuser") == "on"
    app.rake("db:create", "db:truncate_all")
    assert app.db.rows("TABLE orders") == []
    assert still_decodes(app.db, code)


def test_the_application_goes_on_in_a_restored_dump(app):
    code = make_key(app.db)
    before = app.evaluate("", "Order.create!.id")
    app.db = restored_copy(app.db)
    assert app.rake("db:migrate") == ""
    after = app.evaluate("", "Order.create!.id")
    assert app.db.column("SELECT id FROM orders ORDER BY id") == [before, after]
    assert still_decodes(app.db, code)


def test_seeds_give_a_loaded_schema_its_key_and_can_run_twice(app):
    app.write("db/seeds.rb", snippet("rails-seed"))
    app.rake("db:create", "db:test:prepare")
    app.stage = "test"
    app.rake("db:seed")
    test_db = app.db.other(f"{app.db.name}_test")
    code = test_db.value("SELECT short_code_encode(42, 'links')")
    app.rake("db:seed")
    assert still_decodes(test_db, code)
