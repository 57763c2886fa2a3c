"""Assertions and small tools that several test files share."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier

import pytest
from psycopg import errors

MARK = "snowflake_internal.snowflake_mark"
NEW_ID = "SELECT snowflake_id()"
TABLES = ["short_code_keys", "snowflake_machine_registry", "idempotency_keys", "idempotency_roles"]
# Stores one row in each.
FILL_TABLES = """SELECT short_code_create_key('k'), snowflake_register_machine('m'),
    idempotency_grant('pg_monitor'), idempotency_complete('s', 'k', token, '1')
    FROM idempotency_claim('s', 'k')"""
ISOLATION_LEVELS = ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"]


def owned_database(server):
    server.execute("CREATE ROLE keeper LOGIN", "CREATE DATABASE app OWNER keeper")
    return server.other("app", "keeper")


def new_ids(database, count=1000):
    return database.column(f"{NEW_ID} FROM generate_series(1, {count})")


def rises(values):
    return all(earlier < later for earlier, later in zip(values, values[1:]))


@contextmanager
def refusal():
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="the clock is .* behind") as info:
        yield info


def assert_stays_above(server, highest, database=None):
    """With the clock far behind: a refusal, and with no limit on the lead, only greater ids."""
    database = database or server
    with refusal():
        database.value(NEW_ID)
    server.set("snowflake.max_lead", -1)
    assert rises([highest, *new_ids(database)])
    server.set("snowflake.max_lead", 0)


def at_once(databases, work):
    """Runs work(session, number) on a connection to each database, and returns the results."""
    barrier = Barrier(len(databases))

    def connect_and_work(database, number):
        with database.connect() as session:
            barrier.wait(60)
            return work(session, number)

    with ThreadPoolExecutor(len(databases)) as pool:
        return list(pool.map(connect_and_work, databases, range(len(databases))))
