"""In bulk, a converted sequence skips work. Nothing may be able to tell it from bigserial."""

import random

import pytest
from copying import copy
from psycopg import errors

SEED = 30
SEEN = "currval('t_id_seq'), lastval()"
# Its labels are lies, which the server allows.
TOOLS = f"""
CREATE FUNCTION spy(integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    SET search_path FROM CURRENT AS $$BEGIN RAISE NOTICE '% %', {SEEN}; RETURN $1; END$$;
CREATE FUNCTION spy_on() RETURNS trigger LANGUAGE plpgsql
    AS $$BEGIN PERFORM spy(pg_backend_pid()); RETURN NEW; END$$;
CREATE FUNCTION add(integer, integer) RETURNS integer LANGUAGE sql AS 'SELECT spy($1 + $2)';
CREATE AGGREGATE total(integer) (SFUNC = add, STYPE = integer, INITCOND = 0, PARALLEL = SAFE);
CREATE DOMAIN watched AS integer CHECK (spy(coalesce(VALUE, pg_backend_pid())) > 0);
CREATE VIEW watching AS SELECT spy(n) AS n FROM generate_series(1, 2) AS n"""
TABLE = "CREATE TABLE t (id bigserial, n integer UNIQUE, m integer)"
PARTITIONED = f"{TABLE} PARTITION BY LIST (n); CREATE TABLE part PARTITION OF t DEFAULT"
TRIGGER = "CREATE TRIGGER {0} {1} ON {2} FOR EACH {3} EXECUTE FUNCTION spy_on()".format
FEATURES = [
    TRIGGER("a", "BEFORE INSERT", "t", "ROW"),
    TRIGGER("b", "AFTER INSERT", "t", "ROW"),
    TRIGGER("c", "AFTER INSERT", "t", "STATEMENT"),
    TRIGGER("d", "BEFORE UPDATE", "t", "ROW"),
    "CREATE TABLE log (n integer);"
    "CREATE RULE r AS ON INSERT TO t DO ALSO INSERT INTO log SELECT spy(pg_backend_pid())",
    "CREATE SEQUENCE s START 1000000; ALTER TABLE t ADD other bigint DEFAULT nextval('s')",
    "ALTER TABLE t ADD ticket bigint GENERATED ALWAYS AS IDENTITY (START 2000000)",
    "ALTER TABLE t ADD again bigint DEFAULT nextval('t_id_seq')",
    "ALTER TABLE t ALTER m SET DEFAULT spy(pg_backend_pid())",
    "ALTER TABLE t ADD CHECK (spy(n) > 0)",
    "ALTER TABLE t ADD made integer GENERATED ALWAYS AS (spy(n)) STORED",
    "ALTER TABLE t ADD unset watched",
    "CREATE INDEX ON t (spy(n))",
    "CREATE INDEX ON t (m) WHERE spy(n) > 0",
    "ALTER TABLE t ADD FOREIGN KEY (m) REFERENCES t (n)",
    """ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (spy(n) > 0);
       GRANT ALL ON t, t_id_seq, watching TO PUBLIC""",
]
TABLES = [TABLE, PARTITIONED, f"{PARTITIONED}; {TRIGGER('e', 'BEFORE INSERT', 'part', 'ROW')}"]

