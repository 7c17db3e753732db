"""Importing order lines against version 0.1.0, and deriving a scope against Polars on the same lines."""

import datetime as dt
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

import sushi
from benchmarks.harness import QUICK, Figures, timed, whole
from benchmarks.reading import megabytes, write_files
from sushi.sales.scope import Period, Scope

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "060fadd"
# Version 0.1.0 reads this too; today's takes the customer, the order and the amount from its names.
DESCRIPTION = """
unit = "basket"
file = "lines.csv"
id = "basket_id"
date = "transaction_timestamp"
keep = ["household_id"]
features.buys = { column = "product_id", hierarchy = "product" }
features.store.column = "store_id"
measures.revenue.column = "sales_value"
measures.quantity.column = "quantity"
[hierarchies.product]
file = "products.csv"
levels = ["product_id", "product_type", "product_category", "department"]
"""
IMPORT = """
import json, resource, sys, time, sushi
sushi.load(sys.argv[1])
started = time.perf_counter()
data = sushi.load(sys.argv[2])
data.transactions, data.ids, data.details
print(json.dumps([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
"""


def imported(engine: Path, warm: Path, source: Path) -> list[float]:
    """Seconds and peak megabytes, in the better of two fresh processes."""
    command, env = [sys.executable, "-c", IMPORT, warm, source], os.environ | {"PYTHONPATH": str(engine)}
    return min(
        json.loads(subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL)) for _ in range(2)
    )


def grouped(lines: pl.DataFrame, key: str, period: Period | None) -> pl.DataFrame:
    rows = lines.lazy()
    if period:
        days = (dt.date(1970, 1, 1) + dt.timedelta(day) for day in period)
        rows = rows.filter(pl.col("day").is_between(*days))
    items = pl.col("product_id").unique(), pl.col("store_id").unique()
    sums = pl.col("sales_value").sum(), pl.col("quantity").sum(), pl.col("transaction_timestamp").min()
    return rows.group_by(key).agg(*items, *sums).collect()


def main() -> None:
    figures = Figures("Sales: importing, and deriving a unit and a period")
    with tempfile.TemporaryDirectory() as scratch:
        warm, folder = Path(scratch) / "warm", Path(scratch) / "large"
        write_files(warm, 1)
        size = f"{write_files(folder, 1 if QUICK else 10) / 1e6:.3g} million lines"
        for place in warm, folder:
            (place / "dataset.toml").write_text(DESCRIPTION)
        pl.read_csv(warm / "lines.csv", n_rows=5000).write_csv(warm / "lines.csv")
        archive = subprocess.check_output(["git", "archive", RELEASED, "engine"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        theirs, ours = (imported(root / "engine", warm, folder) for root in (Path(scratch), ROOT))
        figures.at_most(f"{size}: import", ours[0], "version 0.1.0", theirs[0], 1.5)
        figures.at_most(f"{size}: peak memory", ours[1], "version 0.1.0", theirs[1], 1.5, megabytes)

        data = sushi.load(folder)
        lines = pl.read_csv(folder / "lines.csv", try_parse_dates=True)
        lines = lines.with_columns(day=pl.col("transaction_timestamp").dt.date()).rechunk()
        for unit, key in (("order", "basket_id"), ("customer", "household_id")):
            for name in (None, "2017-Q1", "2017-01"):
                scope = Scope(unit, Period.parse(name) if name else None)
                seconds, derived = timed(
                    lambda scope=scope: whole(sushi.Dataset.of(data.sales, data.report, scope)), 3
                )
                peer, frame = timed(lambda key=key, scope=scope: grouped(lines, key, scope.period), 3)
                assert len(derived) == len(frame)
                figures.faster(f"By {unit}, {name or 'all dates'}", seconds, "Polars", peer, 2)


if __name__ == "__main__":
    main()
