"""The server's own nextval() and setval() on a converted sequence."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors
from sequences import CONVERT, CUSTOM, INSERT, LAST, create, preload
from support import warnings_of

from harness.process import wait_until

DIRECT_CALLS = [
    "SELECT nextval('t_id_seq')",
    "SELECT nextval(pg_get_serial_sequence('t', 'id'))",
    "WITH one AS (SELECT (SELECT nextval('t_id_seq'::text)) AS id) SELECT id FROM one",
    "SELECT inlined()",
    "SELECT bound()",
    "INSERT INTO filled DEFAULT VALUES RETURNING id",
    "EXECUTE prepared",
]
DIRECT_CALLERS = """
CREATE FUNCTION inlined() RETURNS bigint LANGUAGE sql AS $$SELECT NextVal('t_id_seq')$$;
CREATE FUNCTION bound() RETURNS bigint RETURN nextval('t_id_seq');
CREATE TABLE filled (id bigint);
CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN NEW.id := nextval('t_id_seq'); RETURN NEW; END$$;
CREATE TRIGGER fill BEFORE INSERT ON filled FOR EACH ROW EXECUTE FUNCTION fill();
PREPARE prepared AS SELECT nextval('t_id_seq')"""


@pytest.mark.parametrize("is_preloaded", [True, False])
def test_a_direct_nextval_gives_an_id_if_preloaded_and_fails_if_not(db, is_preloaded):
    create(db)
    if is_preloaded:
        preload(db)
    with db.connect() as session:
        session.execute(DIRECT_CALLERS)
        assert [session.value(call) for call in DIRECT_CALLS] == list(range(2, 9))
        db.execute("SELECT snowflake_convert_sequence('t_id_seq', 'js')")
        session.execute(INSERT)  # which loads the library
        for call in DIRECT_CALLS:
            if is_preloaded:
                id = session.value(call)
                assert 2**40 < id < 2**53 and session.row(LAST) == (id, id, id), call
            else:
                with pytest.raises(errors.SequenceGeneratorLimitExceeded):
                    session.execute(call)


def test_a_plan_from_before_the_extension_is_redirected_too(db):
    db.execute("DROP EXTENSION snowflake")
    create(db)
    preload(db)
    with db.connect() as session:
        session.execute("PREPARE p AS SELECT nextval(pg_get_serial_sequence('t', 'id'))")
        assert session.value("EXECUTE p") == 2
        db.execute("CREATE EXTENSION snowflake", CONVERT)
        assert session.value("EXECUTE p") > 2**53


def test_a_direct_nextval_needs_a_preset(db):
    create(db)
    preload(db)
    db.execute(f"SELECT snowflake_convert_sequence('t_id_seq', '{CUSTOM}')", INSERT)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="not a preset"):
        db.execute("SELECT nextval('t_id_seq')")


def test_a_conversion_names_the_functions_that_need_the_preload(db):
    create(db)
    db.execute(DIRECT_CALLERS)
    assert [warning.split()[1] for warning in warnings_of(db, CONVERT)] == [
        "public.inlined()",
        "public.bound()",
        "public.fill()",
    ]


@pytest.mark.parametrize("name", ["s", "seq", "l"])
def test_our_own_functions_are_not_taken_for_callers(db, name):
    db.execute(f"CREATE SEQUENCE {name}")
    for function in ["convert", "revert"]:
        assert warnings_of(db, f"SELECT snowflake_{function}_sequence('{name}')") == []


def test_those_of_other_extensions_are(db):
    db.execute(
        """CREATE SEQUENCE s; CREATE EXTENSION pgcrypto;
           CREATE FUNCTION f() RETURNS bigint RETURN nextval('s') + snowflake_nextval('s');
           ALTER EXTENSION pgcrypto ADD FUNCTION f()"""
    )
    (warning,) = warnings_of(db, "SELECT snowflake_convert_sequence('s')")
    assert "public.f()" in warning
    with pytest.raises(errors.DependentObjectsStillExist, match="public.f"):
        db.execute("SELECT snowflake_revert_sequence('s')")


@pytest.mark.parametrize("is_prepared", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        "SELECT nextval('t_id_seq')",
        "SELECT nextval('t_id_seq') FROM other LIMIT 1",
        "INSERT INTO other VALUES (nextval('t_id_seq')) RETURNING id",
    ],
)
def test_a_call_that_waits_for_the_conversion_gets_an_id(db, call, is_prepared):
    create(db)
    preload(db)
    db.execute("CREATE TABLE other AS SELECT 0::bigint AS id")
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND pid = %s"
    with db.connect() as client, db.connect() as admin, ThreadPoolExecutor(1) as pool:
        client.execute(f"PREPARE p AS {call}; EXECUTE p")
        admin.execute(f"BEGIN; {CONVERT}")
        id = pool.submit(client.value, "EXECUTE p" if is_prepared else call)
        wait_until(lambda: admin.rows(waiting, client.info.backend_pid))
        admin.execute("COMMIT")
        assert id.result() > 2**53


@pytest.mark.parametrize(
    "block",
    [
        "SELECT setval('t_id_seq', nextval('t_id_seq') + 99)",
        "SELECT setval('t_id_seq', nextval('t_id_seq') + 100, false) FROM t",
        f"{INSERT}; SELECT setval('t_id_seq', currval('t_id_seq') + 99)",
        "SELECT nextval('t_id_seq'); SELECT reserve(currval('t_id_seq') + 1)",
        "SELECT nextval('t_id_seq'); SELECT reserve_by_text(currval('t_id_seq') + 1)",
        """DO $$ DECLARE s regclass := 't_id_seq'; first bigint := nextval(s);
           BEGIN PERFORM nextval('other'), setval(s, first + 99); END $$""",
    ],
)
def test_a_block_of_values_cannot_be_reserved(db, block):
    create(db)
    preload(db)
    db.execute(
        """CREATE FUNCTION reserve(bigint) RETURNS bigint RETURN setval('t_id_seq', $1);
           CREATE FUNCTION reserve_by_text(bigint) RETURNS bigint LANGUAGE sql
               AS $$SELECT setval('t_id_seq', $1)$$;
           CREATE SEQUENCE other""",
        block,
        CONVERT,
        "SELECT snowflake_convert_sequence('other')",
    )
    with pytest.raises(errors.FeatureNotSupported, match="cannot reserve the values"):
        db.execute(block)


def test_a_loader_can_still_set_the_sequence_to_the_highest_id(db):
    create(db)
    preload(db)
    with db.connect() as session:
        session.execute(CONVERT)
        for reset in ["max(id)", "max(id) + 1, false", "min(id)", "max(9e18)::bigint"]:
            session.execute(f"SELECT nextval('t_id_seq'); {INSERT}")
            assert session.value(f"SELECT setval('t_id_seq', {reset}) FROM t") > 0
    db.execute(INSERT, "SELECT setval('t_id_seq', max(id) + 1) FROM t")
    db.execute("CREATE SEQUENCE plain; SELECT setval('plain', snowflake_id() + 100)")


@pytest.mark.parametrize("function", ["counter_block", "counter_stripe"])
def test_a_converted_sequence_is_no_counter(db, function):
    create(db)
    preload(db)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="is no counter"):
        db.execute(CONVERT, f"SELECT {function}('t_id_seq')")
