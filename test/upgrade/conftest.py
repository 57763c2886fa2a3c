"""Switching the installed files between a release and this checkout."""

import os
from pathlib import Path

import pytest
from releases import VERSIONS, Installation

from harness.process import run, scratch_directory


@pytest.fixture(scope="session", autouse=True)
def own_installations(worker_id):
    """The tests swap their files, so each of pytest's workers needs copies."""
    variables = set() if worker_id == "master" else {"SNOWFLAKE_BINDIR", "SNOWFLAKE_OLD_BINDIR"}
    with scratch_directory() as scratch:
        for variable in variables & set(os.environ):
            bindir = Path(os.environ[variable])
            parts = run(bindir / "pg_config", "--bindir", "--sharedir", "--pkglibdir").splitlines()
            root = Path(os.path.commonpath(parts))
            run("cp", "-al", root, scratch / variable)
            os.environ[variable] = str(scratch / variable / bindir.relative_to(root))
        yield


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def files(version):
    """Starts with the release installed."""
    if "SNOWFLAKE_RELEASES" not in os.environ:
        pytest.skip("the git history doesn't have the released commits")
    installation = Installation(version, Path(os.environ["SNOWFLAKE_BINDIR"]))
    if not installation.release.exists():
        pytest.skip("that release doesn't support this server")
    installation.use_release()
    yield installation
    installation.use_current()


@pytest.fixture
def server(files, server):
    """A server on which the release made the extension."""
    return server
