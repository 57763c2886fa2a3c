"""psycopg, and SQLAlchemy."""

from datetime import datetime, timedelta, timezone

import pytest
import sqlalchemy
from sqlalchemy.orm import Session

from harness.manual import snippet
from harness.server import PORT


@pytest.fixture
def connection(db):
    db.execute(snippet("client-schema"))
    with db.connect() as connection:
        yield connection


def test_psycopg_gets_the_id_back(connection):
    names = {"connection": connection}
    exec(snippet("psycopg"), names)
    assert connection.rows("TABLE orders") == [(names["order_id"], "tea")]
    assert abs(names["created_at"] - datetime.now(timezone.utc)) < timedelta(minutes=10)


def test_psycopg_inserts_in_bulk(connection):
    cursor = connection.cursor()
    cursor.executemany("INSERT INTO orders (item) VALUES (%s)", [["tea"]] * 1000)
    with cursor.copy("COPY orders (item) FROM STDIN (FORMAT binary)") as copy:
        for _ in range(1000):
            copy.write_row(["jam"])
    assert (
        connection.column("SELECT item FROM orders ORDER BY id") == ["tea"] * 1000 + ["jam"] * 1000
    )


def test_psycopg_passes_binary_parameters(connection):
    def binary(query, *parameters):
        return connection.execute(query, parameters, binary=True, prepare=True).fetchone()

    at, layout = datetime(2024, 2, 29, tzinfo=timezone.utc), "twitter"
    (id,) = binary("SELECT snowflake_compose(%b, %b, %b, %b)", at, 5, 6, layout)
    assert binary("SELECT * FROM snowflake_decode(%b, %b)", id, layout) == (at, 5, 6)
    (uuid,) = binary("SELECT uuid7_at(%b)", at)
    assert binary("SELECT base62_decode_uuid(base62_encode_uuid(%b))", uuid) == (uuid,)


def test_layouts_pass_through_binary_copy(connection):
    connection.execute("CREATE TABLE layouts (layout snowflake_layout)")
    custom = "epoch=2020-01-01T00:00:00Z tick=1s time=32 counter=8 machine=4"
    with connection.cursor().copy("COPY layouts FROM STDIN (FORMAT binary)") as copy:
        copy.write_row(["JS"])
        copy.write_row([custom])
    assert connection.execute("TABLE layouts", binary=True).fetchall() == [
        (b"js",),
        (custom.encode(),),
    ]


def test_sqlalchemy_inserts_singly_and_in_bulk(db):
    names = {}
    exec(snippet("sqlalchemy"), names)
    Order = names["Order"]
    url = f"postgresql+psycopg2://{db.user}@:{PORT}/{db.name}?host={db.host}"
    engine = sqlalchemy.create_engine(url, future=True)
    names["Base"].metadata.create_all(engine)
    with Session(engine) as session:
        orders = [Order(item=str(n)) for n in range(501)]
        session.add(orders[0])
        session.flush()
        session.add_all(orders[1:])
        session.flush()
        known = [(order.id, order.item) for order in orders]
        session.execute(sqlalchemy.insert(Order), [{"item": "bulk"}] * 500)
        session.commit()
    engine.dispose()

    assert db.rows("SELECT * FROM orders WHERE item <> 'bulk' ORDER BY id") == known
    assert db.value("SELECT count(*) FROM orders WHERE snowflake_machine(id) = 7") == 1001
