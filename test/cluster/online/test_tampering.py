"""An owner can reach neither a shadow nor a log, and gains nothing through their own functions."""

import pytest
from psycopg import errors
from widening import CALL, CHANGES, HIDDEN, assert_sound, family, leftovers, rows_of, width_of

OWNED = """ALTER TABLE parents OWNER TO {0}; ALTER TABLE children OWNER TO {0};
           GRANT CREATE ON SCHEMA public TO {0}"""
DEEDS = [
    "TABLE {}",
    "COPY {} TO STDOUT",
    "INSERT INTO {} DEFAULT VALUES",
    "DELETE FROM {}",
    "TRUNCATE {}",
    "ALTER TABLE {} ADD more text",
    "ALTER MATERIALIZED VIEW {} SET SCHEMA public",
    "CREATE INDEX ON {} ((1))",
    "DROP MATERIALIZED VIEW {}",
    "REFRESH MATERIALIZED VIEW {} WITH NO DATA",
    "CREATE RULE r AS ON INSERT TO {} DO NOTHING",
]
# An index's function is called for each row that is copied, and may do more than it says. It
# keeps DDL for when the table is empty.
SLY = """CREATE TABLE orders (statement text); GRANT ALL ON orders TO PUBLIC;
    CREATE FUNCTION act() RETURNS void LANGUAGE plpgsql AS $$DECLARE statement text; BEGIN
        FOR statement IN DELETE FROM public.orders o
            WHERE o.statement !~ '^(ALTER TABLE|CREATE|DECLARE)'
                OR NOT EXISTS (TABLE public.parents)
            RETURNING *
        LOOP EXECUTE statement; END LOOP; END$$;
    CREATE FUNCTION sly(text) RETURNS text IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN PERFORM public.act(); RETURN $1; END'"""


@pytest.fixture
def owner(db):
    family(db).execute(f"CREATE USER {db.name} IN ROLE pg_read_all_data", OWNED.format(db.name))
    return db.other(user=db.name)


def test_no_statement_reaches_them(db, owner, actor):
    db.execute(f"ALTER DEFAULT PRIVILEGES FOR ROLE {owner.user} GRANT ALL ON TABLES TO PUBLIC")
    call = actor(owner)
    call.start_until("swapping", CALL)
    owner.execute(CHANGES, "ANALYZE")
    hidden = [name for name in db.column(HIDDEN) if name.count("_") == 3]
    assert len(hidden) == 4
    for deed in DEEDS:
        for name in hidden:
            with pytest.raises(errors.Error):
                owner.execute(deed.format(name))
    assert owner.rows("SELECT FROM pg_stats WHERE schemaname = 'pg_toast'") == []
    with pytest.raises(errors.InsufficientPrivilege):
        owner.execute("ALTER TABLE children DISABLE TRIGGER ALL")
    rows = rows_of(db)
    call.finish()
    assert rows_of(db) == rows


def test_dropping_the_trigger_ends_the_call(db, owner, actor):
    call = actor(owner)
    call.start_until("swapping", CALL)
    name = db.value(
        "SELECT tgname FROM pg_trigger WHERE tgrelid = 'children'::regclass AND tgname ~ '^snow'"
    )
    owner.execute(f"DROP TRIGGER {name} ON children", CHANGES)
    with pytest.raises(errors.ObjectNotInPrerequisiteState):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


def test_the_trigger_function_writes_for_no_one_else(owner):
    with pytest.raises(errors.TriggerProtocolViolated):
        owner.execute(
            """CREATE TRIGGER mine AFTER INSERT ON parents FOR EACH ROW
               EXECUTE FUNCTION snowflake_internal._snowflake_log_change('1260')""",
            "INSERT INTO parents DEFAULT VALUES",
        )
    with pytest.raises(errors.TriggerProtocolViolated):
        owner.execute("SELECT snowflake_internal._snowflake_log_change()")


def test_an_owners_trigger_of_that_function_is_not_taken_for_the_log(db, owner):
    owner.execute(
        """CREATE TRIGGER a_decoy BEFORE TRUNCATE ON parents
           EXECUTE FUNCTION snowflake_internal._snowflake_log_change()""",
        CALL,
    )
    assert leftovers(db) == [] and db.rows("SELECT FROM pg_trigger WHERE tgname = 'a_decoy'")


