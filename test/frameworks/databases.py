"""What the tests of every framework do to a database."""

from itertools import count

from harness.process import run

names = (f"shop{n}" for n in count())


def empty_database(beside):
    """A new database on the same server, without the extension."""
    database = beside.other(next(names))
    beside.execute(f"CREATE DATABASE {database.name}")
    return database


def clone(db):
    """A new database with this one as its template, which is quicker than migrating again."""
    copy = db.other(next(names))
    db.other("postgres").execute(f"CREATE DATABASE {copy.name} TEMPLATE {db.name}")
    return copy


def restored_copy(db):
    """A new database, loaded from a dump of this one."""
    copy = empty_database(db)
    copy.psql(run(db.bindir / "pg_dump", db.dsn))
    return copy


def printed_default(db, table):
    return db.value(
        """SELECT column_default FROM information_schema.columns
           WHERE table_name = %s AND column_name = 'id'""",
        table,
    )


def make_key(db):
    """Makes a short-code key, and returns a code of it."""
    db.execute("SELECT short_code_create_key('links', length => 7)")
    return db.value("SELECT short_code_encode(42, 'links')")


def still_decodes(db, code):
    return db.value("SELECT short_code_decode(%s, 'links')", code) == 42
