"""SQL that was written against 0.1.0 gives the same results."""

import difflib
import subprocess
from pathlib import Path

import pytest

from harness.manual import snippet
from harness.process import PROJECT, run
from harness.server import PORT

# By test: a part of each line of 0.1.0's expected output that may now differ, and why.
DIFFERENCES = {
    "layouts": {'field "counter" takes time': "64 bits are now blamed on time, with a cure"},
    "short_codes": {"can make it with short_code_create_key": "the hint warns of a new secret"},
}


def changed_lines(expected, result):
    diff = list(difflib.ndiff(expected.splitlines(), result.splitlines()))
    return ([line for line in diff if line[0] == sign] for sign in "-+")


def test_the_released_script_is_frozen(files):
    name = "snowflake--0.1.0.sql"
    assert (PROJECT / "sql/releases" / name).read_text() == (
        files.release / "sql" / name
    ).read_text()


@pytest.mark.parametrize("updated", [False, True])
def test_the_releases_own_regression_tests_pass(files, cluster, tmp_path, updated):
    server = cluster.start(machine_id=None)
    files.use_current()
    if updated:
        server.psql(snippet("update"))

    pgxs = Path(run(server.bindir / "pg_config", "--pgxs").strip())
    names = sorted(file.stem for file in files.release.glob("expected/*.out"))
    subprocess.run(
        [pgxs.parents[1] / "test/regress/pg_regress", "--use-existing", f"--bindir={server.bindir}"]
        + [f"--host={server.host}", f"--port={PORT}", "--user=postgres", "--dbname=postgres"]
        + [f"--inputdir={files.release}", f"--outputdir={tmp_path}", *names],
        capture_output=True,
    )

    assert len(names) == 10
    for name in names:
        expected = (files.release / f"expected/{name}.out").read_text()
        lost, new = changed_lines(expected, (tmp_path / f"results/{name}.out").read_text())
        allowed = DIFFERENCES.get(name, {})
        assert [line for line in lost if not any(part in line for part in allowed)] == [], name
        # The list of members grows.
        assert name == "members" or len(new) == len(lost), (name, new)