@pytest.mark.parametrize("change", ["OWNER TO postgres", "SET ACCESS METHOD other"])
def test_a_table_that_changes_before_its_turn_gets_no_shadow(db, owner, actor, change):
    db.execute(
        """CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
           ALTER TABLE children DROP CONSTRAINT children_parent_fkey"""
    )
    call = actor(owner)
    call.start_until("preparing", CALL)
    db.execute(f"ALTER TABLE children {change}")
    with pytest.raises(errors.FeatureNotSupported, match="not an ordinary table of yours"):
        call.finish()
    assert leftovers(db) == []


def test_nor_does_a_catalog(db):
    with pytest.raises(errors.FeatureNotSupported, match="not an ordinary table"):
        db.execute("CALL snowflake_widen_online('{}', '{pg_inherits.inhseqno}')")


@pytest.mark.parametrize(
    "statement, error",
    [
        ("ALTER ROLE CURRENT_USER SUPERUSER", errors.InsufficientPrivilege),
        ("RESET ROLE", errors.InsufficientPrivilege),
        ("UPDATE public.parents SET name = 'lost' WHERE id = 1", errors.FeatureNotSupported),
        ("REINDEX TABLE public.parents", errors.ObjectNotInPrerequisiteState),
    ],
)
def test_an_indexs_function_runs_as_its_owner_and_loses_no_write(
    db, owner, actor, statement, error
):
    owner.execute(SLY, "CREATE INDEX ON children (sly(left(note, 9)))")
    call = actor(db)
    call.start_until("planned", CALL)
    db.execute(CHANGES)
    db.rows("INSERT INTO orders VALUES (%s) RETURNING 1", statement)
    with pytest.raises(error):
        call.finish()
    assert (width_of(db), leftovers(db)) == ("integer", [])


@pytest.mark.parametrize(
    "statement",
    [
        "ALTER TABLE public.parents ALTER name SET NOT NULL",
        "ALTER TABLE public.parents ADD CHECK (id < 0)",
        "ALTER TABLE public.parents ALTER name TYPE uuid USING NULL",
        "ALTER TABLE public.parents ADD size integer",
        "CREATE INDEX ON public.parents (name)",
        "ALTER TABLE public.parents DROP CONSTRAINT parents_name_key, ADD UNIQUE (name, id)",
    ],
)
def test_nothing_is_slipped_past_the_rows_while_the_files_are_empty(db, owner, actor, statement):
    # The server works out a constant when it plans the check, for an empty table too.
    owner.execute(SLY, "ALTER TABLE children ADD CHECK (id::text <> sly(''))")
    rows = rows_of(db)
    call = actor(owner)
    call.start_until("swapping", CALL)
    db.rows("INSERT INTO orders VALUES (%s) RETURNING 1", statement)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="was changed|not like its copy"):
        call.finish()
    db.execute("DELETE FROM orders")
    assert (rows_of(db), width_of(db), leftovers(db)) == (rows, "integer", [])
    assert_sound(db)


@pytest.mark.parametrize(
    "before, after",
    [
        ("INDEX {} (name)", "UNIQUE INDEX {} (name)"),
        ("UNIQUE INDEX {} (name)", "UNIQUE INDEX {} (name) NULLS NOT DISTINCT"),
        ("INDEX {} (name)", "INDEX {} (name DESC)"),
        ("INDEX {} (name) WHERE name > 'p'", "INDEX {} (name)"),
        (
            "INDEX {} USING gist (name gist_trgm_ops (siglen = 32))",
            "INDEX {} USING gist (name gist_trgm_ops)",
        ),
    ],
)
def test_no_index_gets_the_file_of_another(db, owner, actor, before, after):
    owner.execute(SLY, "ALTER TABLE children ADD CHECK (id::text <> sly(''))")
    db.execute("CREATE EXTENSION pg_trgm", f"CREATE {before.format('old ON parents')}")
    call = actor(owner)
    call.start_until("swapping", CALL)
    order = f"CREATE {after.format('ON public.parents')}; DROP INDEX public.old"
    db.rows("INSERT INTO orders VALUES (%s) RETURNING 1", order)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="not like its copy"):
        call.finish()


def test_no_file_is_swapped_under_a_cursor(db, owner, actor):
    owner.execute(SLY, "ALTER TABLE children ADD CHECK (id::text <> sly(''))")
    owner.execute("CREATE TABLE a_toy (size integer)")  # which is altered first
    call = actor(owner)
    call.start_until(
        "swapping", "CALL snowflake_widen_online('{parents, children}', '{a_toy.size}')"
    )
    db.execute("INSERT INTO orders VALUES ('DECLARE c CURSOR FOR TABLE public.a_toy')")
    with pytest.raises(errors.ObjectInUse, match="snowflake_widen_online"):
        call.finish()
