"""The portable edition, as `make portable` writes it."""

from functools import cache

from .process import PROJECT, run, scratch_directory


@cache
def portable_sql() -> str:
    with scratch_directory() as directory:
        file = directory / "portable.sql"
        # It must do without a server's headers and a compiler.
        run(
            "make",
            "-C",
            PROJECT,
            "portable",
            f"PORTABLE_SQL={file}",
            "PG_CONFIG=false",
            "CXX=false",
        )
        return file.read_text()
