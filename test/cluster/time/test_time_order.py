"""ORDER BY the time of a Snowflake id uses the index on the id."""

import pytest
from plans import scan_nodes

SHAPES = {
    "plain": "",
    "partitioned": """PARTITION BY RANGE (id);
        CREATE TABLE t1 PARTITION OF t
            FOR VALUES FROM (MINVALUE) TO (snowflake_floor('2025-01-02'));
        CREATE TABLE t2 PARTITION OF t
            FOR VALUES FROM (snowflake_floor('2025-01-02')) TO (MAXVALUE)""",
}


@pytest.fixture(params=SHAPES)
def events(db, request):
    """Three rows a minute, with equal times."""
    db.execute(
        f"""CREATE DOMAIN key AS bigint;
            CREATE TABLE t (id key PRIMARY KEY, n integer) {SHAPES[request.param]};
            INSERT INTO t SELECT snowflake_compose(
                    timestamptz '2025-01-01' + n / 3 * interval '1 min', 1, 2 - n % 3), n
                FROM generate_series(0, 8999) AS n;
            CREATE VIEW dated AS SELECT *, snowflake_time(id) AS created_at FROM t; ANALYZE"""
    )
    return db


def rows_read(db, query):
    return sum(node["Actual Rows"] for node in scan_nodes(db, query))


def test_the_first_and_the_latest_are_read_alone(events):
    for query in [
        "SELECT * FROM dated ORDER BY created_at DESC LIMIT 20",
        "SELECT n FROM dated ORDER BY created_at LIMIT 20",
        "SELECT n FROM dated ORDER BY created_at DESC, id DESC LIMIT 20",
        "SELECT n FROM t ORDER BY (snowflake_decode(id)).created_at DESC LIMIT 20 FOR UPDATE",
        "SELECT n FROM dated WHERE created_at < '2025-01-03' ORDER BY created_at DESC LIMIT 20",
        "SELECT count(*) FROM (SELECT FROM dated ORDER BY created_at DESC LIMIT 20) AS latest",
        "SELECT max(created_at) FROM dated",
    ]:
        assert rows_read(events, query) <= 22, query


def test_equal_times_stay_equal_where_a_query_can_tell(events):
    for query, rows in [
        ("SELECT n FROM dated ORDER BY created_at, n LIMIT 3", [0, 1, 2]),
        ("SELECT n FROM dated ORDER BY created_at, id DESC LIMIT 3", [0, 1, 2]),
        ("SELECT n / 3 FROM dated ORDER BY created_at FETCH FIRST ROW WITH TIES", [0, 0, 0]),
        ("SELECT DISTINCT ON (created_at) n / 3 FROM dated ORDER BY created_at LIMIT 2", [0, 1]),
        ("SELECT count(*) FROM dated GROUP BY created_at ORDER BY created_at LIMIT 1", [3]),
        ("SELECT rank() OVER (ORDER BY created_at) FROM dated ORDER BY created_at LIMIT 2", [1, 1]),
        ("SELECT DISTINCT ON (created_at) n FROM dated ORDER BY created_at, id LIMIT 2", [2, 5]),
        (
            """SELECT row_number() OVER (ORDER BY created_at, n) FROM dated
               ORDER BY created_at LIMIT 3""",
            [1, 2, 3],
        ),
    ]:
        assert events.column(query) == rows, query


def test_a_subtotal_has_no_time_whatever_ids_it_sums(db):
    db.execute("CREATE TABLE t AS SELECT n::bigint << 22 AS id, n FROM generate_series(1, 4) AS n")
    query = """SELECT count(*) FROM t GROUP BY ROLLUP (n % 2, snowflake_time(id))
               ORDER BY snowflake_time(id) DESC"""
    assert db.column(query)[3:] == [1, 1, 1, 1]


def test_a_layout_for_each_row_is_no_order_of_ids(db):
    db.execute(
        """CREATE TABLE t (id bigint, layout snowflake_layout);
           INSERT INTO t VALUES (1, 'default'), (2, 'twitter')"""
    )
    assert db.column("SELECT id FROM t ORDER BY snowflake_time(id, layout)") == [2, 1]


def test_other_orders_and_other_ids_are_left_alone(events):
    events.execute(
        """CREATE FUNCTION by_text(timestamptz, timestamptz) RETURNS integer IMMUTABLE
               RETURN bttextcmp($2::text COLLATE "C", $1::text);
           CREATE OPERATOR <<<
               (LEFTARG = timestamptz, RIGHTARG = timestamptz, FUNCTION = timestamptz_gt);
           CREATE OPERATOR CLASS backwards FOR TYPE timestamptz USING btree
               AS OPERATOR 1 <<<, OPERATOR 3 =, FUNCTION 1 by_text"""
    )
    for query, first in [
        ("SELECT n / 3 FROM dated ORDER BY created_at USING <<<", 2999),
        ("SELECT n / 3 FROM t ORDER BY snowflake_time(id + 0)", 0),
        ("SELECT x FROM t, unnest('{4194304, 0}'::bigint[]) AS x ORDER BY snowflake_time(x)", 0),
    ]:
        assert events.value(f"{query} LIMIT 1") == first, query


def test_an_index_on_the_time_itself_goes_on_serving(events):
    events.execute("CREATE INDEX ON t ((n % 100), snowflake_time(id))")
    assert (
        rows_read(events, "SELECT * FROM dated WHERE n % 100 = 0 ORDER BY created_at LIMIT 5") <= 6
    )


def test_so_does_one_on_the_time_alone_where_the_id_has_none(events):
    events.execute("ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE INDEX ON t (snowflake_time(id))")
    assert rows_read(events, "SELECT * FROM dated ORDER BY created_at LIMIT 5") <= 6
