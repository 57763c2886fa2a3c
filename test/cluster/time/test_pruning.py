"""No range of ids leads a server with a bug in its pruning to overlook a partition."""

import pytest
from plans import scans

NEW = 2**62
FILTERS = ["snowflake_time(id) > '2030-01-01'", "snowflake_between(id, '2030-01-01', 'infinity')"]
WITH_DEFAULT = f"""
    CREATE TABLE t (id bigint UNIQUE) PARTITION BY RANGE (id);
    CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (100000);
    CREATE TABLE t2 PARTITION OF t DEFAULT;
    INSERT INTO t SELECT generate_series(1, 1000) UNION SELECT {NEW};
    CREATE DOMAIN key AS bigint;
    CREATE VIEW u AS TABLE t UNION ALL TABLE t1;
    CREATE VIEW barred WITH (security_barrier) AS TABLE t"""
BY_TENANT = f"""
    CREATE TABLE t (tenant integer, id bigint, UNIQUE (tenant, id)) PARTITION BY RANGE (tenant, id);
    CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (1, MINVALUE) TO (1, MAXVALUE);
    CREATE TABLE t2 PARTITION OF t DEFAULT;
    INSERT INTO t VALUES (2, {NEW});
    CREATE TABLE above (LIKE t) PARTITION BY LIST (tenant)"""
SHARDS = """
    CREATE TABLE shards (id bigint) PARTITION BY LIST (sign(id));
    ALTER TABLE shards ATTACH PARTITION far.t DEFAULT"""
# The first minor release of each major one that has it.
FIRST_FIX = {15: 19, 16: 15, 17: 11, 18: 6, 19: 1}
BOTH_FIXES = {15: 20, 16: 16, 17: 12, 18: 7, 19: 1}


def lacks(db, fix):
    major, minor = divmod(int(db.value("SHOW server_version_num")), 10000)
    return minor < fix[major]


def link_to_itself(db, options=""):
    db.execute(
        f"""CREATE EXTENSION postgres_fdw; CREATE SCHEMA far;
            CREATE SERVER self FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{db.host}', dbname '{db.name}'{options});
            CREATE USER MAPPING FOR PUBLIC SERVER self OPTIONS (user 'postgres')""",
        "IMPORT FOREIGN SCHEMA public LIMIT TO (t) FROM SERVER self INTO far",
    )


@pytest.mark.parametrize("new", FILTERS)
def test_a_default_partition_is_read(db, new):
    db.execute(WITH_DEFAULT)
    link_to_itself(db)
    for query in [
        f"SELECT max(id) FROM t WHERE {new} OR id = 1",
        f"SELECT id FROM t WHERE {new} AND (id IS NOT NULL OR id = 1)",
        f"SELECT id FROM (SELECT id::key FROM t) k WHERE {new} AND (id IS NOT NULL OR id IS NULL)",
        f"SELECT id FROM u WHERE {new} AND (u IS NOT NULL OR id < 0)",
        f"SELECT id FROM barred WHERE {new} AND (id IS NOT NULL OR id = 1)",
        f"SELECT max(id) FROM far.t WHERE {new} OR id = 1",
    ]:
        assert db.column(query) == [NEW], query


@pytest.mark.parametrize("new", FILTERS)
def test_a_key_of_several_columns_loses_no_row(db, new):
    db.execute(BY_TENANT, "ALTER TABLE above ATTACH PARTITION t DEFAULT")
    link_to_itself(db)
    for table in ["t", "above", "far.t"]:
        assert db.column(f"SELECT id FROM {table} WHERE tenant = 2 AND {new}") == [NEW]


@pytest.mark.parametrize("new", FILTERS)
def test_the_index_serves_all_the_same(db, new):
    db.execute(WITH_DEFAULT)
    assert set(scans(db, f"SELECT * FROM t WHERE {new} OR id = 1")) == {
        "index on t1",
        "index on t2",
    }


@pytest.mark.parametrize("new", FILTERS)
def test_a_server_without_the_bug_prunes(db, new):
    is_mended = not lacks(db, FIRST_FIX)
    db.execute(WITH_DEFAULT)
    assert scans(db, f"SELECT * FROM t WHERE {new}") == ["index on t1", "index on t2"][is_mended:]


@pytest.mark.parametrize("new", FILTERS)
def test_a_server_without_either_prunes_by_several_columns_too(db, new):
    db.execute(BY_TENANT.replace("(1, MAXVALUE)", "(1, 100000)"))
    read = scans(db, f"SELECT * FROM t WHERE tenant = 1 AND {new}")
    assert ("index on t1" in read) == lacks(db, BOTH_FIXES)


@pytest.mark.parametrize("key", ["LIST (id)", "RANGE (tenant, kind)"])
def test_other_keys_are_at_no_risk(db, key):
    db.execute(
        f"""CREATE TABLE t (id bigint, tenant integer, kind integer) PARTITION BY {key};
            CREATE TABLE t1 PARTITION OF t DEFAULT"""
    )
    assert "ROW(" not in "".join(db.column(f"EXPLAIN SELECT * FROM t WHERE {FILTERS[0]}"))


def test_an_expression_in_the_key_may_be_the_id_behind_a_barrier_too(db):
    db.execute(
        """CREATE TABLE t (id bigint, tenant integer) PARTITION BY RANGE (tenant, (id + 0));
           CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0, 0) TO (9, 9);
           CREATE VIEW barred WITH (security_barrier) AS TABLE t"""
    )
    for table, new in zip(["t", "barred, (SELECT FROM t) AS other"], FILTERS):
        plan = "".join(db.column(f"EXPLAIN SELECT * FROM {table} WHERE {new}"))
        assert ("ROW(" in plan) == lacks(db, BOTH_FIXES), plan


def test_a_server_that_has_the_extension_gets_the_comparison_that_no_range_can_replace(db):
    db.execute(WITH_DEFAULT)
    link_to_itself(db, ", extensions 'snowflake'")
    query = "SELECT * FROM far.t WHERE snowflake_time(id) > (SELECT timestamptz '2030-01-01')"
    (remote,) = [line for line in db.column(f"EXPLAIN VERBOSE {query}") if "Remote SQL" in line]
    assert "snowflake_time" in remote


def test_no_internal_function_goes_to_another_server(db):
    db.execute(WITH_DEFAULT)
    link_to_itself(db, ", extensions 'snowflake'")
    db.execute(SHARDS)
    with db.connect() as session:
        session.execute("SET plan_cache_mode = force_generic_plan")
        for table in ["far.t", "shards"]:
            for new in ["snowflake_time(id) > $1", "snowflake_between(id, $1, 'infinity')"]:
                session.execute(
                    f"DEALLOCATE ALL; PREPARE q (timestamptz) AS SELECT * FROM {table} WHERE {new}"
                )
                plan = session.column("EXPLAIN VERBOSE EXECUTE q ('2030-01-01')")
                (remote,) = [line for line in plan if "Remote SQL" in line]
                assert "_snowflake" not in remote
                assert session.column("EXECUTE q ('2030-01-01')") == [NEW]


def test_a_foreign_partition_is_sent_no_range_that_its_server_could_prune_by(db):
    db.execute(WITH_DEFAULT)
    link_to_itself(db)
    db.execute(SHARDS)
    plan = db.column(f"EXPLAIN VERBOSE SELECT * FROM shards WHERE {FILTERS[0]}")
    (remote,) = [line for line in plan if "Remote SQL" in line]
    assert ("WHERE" not in remote) == lacks(db, BOTH_FIXES)
