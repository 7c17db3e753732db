"""Reading SQLite, PostgreSQL and MariaDB."""

import datetime as dt

import polars as pl
import pytest

import sushi
from sushi import progress
from sushi.errors import SushiError
from sushi.sources.databases import batches
from sushi.sources.databases.copying import Selection, copy_tables
from sushi.sources.databases.snapshot import snapshot_of
from tests.databases import PASSWORD, account_for, counted, execute, open_shop, trade
from tests.servers import free_port

MANY = "WITH d AS (SELECT id FROM orders) SELECT a.id FROM d a, d b"


@pytest.fixture
def copy(tmp_path_factory):
    def copied(address, earlier=None, seconds=900, **selection):
        folder = tmp_path_factory.mktemp("copies")
        with snapshot_of(address, seconds) as snapshot:
            return copy_tables(snapshot, Selection(**selection), folder.joinpath, earlier and earlier.files)

    return copied


def frames(copied):
    return {name: sorted(pl.read_parquet(path).rows(), key=str) for name, path in copied.files.items()}


def totals(data):
    found = sushi.overview(data)
    return found.revenue, found.orders, found.customers


def test_a_database_is_a_source(database):
    data = sushi.load(open_shop(database))
    assert totals(data) == counted(database)
    assert {"Tea", "Drinks", "France"} <= set(data.catalog.frame["value"])
    query = """SELECT order_id, customer_id, order_date, name AS product, quantity, price
        FROM order_lines l JOIN orders o ON o.id = order_id JOIN products p ON p.id = product_id
        WHERE name NOT LIKE '%:x%' -- a remark"""
    assert totals(sushi.load(f"{database}#{query}")) == counted(database)
    with pytest.raises(SushiError, match=r"no table “lines”\. The database has customers, order_lines"):
        sushi.load(f"{database}#lines")


def test_a_sqlite_file_is_a_source_and_is_never_made(tmp_path):
    address = open_shop(f"sqlite:///{tmp_path}/a shop.db")
    assert totals(sushi.load(tmp_path / "a shop.db")) == counted(address)
    with pytest.raises(SushiError, match="unable to open"):
        sushi.load(f"sqlite:///{tmp_path}/absent.db")
    assert not (tmp_path / "absent.db").exists()


def test_cells_keep_their_values(database, copy):
    execute(database, "CREATE TABLE odd (n BIGINT, x NUMERIC(9, 3), t TEXT, day DATE, blank INT)")
    texts = ['a, "b"\nc', "007", "\\N", "Zoë 🍣", None]
    rows = [{"n": 2**60 + n, "x": n - 1.125, "t": text} for n, text in enumerate(texts)]
    execute(database, "INSERT INTO odd VALUES (:n, :x, :t, '2025-02-03', NULL)", rows)
    day = "2025-02-03" if database.startswith("sqlite") else dt.date(2025, 2, 3)
    assert frames(copy(database, tables=["odd"]))["odd"] == [(*row.values(), day, None) for row in rows]


def test_the_types_of_postgresql(new_database, copy, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 1000)
    address = new_database()
    execute(address, f"ALTER DATABASE {address.rpartition('/')[2]} SET timezone = 'Asia/Tokyo'")
    cells = """true AS a, 12345678901234567890::numeric(20) AS b, '2025-01-31 20:00:00.5Z'::timestamptz AS c,
        'infinity'::date AS d, ARRAY['x', 'y'] AS "e%", 1.5::money AS f, 'NaN'::float8 IS NULL AS g"""
    read = frames(copy(address, query=f"SELECT {cells} FROM generate_series(1, 5000)"))["query"]
    assert (
        read
        == [(True, 12345678901234567890, dt.datetime(2025, 2, 1, 5, 0, 0, 500000), None, "x, y", 1.5, False)]
        * 5000
    )
    blanks = frames(copy(address, query="SELECT nullif(n, 2) AS n FROM generate_series(1, 3) n"))
    assert blanks["query"] == [(1,), (3,), (None,)]