# Each draws for the rows from {a} to {b}, which are new.
ROWS = "generate_series({a}, {b}) AS g"
INSERT = "INSERT INTO t (n)"
BULK = f"{INSERT} SELECT g FROM {ROWS}"
STATEMENTS = [
    BULK,
    f"{INSERT} VALUES ({{a}})",
    f"{INSERT} VALUES ({{a}}), ({{a}} + 1), ({{b}})",
    f"{INSERT} VALUES (generate_series({{a}}, {{b}}))",
    f"{INSERT} SELECT spy(g) FROM {ROWS}",
    f"{INSERT} SELECT g::watched FROM {ROWS}",
    f"{BULK} WHERE array_in(ARRAY[g]::text::cstring, 'watched'::regtype, -1) IS NOT NULL",
    f"{BULK} WHERE spy(g) > 0",
    f"{BULK} WHERE (SELECT total(x) FROM generate_series(g, g) AS x) > 0",
    f"{BULK} WHERE table_to_xml('watching', g > 0, false, '') IS NOT NULL",
    f"{BULK}, json_to_record(json_build_object('x', g)) AS (x watched)",
    f"{BULK}, xmltable('/a' PASSING xmlelement(NAME a, g) COLUMNS x watched PATH '.')",
    f"{INSERT} SELECT {{a}} UNION ALL SELECT spy(g) FROM {ROWS} WHERE g > {{a}}",
    f"{INSERT} SELECT j.x FROM ((SELECT spy(g) AS x FROM {ROWS}) AS s CROSS JOIN (SELECT) AS o) j",
    f"{BULK} RETURNING id",
    f"{BULK} RETURNING {SEEN}",
    f"{BULK} RETURNING (SELECT lastval() WHERE n > 0)",
    f"{INSERT} SELECT least(g, {{b}} - 1) FROM {ROWS} ON CONFLICT DO NOTHING",
    f"{BULK} UNION ALL SELECT 1 UNION SELECT 1 ORDER BY 1 DESC ON CONFLICT (n) DO UPDATE SET m = 1",
    f"MERGE INTO t USING {ROWS} ON n = g WHEN NOT MATCHED THEN INSERT (n) VALUES (g)",
    f"WITH made AS ({BULK} RETURNING id) SELECT {SEEN} FROM made",
    f"WITH first AS ({INSERT} VALUES ({{b}} + 1)) {BULK}",
    f"{INSERT} SELECT g + 0 / (g - {{b}}) FROM {ROWS}",
    f"DO $$BEGIN {BULK}; RAISE NOTICE '% %', {SEEN}; END$$",
    f"""DO $$DECLARE made bigint; BEGIN FOR made IN {BULK} RETURNING id
        LOOP RAISE NOTICE '% %', {SEEN}; END LOOP; END$$""",
    f"""DO $$BEGIN BEGIN {INSERT} SELECT g + 0 / (g - {{b}}) FROM {ROWS};
        EXCEPTION WHEN division_by_zero THEN {INSERT} VALUES ({{a}}); END; END$$""",
    f"""CREATE OR REPLACE FUNCTION pg_temp.load() RETURNS bigint LANGUAGE sql
        AS $${BULK}; SELECT lastval()$$; SELECT pg_temp.load()""",
    f"BEGIN; DECLARE c CURSOR FOR SELECT {SEEN} FROM {ROWS}; FETCH c; {BULK}; FETCH c; COMMIT",
    f"BEGIN; SAVEPOINT s; {BULK}; ROLLBACK TO s; SELECT {SEEN}; {INSERT} VALUES ({{a}}); COMMIT",
    "EXECUTE prepared({a}, {b})",
    "COPY t (n) FROM STDIN",
    "COPY t (n) FROM STDIN WHERE spy(n) > 0",
    "COPY t (n, m) FROM STDIN",  # which fails at its last line
]


def run(session, statement, a, b):
    """Returns the values that it gave."""
    if statement.startswith("COPY"):
        lines = [*(f"{n}\t1" for n in range(a, b)), "x"] if "m)" in statement else range(a, b + 1)
        copy(session, statement.removeprefix("COPY "), lines)
        return []
    cursor = session.execute(statement.format(a=a, b=b))
    values = []
    while True:
        values += [v for row in (cursor.fetchall() if cursor.description else []) for v in row]
        if not cursor.nextset():
            return values


def is_id(value):
    """The other sequences lie in between."""
    return isinstance(value, int) and not 10**6 <= value < 2**53


