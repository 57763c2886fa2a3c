"""Switching the installed files between the last release and this checkout."""

import os
from pathlib import Path

import pytest

from harness.process import run


class Installation:
    def __init__(self, release, bindir):
        def folder(option):
            return Path(run(bindir / "pg_config", option).strip())

        self.release = release
        files = [folder("--pkglibdir") / "snowflake.so"]
        files += [folder("--sharedir") / "extension/snowflake.control"]
        self.current = {file: file.read_bytes() for file in files}

    def use_release(self):
        self._install({file: (self.release / file.name).read_bytes() for file in self.current})

    def use_current(self):
        self._install(self.current)

    def _install(self, contents):
        # As new files, like a package manager: running backends have the old ones mapped.
        for file, content in contents.items():
            file.unlink()
            file.write_bytes(content)


@pytest.fixture
def files():
    """Starts with the release installed."""
    if "SNOWFLAKE_RELEASE" not in os.environ:
        pytest.skip("the git history doesn't have the released commit")
    installation = Installation(
        Path(os.environ["SNOWFLAKE_RELEASE"]), Path(os.environ["SNOWFLAKE_BINDIR"])
    )
    installation.use_release()
    yield installation
    installation.use_current()


@pytest.fixture
def server(files, server):
    """A server on which the release made the extension."""
    return server
