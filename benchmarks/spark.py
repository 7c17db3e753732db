"""Spark against one machine on a large retailer's sales, and its mining against MLlib's FPGrowth.

`retailer` or `mllib` runs only that half, and a number is the retailer's lines.

For MLlib the lines are drawn afresh in the shape of the groceries data: each basket is a real one with some
of its products swapped, so that baskets hardly repeat. One run also repeats the real baskets as they are.
"""

import multiprocessing
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import functions

import sushi
from benchmarks.harness import QUICK, SHARED, Figures, duration
from benchmarks.mining import check
from benchmarks.scale import write_shop
from sushi.export.tables import write_table
from sushi.insights.audiences.contact import rules_named
from sushi.insights.audiences.lists import ListSettings, customer_list
from sushi.loading import describe, load_on_spark
from sushi.schema.description import Description
from sushi.sources.description_file import to_toml
from sushi.spark.session import spark_session

MASTER = "local[2]" if QUICK else "local-cluster[2,1,2048]"
SHARE = 0.1 if QUICK else 0.01
COPIES = 2 if QUICK else 231
PATIENCE_SECONDS = 120
"""MLlib is stopped after this long, so its time is then a lower bound."""
LINES = next((int(word) for word in sys.argv[1:] if word.isdecimal()), 20_000 if QUICK else 50_000_000)
PATTERNS = {"min_support": 0.05, "max_length": 2 if QUICK else 3}
LIST = ListSettings(columns=("Revenue",), control=0.1)
LEVELS = ["product", "category", "department"]
DESCRIPTION = Description(
    file="lines",
    id="basket",
    hierarchies={"product": {"file": "products", "levels": LEVELS}},
    features={"buys": {"column": "product", "hierarchy": "product"}},
)


def write_lines(folder, groceries, copies, swapped):
    """Returns the tables of DESCRIPTION, and the number of lines."""
    rng, (catalog, baskets) = np.random.default_rng(0), (groceries.catalog, groceries.transactions)
    (folder / "lines").mkdir(parents=True)
    for number, part in enumerate(np.array_split(np.arange(copies), min(copies, 8))):
        owners = (part[:, None] * len(groceries) + baskets.owners()).ravel()
        items = np.tile(baskets.values, len(part))
        items = np.where(rng.random(len(items)) < swapped, rng.permutation(items), items)
        lines = pl.DataFrame({"basket": owners, "product": catalog.values.gather(items)})
        lines.write_parquet(folder / "lines" / f"{number}.parquet")
    paths = [catalog.path(item)[::-1] for item in np.unique(baskets.values)]
    pl.DataFrame(paths, LEVELS, orient="row").write_parquet(folder / "products")
    return {name: folder / name for name in ("lines", "products")}, copies * len(baskets.values)


