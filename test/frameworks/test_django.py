"""Django: a current release, and 3.2, which has no db_default."""

import json
import os
import shutil
import sys
from uuid import UUID

import pytest
from application import Application
from databases import clone, empty_database, make_key, printed_default, restored_copy, still_decodes

from harness.manual import snippet

MODELS = {"6.0": snippet("django-models"), "3.2": snippet("django-3-models")}


class Django(Application):
    def __init__(self, directory, db, version):
        super().__init__(directory, db)
        self.version = version
        self.python = sys.executable if version == "3.2" else os.environ["SNOWFLAKE_DJANGO_PYTHON"]

    def environment(self):
        return super().environment() | {"DJANGO_SETTINGS_MODULE": "settings"}

    def manage(self, *arguments):
        return self.run(self.python, "-m", "django", *arguments)

    def evaluate(self, code, result):
        """Runs the code, and returns the value of the expression by way of JSON."""
        lines = [
            "import django, json",
            "django.setup()",
            "from django.http import JsonResponse",
            "from shop.models import Event, Order, Ticket",
            code,
            f"print(json.dumps({result}, default=str))",
        ]
        return json.loads(self.run(self.python, "-c", "\n".join(lines)))


@pytest.fixture(scope="module", params=MODELS)
def project(request, tmp_path_factory, shared_server):
    """The recipe's files with their migrations, made once for each version."""
    app = Django(tmp_path_factory.mktemp("django"), empty_database(shared_server), request.param)
    assert app.manage("--version").startswith(app.version)
    app.copy_skeleton("django")
    app.write("shop/migrations/0001_snowflake.py", snippet("django-extension"))
    app.write("shop/models.py", MODELS[app.version])
    app.manage("makemigrations")
    app.manage("migrate")
    return app


@pytest.fixture
def app(project):
    return Django(project.directory, clone(project.db), project.version)


def test_orders_get_their_ids_and_send_them_as_strings(app):
    ids, sent = app.evaluate(
        snippet("django-create"),
        "[[o.id for o in [order, *orders]], json.loads(response.content)]",
    )
    stored = app.db.rows(
        "SELECT id, item FROM shop_order WHERE snowflake_machine(id) = 7 ORDER BY id"
    )
    assert stored == list(zip(ids, ["tea", "jam", "rye"]))
    assert sent == {"id": str(ids[0]), "item": "tea"}


def test_uuids_and_js_ids_are_read_back(app):
    events, tickets = app.evaluate(
        "def make(M): return [M.objects.create(), *M.objects.bulk_create([M(), M()])]",
        "[[row.id for row in make(model)] for model in (Event, Ticket)]",
    )
    assert events == app.db.column("SELECT id::text FROM shop_event ORDER BY id")
    assert [UUID(id).version for id in events] == [7, 7, 7]
    assert tickets == app.db.column("SELECT id FROM shop_ticket ORDER BY id")
    assert len(tickets) == 3 and max(tickets) < 2**53


def test_saving_keeps_an_id(app):
    made = app.evaluate(
        """
order = Order(item="tea")
order.save()
made = order.id
order.item = "jam"
order.save()
Order.objects.create(id=5, item="given")
""",
        "made",
    )
    assert app.db.rows("TABLE shop_order ORDER BY id") == [(5, "given"), (made, "jam")]


def test_a_second_migration_finds_nothing(app):
    assert "No changes detected" in app.manage("makemigrations", "--check")
    assert "No migrations to apply" in app.manage("migrate")
    default = None if app.version == "3.2" else "snowflake_id('js'::snowflake_layout)"
    assert printed_default(app.db, "shop_ticket") == default


def test_djangos_own_tests_run_in_a_database_from_the_migrations(app):
    assert "Applying shop.0001_snowflake... OK" in app.manage("test", "--verbosity=2")


def test_flush_leaves_the_keys(app):
    code = make_key(app.db)
    app.db.execute("INSERT INTO shop_order VALUES (1, 'tea')")
    app.manage("flush", "--no-input")
    assert app.db.rows("TABLE shop_order") == []
    assert still_decodes(app.db, code)


def test_the_application_goes_on_in_a_restored_dump(app):
    code = make_key(app.db)
    before = app.evaluate("", "Order.objects.create(item='tea').id")
    app.db = restored_copy(app.db)
    assert "No migrations to apply" in app.manage("migrate")
    after = app.evaluate("", "Order.objects.create(item='jam').id")
    assert app.db.column("SELECT id FROM shop_order ORDER BY id") == [before, after]
    assert still_decodes(app.db, code)


def test_the_key_migration_makes_a_key_and_leaves_one_that_is_there(app, tmp_path):
    shutil.copytree(app.directory, tmp_path, dirs_exist_ok=True)
    app.directory = tmp_path
    app.manage("makemigrations", "shop", "--empty", "--name", "keys")
    (file,) = tmp_path.glob("shop/migrations/*_keys.py")
    app.edit(file, "operations = [", "operations = [\n" + snippet("django-seed"))
    app.manage("migrate")
    code = app.db.value("SELECT short_code_encode(42, 'links')")
    app.manage("migrate", "shop", "0002")
    app.manage("migrate")
    assert still_decodes(app.db, code)
