"""The portable edition in PGlite, which is PostgreSQL compiled to WebAssembly."""

import json
import time
from datetime import datetime
from pathlib import Path

from harness.manual import snippet
from harness.portable import portable_sql
from harness.process import run


def test_the_readmes_table_and_decode_run():
    _, table_and_decode = snippet("first-example").split("\n\n")
    script = f"{portable_sql()} SELECT snowflake_set_machine_id(7); {table_and_decode}"
    before = time.time()
    (row,) = json.loads(run("node", Path(__file__).with_name("pglite.js"), input=script))
    assert before < datetime.fromisoformat(row.pop("created_at")).timestamp() <= time.time()
    assert row == {"machine_id": 7, "counter": 0}