def clocked(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def ours(spark, tables):
    """The seconds to read and to mine, and the itemsets."""
    reading, data = clocked(lambda: load_on_spark(spark, DESCRIPTION, tables=tables))
    return reading, *clocked(lambda: sushi.mine(data, min_support=SHARE))


def on_one_machine(tables):
    return sushi.mine(sushi.load(DESCRIPTION, tables=tables), min_support=SHARE)


def mllib(spark, tables, catalog):
    """The same for MLlib, whose reading ends with baskets of numbered items and ancestors in the cache."""
    names = catalog.frame.with_row_index("item").filter(level="product")
    lineages = [(name, catalog.lineages.row(item).tolist()) for item, name in names["item", "value"].rows()]
    lookup = functions.broadcast(spark.createDataFrame(lineages, "product string, lineage array<int>"))
    items = functions.array_distinct(functions.flatten(functions.collect_list("lineage"))).alias("items")
    baskets = spark.read.parquet(str(tables["lines"])).join(lookup, "product").groupBy("basket").agg(items)
    baskets = baskets.select("items").persist()
    reading, _ = clocked(baskets.count)
    limit = threading.Timer(PATIENCE_SECONDS, spark.sparkContext.cancelAllJobs)
    limit.start()
    try:
        mining, found = clocked(lambda: FPGrowth(minSupport=SHARE).fit(baskets).freqItemsets.toArrow())
    except Exception:
        if not limit.finished.wait(1):
            raise
        mining, found = PATIENCE_SECONDS, None
    limit.cancel()
    baskets.unpersist()
    return reading, mining, found


def answers(load, write_list):
    """The overview and the customers' patterns, and the seconds of each step."""
    seconds = {}
    seconds["Loading"], data = clocked(load)
    seconds["The overview"], totals = clocked(lambda: sushi.overview(data).to_document())
    seconds["By customer"], people = clocked(data.people)
    seconds["Customers' patterns"], patterns = clocked(lambda: sushi.mine(people, **PATTERNS).to_frame())
    audiences = [sushi.define_audience(people, has=["category 7"])]
    seconds["An audience's list"], _ = clocked(lambda: write_list(people, audiences))
    return totals, patterns, seconds


def alone(folder, lines):
    """Writes the shop, its description and one machine's list, and gives that machine's answers."""
    write_shop(folder, lines)
    (folder / "dataset.toml").write_text(to_toml(describe(folder).description))

    def write_list(people, audiences):
        write_table(customer_list(people, audiences, LIST).batches(), folder / "here.csv")

    return answers(partial(sushi.load, folder), write_list)


def spread(spark, folder):
    def write_list(people, audiences):
        listed = people.customer_list(audiences, LIST, rules_named(people, None, None))
        listed.write_parts(folder / "there.csv", write_table)

    return answers(partial(load_on_spark, spark, folder), write_list)


def assert_same_list(folder):
    """Line by line, so that the comparison takes none of the memory that is measured."""
    with (folder / "here.csv").open() as here:
        header = next(here)
        for path in sorted((folder / "there.csv").iterdir()):
            with path.open() as part:
                assert next(part) == header and all(line == next(here) for line in part)
        assert next(here, None) is None


def peak_megabytes(process):
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def retailer(spark):
    """One machine works in a process of its own, so this one's peak is the driver's alone."""
    figures, runs = Figures(f"A retailer's {LINES:,} lines on {MASTER}, equal to one machine's"), []
    drivers = {"Python": "self", "Java": spark.sparkContext._gateway.proc.pid}
    for lines in [20_000] * (not QUICK) + [LINES // 10, LINES]:  # The first warms Spark up.
        with tempfile.TemporaryDirectory() as scratch:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                totals, patterns, here = pool.submit(alone, folder := Path(scratch, "shop"), lines).result()
            their_totals, their_patterns, there = spread(spark, folder)
            assert their_totals == totals and len(patterns) and their_patterns.equals(patterns)
            assert_same_list(folder)
        for step, seconds in there.items():
            figures.faster(f"{step}, {lines:,} lines, without Spark", here[step], "Spark", seconds)
        runs.append((sum(there.values()), {name: peak_megabytes(pid) for name, pid in drivers.items()}))
    (tenth, earlier), (whole, peaks) = runs[-2:]
    figures.at_most("All of it on Spark", whole, "a tenth", tenth, 10)
    for name, peak in peaks.items():
        figures.at_most(
            f"The driver's {name} at its peak", peak, "a tenth", earlier[name], 2, "{:.0f} MB".format
        )


def against_mllib(spark):
    groceries, figures = sushi.load(SHARED / "groceries" / "dataset.toml"), Figures(f"Spark, on {MASTER}")
    with tempfile.TemporaryDirectory() as scratch:
        spark.conf.set(
            "spark.sql.shuffle.partitions", "8"
        )  # For MLlib: the default 200 is meant for a large cluster.
        small, _ = write_lines(Path(scratch, "small"), groceries, max(COPIES // 10, 1), 0.2)
        inputs = {
            kind: write_lines(Path(scratch, kind), groceries, COPIES, swapped)
            for kind, swapped in (("repeated", 0), ("varied", 0.2))
        }
        mllib(spark, small, ours(spark, small)[2].catalog)  # Warms up Java and the executors' Python.
        tenth = sum(ours(spark, small)[:2])
        runs = {kind: ours(spark, tables) for kind, (tables, _) in inputs.items()}
        for kind, (tables, lines) in inputs.items():
            reading, mining, found = runs[kind]
            their_reading, their_mining, theirs = mllib(spark, tables, found.catalog)
            if theirs is not None:
                check(found, theirs["items"].to_pylist(), theirs["freq"].to_pylist())
            peer = "MLlib" if theirs is not None else "MLlib, stopped unfinished"
            what = f"{lines:,} {kind} lines at {SHARE:.0%}"
            figures.faster(f"{what}, loaded", mining, f"{peer} (expanded baskets)", their_mining, 3)
            figures.faster(f"{what}, from Parquet", reading + mining, peer, their_reading + their_mining, 3)
        for _ in range(2):  # The first run loads the kernels.
            seconds, here = clocked(partial(on_one_machine, tables))
    whole = reading + mining
    figures.at_most(f"{lines:,} lines", whole, "a tenth of them", tenth, 11)
    per_line = 2 * (whole - tenth) / (0.9 * lines)
    figures.row("Each further line, on one core", f"{per_line * 1e6:.2f} µs")
    figures.row("A billion lines on 32 cores, estimated from that", duration(per_line * 1e9 / 32))
    assert np.array_equal(here.counts, found.counts) and np.array_equal(here.items.values, found.items.values)
    figures.faster(f"{lines:,} lines from Parquet, without Spark", seconds, "Spark, once started", whole)


if __name__ == "__main__":
    halves = {"retailer": retailer, "mllib": against_mllib}
    with spark_session(MASTER) as session:
        for half in [name for name in halves if name in sys.argv] or halves:
            halves[half](session)