def test_a_refresh_reads_what_has_changed_and_equals_reading_all(database, copy):
    first = copy(open_shop(database))
    assert list(first.files) == ["order_lines", "orders", "products", "customers"]
    assert "password_hash" not in pl.read_parquet_schema(first.files["customers"])
    trade(database, 4)
    execute(
        database,
        "UPDATE order_lines SET quantity = 9, updated_at = '2025-04-30 08:00:00' WHERE order_id = 1003",
    )
    second, whole = copy(database, first), copy(database)
    assert frames(second) == frames(whole) and second.rows < whole.rows / 2
    execute(database, "DELETE FROM order_lines WHERE order_id = 1004")
    execute(database, "UPDATE order_lines SET quantity = quantity + 1 WHERE order_id = 1007")
    execute(database, "UPDATE order_lines SET updated_at = NULL WHERE order_id = 1008")
    third = copy(database, second)
    assert frames(third) == frames(copy(database)) != frames(second) and third.rows < whole.rows / 2
    assert frames(copy(database, third)) == frames(third)

    lines = {"query": "SELECT order_id, quantity FROM order_lines", "changed": "order_id"}
    before = copy(database, **lines)
    trade(database, 5)
    after, whole = copy(database, before, **lines), copy(database, **lines)
    assert frames(after) == frames(whole) and after.rows < whole.rows / 3


def test_all_tables_are_of_one_moment(database, copy):
    if database.startswith("sqlite"):
        execute(database, "PRAGMA journal_mode = WAL")
    before, traded = frames(copy(open_shop(database))), []

    def trade_meanwhile(stage, _):
        if stage == "Asking the database for orders" and not traded:
            traded.append(trade(database, 4))

    with progress.listening(trade_meanwhile):
        assert frames(copy(database)) == before
    assert traded


def test_reading_changes_nothing(database, copy):
    before = counted(open_shop(database))
    queries = ["DELETE FROM order_lines", "SELECT 1; DELETE FROM order_lines"]
    if database.startswith("postgresql"):
        body = "'DELETE FROM order_lines RETURNING 1'"
        execute(database, f"CREATE FUNCTION tidy() RETURNS int LANGUAGE sql AS {body}")
        queries.append("SELECT tidy()")
    for query in queries:
        with pytest.raises(SushiError, match=r"The database .* says"):
            copy(database, query=query)
    assert counted(database) == before


def test_reading_has_a_time_limit_and_can_be_cancelled(database, copy):
    endless = f"SELECT sum(a.id % 7 * b.id) AS n FROM ({MANY}) a, ({MANY}) b WHERE a.id + b.id > 0"
    with pytest.raises(SushiError, match=r"limit of 0\.5 seconds"):
        copy(open_shop(database), seconds=0.5, query=endless)

    def cancel(stage, _):
        if stage.startswith("Reading"):
            raise KeyboardInterrupt

    with progress.listening(cancel), pytest.raises(KeyboardInterrupt):
        copy(database, query=MANY)


@pytest.mark.parametrize("database", ["postgresql", "mariadb"], indirect=True)
def test_no_refusal_shows_the_password(database):
    address = account_for(open_shop(database))
    head, _, name = address.rpartition("/")
    closed = f"{head.rpartition(':')[0]}:{free_port()}/{name}"
    for source in (
        f"{address}#SELECT nothing",
        f"{head}/absent",
        closed,
        address.replace("mariadb", "nosuch") + "#x",
    ):
        with pytest.raises(SushiError) as refusal:
            sushi.load(source)
        assert PASSWORD not in str(refusal.value) and refusal.value.__cause__ is None
    with snapshot_of(address) as limited, snapshot_of(database) as almighty:
        assert (limited.reaches_files(), almighty.reaches_files()) == (False, True)