def story(db, schema, setup, statements):
    """What each statement saw and left in currval() and lastval(), with rows in place of ids."""
    with db.connect(options=f"-c search_path={schema},public") as session:
        session.execute(f"CREATE SCHEMA {schema}; GRANT USAGE ON SCHEMA {schema} TO PUBLIC")
        session.execute(f"{TOOLS}; {setup[0]}; {INSERT} VALUES (1)")
        session.execute("; ".join(setup[1:]))
        if schema == "ours":
            session.execute("SELECT snowflake_convert('t')")
        session.execute(f"{INSERT} VALUES (2)")
        session.execute("PREPARE prepared (int, int) AS " + BULK.format(a="$1", b="$2"))
        heard = []
        session.add_notice_handler(lambda n: heard.extend(map(int, n.message_primary.split())))
        told = []
        for number, statement in enumerate(statements, 1):
            session.execute("SET ROLE pg_monitor" * ("POLICY" in str(setup)))
            try:
                heard += run(session, statement, number * 10, number * 10 + 3)
            except (errors.DataError, errors.NotSupportedError) as error:
                heard.append(error.sqlstate)
            heard += session.row(f"SELECT {SEEN}")
            session.execute("RESET ROLE")
            rows = dict(session.rows("SELECT id, 'row ' || n FROM t"))
            told.append((statement, [rows.get(v) if is_id(v) else v for v in heard]))
            heard.clear()
    return told


def setups():
    draw = random.Random(SEED)
    alone = [[table] for table in TABLES] + [[TABLE, feature] for feature in FEATURES]
    return alone + [[draw.choice(TABLES), *draw.sample(FEATURES, 2)] for _ in range(4)]


@pytest.mark.parametrize("number, setup", enumerate(setups()), ids=range(len(setups())))
def test_currval_and_lastval_are_as_with_bigserial(db, number, setup):
    statements = random.Random(SEED + number).sample(STATEMENTS, len(STATEMENTS))
    theirs, ours = (story(db, schema, setup, statements) for schema in ["theirs", "ours"])
    assert any(str(value).startswith("row") for _, seen in theirs for value in seen)
    for expected, found in zip(theirs, ours):
        assert found == expected


@pytest.mark.parametrize("load", [BULK, f"{BULK} RETURNING id", "COPY t (n) FROM STDIN"])
def test_a_plain_load_writes_no_more_wal_than_with_bigserial(cluster, load):
    server = cluster.start({"autovacuum": "off"})

    def wal(convert):
        server.execute(f"DROP TABLE IF EXISTS t; {TABLE}; {FEATURES[3]}", convert)
        start = server.value("SELECT pg_current_wal_insert_lsn()")
        with server.connect() as session:  # in which the load is the library's first use
            run(session, load, 1, 5000)
            assert session.row(f"SELECT {SEEN}") == session.row("SELECT max(id), max(id) FROM t")
        return server.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start)

    server.execute(TOOLS)
    assert wal("SELECT snowflake_convert('t')") / wal("SELECT") < 1.1


FAR = """CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
    CREATE FOREIGN TABLE far (n integer) SERVER files OPTIONS (filename '/dev/null')"""
SOME = BULK.format(a=1, b=9)
DRAW = "snowflake_nextval('t_id_seq')"


def test_only_an_insert_that_can_run_no_code_of_others_takes_the_short_way(db):
    db.execute(
        f"""{TOOLS}; {TABLE}; {FAR}; SELECT snowflake_convert('t');
            CREATE TABLE parent (n integer); CREATE TABLE heir () INHERITS (parent);
            CREATE TABLE childless (LIKE t INCLUDING DEFAULTS) PARTITION BY LIST (n);
            CREATE TABLE computed (n integer,
                id bigint DEFAULT snowflake_nextval(current_setting('app.sequence')::regclass));
            CREATE TABLE whole (LIKE t INCLUDING DEFAULTS) PARTITION BY LIST (spy(n));
            CREATE TABLE part PARTITION OF whole FOR VALUES IN (1)"""
    )

    def is_short(statement):
        return "_in_bulk" in "".join(db.column(f"EXPLAIN VERBOSE {statement}"))

    assert is_short(SOME)
    for statement in [
        f"SELECT {DRAW} FROM generate_series(1, 9)",
        f"UPDATE t SET id = {DRAW}",
        f"{INSERT} TABLE far",
        f"{INSERT} TABLE parent",
        f"{INSERT} SELECT n FROM heir UNION ALL SELECT n FROM heir",
        f"""{INSERT} SELECT length(j::text)
            FROM ((SELECT spy(n) AS x FROM heir) AS s CROSS JOIN heir) AS j""",
        f"""{INSERT} SELECT 1
            FROM ((SELECT spy(n) AS x FROM heir) AS s CROSS JOIN heir) AS j WHERE j::text <> ''""",
        f"{INSERT} SELECT spy(n) FROM heir GROUP BY 1",
        f"{SOME} WHERE pg_get_userbyid(g) <> ''",
        f"{SOME} ON CONFLICT (n) DO UPDATE SET m = 1",
        f"WITH gone AS (DELETE FROM heir) {SOME}",
        SOME.replace("INTO t", "INTO childless"),
        SOME.replace("INTO t", "INTO part"),
        SOME.replace("INTO t", "INTO computed"),
    ]:
        assert not is_short(statement), statement


