"""Loading rows with COPY, and telling by the WAL whether they were stored in batches."""

ROWS = 5000


def copy(session, command="t (n) FROM STDIN", lines=None):
    with session.cursor().copy(f"COPY {command}") as stream:
        stream.write("".join(f"{line}\n" for line in lines or range(ROWS)))


def wal_bytes_a_row(session, column):
    session.execute(f"DROP TABLE IF EXISTS t; CREATE TABLE t (id {column}, n integer)")
    start = session.value("SELECT pg_current_wal_insert_lsn()")
    copy(session)
    return session.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start) / ROWS


def is_batched(session, type, default):
    """Beside the same call in a function that COPY can't see into."""
    session.execute(
        f"""DROP FUNCTION IF EXISTS opaque CASCADE; CREATE FUNCTION opaque() RETURNS {type}
            LANGUAGE plpgsql AS $$BEGIN RETURN {default}; END$$"""
    )
    singly = wal_bytes_a_row(session, f"{type} DEFAULT opaque()")
    return wal_bytes_a_row(session, f"{type} DEFAULT {default}") < singly * 2 / 3
