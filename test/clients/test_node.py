"""node-postgres. The assertions are in node_postgres.js."""

import os
from pathlib import Path

from harness.manual import snippet
from harness.process import run
from harness.server import PORT


def test_ids_stay_exact_in_javascript(db):
    db.execute(snippet("client-schema"))
    where = {"PGHOST": str(db.host), "PGPORT": str(PORT), "PGDATABASE": db.name, "PGUSER": db.user}
    script = Path(__file__).with_name("node_postgres.js")
    assert run("node", script, snippet("node-postgres"), env=os.environ | where) == "exact\n"