def test_the_short_way_needs_the_right_to_the_function(db):
    db.execute(
        f"""{TABLE}; SELECT snowflake_convert('t'); GRANT ALL ON t, t_id_seq TO PUBLIC;
            REVOKE ALL ON FUNCTION snowflake_nextval FROM PUBLIC"""
    )
    with pytest.raises(errors.InsufficientPrivilege, match="snowflake_nextval"):
        db.execute("SET ROLE pg_monitor", SOME)


def test_a_call_outside_any_query_gives_ids_in_a_cast_and_within_a_copy(db):
    db.execute(
        f"""{TABLE}; SELECT snowflake_convert('t'); CREATE TABLE u AS SELECT generate_series(1, 3);
            CREATE CAST (snowflake_layout AS text) WITH FUNCTION snowflake_code AS ASSIGNMENT;
            CREATE FUNCTION by_cast(snowflake_layout) RETURNS text LANGUAGE plpgsql
                AS 'BEGIN RETURN $1; END';
            CREATE FUNCTION redraw() RETURNS boolean LANGUAGE plpgsql SET search_path = ''
            AS $$BEGIN
                ALTER TABLE public.u DROP IF EXISTS id,
                    ADD id bigint DEFAULT public.snowflake_nextval('public.t_id_seq');
                RETURN true; END$$;
            ALTER TABLE t ADD CHECK (redraw())"""
    )
    assert db.value("SELECT base62_decode(by_cast('default'))") > 2**53
    for statement in [
        "SELECT redraw();",
        "COPY (SELECT redraw()) TO STDOUT;",
        "COPY t (n) FROM STDIN;\n1\n\\.\n",
    ]:
        db.psql(statement)
        assert db.value("SELECT count(DISTINCT id) FROM u") == 3


IN_BULK = "snowflake_internal._snowflake_nextval_in_bulk({}, 'default', true)".format


def test_called_by_hand_it_keeps_two_sequences_apart(db):
    db.execute("CREATE SEQUENCE a; CREATE SEQUENCE b")
    with db.connect() as session:
        session.execute("SELECT snowflake_convert_sequence('a'), snowflake_convert_sequence('b')")
        query = f"SELECT s::text, {IN_BULK('s')} FROM unnest('{{a, a, b, b, a}}'::regclass[]) AS s"
        latest = dict(session.rows(query))
        assert session.row("SELECT currval('a'), currval('b')") == (latest["a"], latest["b"])


@pytest.mark.parametrize(
    "change", ["SAVEPOINT s; SET TRANSACTION READ ONLY", "SELECT snowflake_revert_sequence('a')"]
)
def test_called_by_hand_it_leaves_the_sequence_alone_once_things_have_changed(db, change):
    db.execute("CREATE SEQUENCE a; SELECT snowflake_convert_sequence('a')")
    call = IN_BULK("'a'")
    with db.connect() as session, session.transaction():
        session.execute(f"DECLARE c CURSOR FOR SELECT {call} FROM generate_series(1, 3); MOVE 2 c")
        session.execute(change)
        value = session.value("SELECT last_value FROM a")
        session.execute("CLOSE c")
        assert session.value("SELECT last_value FROM a") == value
