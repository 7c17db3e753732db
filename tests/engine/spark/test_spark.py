"""Spark against one machine, on a cluster with real executor processes."""

import json
import random
import shutil
import subprocess
import sys

import polars as pl
import psutil
import pytest

import sushi
from sushi import progress
from sushi.cli.app import run
from sushi.errors import SushiError
from sushi.examples.shop import SHOP as SHOP_EXAMPLE
from sushi.examples.shop import shop_tables
from sushi.loading import describe
from sushi.sources.description_file import from_keys, to_keys, to_toml
from sushi.spark.session import spark_session
from tests.engine.mining.comparing import assert_same

MASTER = "local-cluster[2,1,1024]"

SHOP = """
file = "visits"
id = "customer"
keep = ["email"]
filters = [{ column = "units", above = 0 }]
hierarchies.place = { file = "places.csv", levels = [["place", "district", "city"], ["place", "type"]] }
features.visits = { column = "place", hierarchy = "place" }
features.spends = { column = "spend", bins = 4 }
features.lives_in = { file = "homes", column = "home", hierarchy = "place" }
"""


@pytest.fixture(scope="module")
def spark():
    pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("needs Java")
    with spark_session(MASTER) as session:
        yield session


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Branching, shared and ragged levels; Parquet sorted by item and skewed; untidy CSV with a title."""
    folder, rng = tmp_path_factory.mktemp("shop [1]"), random.Random(0)
    places = [(f"p{n}", f"d{n % 5}" if n % 7 else "", f"c{n % 2}", f"t{n % 3}") for n in range(20)]
    pl.DataFrame(places, ["place", "district", "city", "type"], orient="row").write_csv(folder / "places.csv")
    rows = [
        (
            customer,
            f"p{int(22 * rng.random() ** 2)}",
            rng.randint(-1, 6),
            rng.randint(1, 99),
            f"{customer}@example.com",
        )
        for customer in [*rng.choices(range(400), k=900), *[7] * 300]
    ]
    visits = pl.DataFrame(rows, ["customer", "place", "units", "spend", "email"], orient="row").sort("place")
    for name in ("visits", "homes"):
        (folder / name).mkdir()
    for number, (start, length) in enumerate([(0, 1), (1, 1100), (1101, 0), (1101, 99)]):
        visits.slice(start, length).write_parquet(folder / "visits" / f"{number}.parquet")
    for number, customers in enumerate([range(100, 420), range(420, 430)]):
        lines = "".join(f"{customer}; p{customer % 9} \n" for customer in customers)
        (folder / "homes" / f"{number}.csv").write_text(f"Homes\n\ncustomer;home\n{lines}")
    (folder / "dataset.toml").write_text(SHOP)
    return folder / "dataset.toml"


def on_spark(spark, source, **options):
    from sushi.spark.reading import read_on_spark

    return read_on_spark(spark, *describe(source)[:2], **options)


def assert_as_on_one_machine(spread, data, **options):
    ours, theirs = sushi.mine(spread, **options), sushi.mine(data, **options)
    assert ours.catalog.frame.equals(theirs.catalog.frame)
    assert (ours.transactions, ours.min_count, ours.kind) == (
        theirs.transactions,
        theirs.min_count,
        theirs.kind,
    )
    assert_same(ours, theirs)
    return ours


def test_real_data(spark, shared):
    source = shared / "groceries" / "dataset.toml"
    found = assert_as_on_one_machine(on_spark(spark, source), sushi.load(source), min_support="1%")
    assert len(found) == 10_325


@pytest.mark.parametrize("partitions", [1, 7])
def test_any_partitions_of_sorted_and_skewed_files(spark, shop, partitions, monkeypatch):
    # As for data that is too large for one executor, and for the driver to add up.
    monkeypatch.setattr("sushi.spark.data.SAMPLE_CELLS", 500)
    monkeypatch.setattr("sushi.spark.data._PAIRS_PER_BLOCK", 200)
    spread, data = on_spark(spark, shop, partitions=partitions), sushi.load(shop)
    only = "closed" if partitions > 1 else None
    found = assert_as_on_one_machine(spread, data, min_count=12, max_length=3, only=only)
    assert len(found) > 500
    assert set(spread.report.notes()) <= set(data.report.notes()) and spread.report.notes()


def test_a_frame_with_an_automatic_threshold_and_an_explosion(spark):
    lines = [(basket, f"item {item}") for basket in range(3) for item in range(30 if basket < 2 else 3)]
    spread = sushi.load(spark.createDataFrame(lines, "basket int, product string"), id="basket")
    data = sushi.load(pl.DataFrame(lines, ["basket", "product"], orient="row"), id="basket")
    assert len(assert_as_on_one_machine(spread, data)) == 7
    assert len(assert_as_on_one_machine(spread, data, min_count=2, only="maximal")) == 1
    with pytest.raises(SushiError, match=r"100% \(3 .*would work"):
        sushi.mine(spread, min_count=2, limit=100)


def test_the_commands_write_what_one_machine_writes(spark, shop, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("sushi.spark.lists.PIECE_ROWS", 40)
    (barred := tmp_path / "barred.csv").write_text("".join(f"{n}\n" for n in range(0, 400, 9)))
    listed = ["--has", "Visits: t1", "--not", "Lives in: c0", "--control", "20%", "--suppress", str(barred)]
    for command, options, name, only_there in [
        ("summarize", ["--min-support", "15%", "--max-length", "2"], "summary.json", []),
        ("rules", ["--min-support", "15%", "--all"], "rules.csv", []),
        ("audience", [*listed, "--column", "email", "--column", "spends: spend"], "list.csv", ["--parts"]),
    ]:
        run_to_end([command, str(shop), *options, "--out", str(tmp_path / f"here-{name}")])
        said = capfd.readouterr().err.splitlines()[-1]
        run_to_end(
            [command, str(shop), *options, "--out", str(tmp_path / name), "--spark", MASTER, *only_there]
        )
        assert capfd.readouterr().err.splitlines()[-1] == said
    parts = [path.read_text().splitlines() for path in sorted((tmp_path / "list.csv").iterdir())]
    rows = [parts[0][0], *(row for part in parts for row in part[1:])]
    assert len(parts) > 2 and rows == (tmp_path / "here-list.csv").read_text().splitlines()
    there, here = (pl.read_csv(tmp_path / name) for name in ("rules.csv", "here-rules.csv"))
    assert there["adjusted_lift"].count() > 100 and there.equals(here)
    ours, theirs = (
        json.loads((tmp_path / name).read_text()) for name in ("summary.json", "here-summary.json")
    )
    assert (ours["itemsets"], ours["merges"]) == (theirs["itemsets"], theirs["merges"])
    assert len(sushi.load(tmp_path / "summary.json").catalog.parents.values)


def test_ids_spelt_two_ways_are_refused_and_bins_follow_the_ids_that_stay(spark, tmp_path):
    (tmp_path / "a.csv").write_text("id,item\n" + "".join(f"{n:04},i{n % 3}\n" for n in range(1, 40)))
    (tmp_path / "b.csv").write_text("id,age\n" + "".join(f"{n},{n}\n" for n in range(1, 50)))
    toml = 'file = "a.csv"\nid = "id"\nfeatures.buys.column = "item"\n'
    toml += 'features.age = { file = "b.csv", column = "age", bins = 3 }\n'
    (source := tmp_path / "dataset.toml").write_text(toml)
    for load in sushi.load, lambda source: on_spark(spark, source, partitions=3):
        with pytest.raises(SushiError, match=r"two ways: b\.csv has “1” where a\.csv has “0001”"):
            load(source)
    source.write_text(toml + 'filters = [{ column = "id", above = 20 }]')
    (tmp_path / "b.csv").write_text("id,age\n" + "".join(f"{n:04},{n}\n" for n in range(1, 50)))
    assert on_spark(spark, source, partitions=3).description == sushi.load(source).description


def run_to_end(arguments, status=0):
    with pytest.raises(SystemExit) as ended:
        run(arguments)
    assert ended.value.code == status


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('column = "spend"', 'column = "spent"', "no column “spent”"),
        ('column = "spend"', 'column = "email"', "In visits, “.*” under “email” is not a number"),
        ('file = "visits"', 'file = "file:///no/such/folder"', "Spark cannot read file:///no/such/folder"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(spark, shop, tmp_path, capfd, old, new, message):
    (source := shop.with_name("bad.toml")).write_text(SHOP.replace(old, new))
    run_to_end(["mine", str(source), "--spark", MASTER, "--out", str(tmp_path / "out.json")], status=2)
    (said,) = capfd.readouterr().err.splitlines()
    assert pl.Series([said]).str.contains(message).all() and not list(tmp_path.iterdir())


def test_killing_an_executor_changes_nothing(spark, shop, tmp_path):
    """Here the rows have no id, and come from an address that only Spark can read."""
    pl.read_parquet(shop.with_name("visits")).write_csv(tmp_path / "visits.csv")
    toml = '[features]\nat.column = "place"\nbuys.column = "units"\npays = { column = "spend", bins = [50] }'
    (tmp_path / "here.toml").write_text(f'file = "visits.csv"\n{toml}')
    (tmp_path / "there.toml").write_text(f'file = "file://{tmp_path}/visits.csv"\n{toml}')
    sources = [(shop, shop), (tmp_path / "there.toml", tmp_path / "here.toml")]
    spread, killed = [on_spark(spark, source) for source, _ in sources], []

    def kill_one(stage, share):
        if stage.endswith("of 3 items") and not killed:
            started = psutil.Process(spark.sparkContext._gateway.proc.pid).children()
            living = (child for child in started if child.status() != psutil.STATUS_ZOMBIE)
            killed.append(next(child for child in living if "ExecutorBackend" in " ".join(child.cmdline())))
            killed[0].kill()

    with progress.listening(kill_one):
        for data, (_, source) in zip(spread, sources, strict=True):
            assert_as_on_one_machine(data, sushi.load(source), min_count=12, max_length=3)
    assert killed and not killed[0].is_running()


@pytest.mark.parametrize(
    ("master", "before", "message"),
    [
        ("spark:/nowhere", "", "is no Spark master"),
        ("local[0]", "", "is no Spark master"),
        ("local", "sys.modules['pyspark'] = None", "pip install"),
        ("local", "os.environ['JAVA_HOME'] = os.getcwd()", "needs Java 17"),
    ],
)
def test_what_is_missing_is_named(master, before, message, tmp_path):
    if "Java" in message:
        pytest.importorskip("pyspark")
    script = f"import os, sys\n{before}\nfrom sushi.cli.app import run\nrun()"
    command = [sys.executable, "-c", script, "mine", "example:pizzeria", "--spark", master]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1) and message in ended.stderr


def test_customers_periods_money_and_lists_are_those_of_one_machine(spark, tmp_path):
    """Some orders have two customers or lines without one, and some customers share an address."""
    tables, line = shop_tables(customers=150), pl.int_range(pl.len())
    lines = tables["lines"].with_columns(
        pl.col("day").cast(pl.Datetime("us")).dt.offset_by("23h").dt.replace_time_zone("UTC"),
        name=pl.col("product").str.to_uppercase()
        + pl.when(pl.col("order") % 5 == 0).then(pl.lit("!")).otherwise(pl.lit("")),
        customer=pl.when(line % 7 > 0).then(pl.col("customer").gather(line * (line % 999 > 0))),
    )
    for name, part in lines.sample(fraction=1, shuffle=True, seed=0).group_by(pl.col("order") % 2):
        part.write_parquet(tmp_path / ("lines", "later")[name[0]])
    tables["customers"] = tables["customers"].with_columns(pl.col("email").gather(line % 100))
    for name in ("customers", "products", "stores"):
        tables[name].write_csv(tmp_path / name)
    keys = to_keys(SHOP_EXAMPLE.description)
    keys["files"]["lines"] = {"more": ["later"]}
    keys["features"]["buys"] = {"column": "product", "label": "name"}
    keys["features"]["recency"] = {"column": "day", "summary": "recency"}
    (source := tmp_path / "dataset.toml").write_text(to_toml(from_keys(keys)))
    spread, data = on_spark(spark, source, partitions=3), sushi.load(source)
    ours, theirs = (whole.by("customer", "2026-Q2") for whole in (spread, data))
    for there, here in (spread, data), (ours, theirs):
        assert sushi.overview(there).to_document() == sushi.overview(here).to_document()
    liked = assert_as_on_one_machine(ours.favourites(), theirs.favourites(), min_count=2, max_length=2)
    audience = sushi.define_audience(ours, ranges={"Revenue": ">5"})
    there, here = (sushi.customers(each, audience, control=0.2, hashed_for="meta") for each in (ours, theirs))
    assert len(liked) > 20 and len(here) > 20
    assert sorted(row[0] for row in there.collect()) == sorted(here["email"])
    lines.write_parquet(tmp_path / "later")
    with pytest.raises(SushiError, match="Rows of lines are in another file too"):
        on_spark(spark, source)


def test_a_csv_file_that_spark_reads_may_be_in_windows_1252(spark, tmp_path):
    (tmp_path / "a.csv").write_text("id,item\n1,crème €\n2,crème €\n", encoding="cp1252")
    address = f"file://{tmp_path}/a.csv"
    toml = (
        f'file = "{address}"\nid = "id"\nfeatures.buys.column = "item"\nfiles."{address}".encoding = "cp1252"'
    )
    (tmp_path / "dataset.toml").write_text(toml)
    assert on_spark(spark, tmp_path / "dataset.toml").catalog.values.to_list() == ["crème €"]
