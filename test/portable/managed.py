"""Databases as a managed service gives them: to a role that owns one, and has no other right."""

from itertools import count

from harness.portable import portable_sql

numbers = count()


def blank_database(server):
    name = f"tenant{next(numbers)}"
    server.execute(f"CREATE ROLE {name} LOGIN", f"CREATE DATABASE {name} OWNER {name}")
    return server.other(name, name)


def portable_database(server, machine_id=7):
    database = blank_database(server)
    database.execute(portable_sql())
    if machine_id is not None:
        database.execute(f"SELECT snowflake_set_machine_id({machine_id})")
    return database


def as_superuser(database):
    return database.other(user="postgres")


def as_guest(database):
    """Another role, which may only connect."""
    name = f"guest{next(numbers)}"
    as_superuser(database).execute(f"CREATE ROLE {name} LOGIN")
    return database.other(user=name)
