"""Every command and page at a large retailer's size, against its own time and memory at a tenth of that size.

Names of commands, `pages` or `upkeep` as arguments run only those.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import QUICK, Figures, duration

LINES = 1_000_000 if QUICK else 50_000_000
PRODUCTS, CATEGORIES, TASTES, DAYS = 2_000 if QUICK else 100_000, 400, 20, 730
LINES_PER_ORDER, LINES_PER_CUSTOMER = 8, 25
COMMANDS = {
    "overview": [],
    "mine": [],
    "summarize": ["--strategy", "telling"],
    "compare": [],
    "sweep": [],
    "rules": [],
    "personas": [],
    "segments": [],
    "audience": ["--has", "category 7", "--control", "10%"],
    "campaign": ["--list", "{folder}/audience.parquet", "--start", "2026-10-01"],
    "profile": ["--has", "category 7"],
    "outcomes": [],
    "changes": [],
    "scores": [],
    "offers": [],
    "report": [],
}
CHANGING = {
    "import --append": ["import", "{source}.month.parquet", "--name", "{source.name}", "--append"],
    "erase": ["erase", "{source.name}", "7"],
}
MOVING = {"backup": "alone", "restore": "restored"}
"""Each size has an installation of its own for these, as they take all of one."""


def write_shop(folder: Path, lines: int) -> None:
    """Two years of orders by customers of twenty tastes, among products of very unequal popularity."""
    rng, n_orders = np.random.default_rng(0), lines // LINES_PER_ORDER
    customers = (lines // LINES_PER_CUSTOMER * rng.random(n_orders) ** 1.3).astype(np.int32)
    days = np.datetime64("2025-01-01") + np.sort(rng.integers(DAYS, size=n_orders))
    orders = np.sort(rng.integers(n_orders, size=lines, dtype=np.int32))
    liked = customers[orders] % TASTES * 7 + rng.integers(4, size=lines, dtype=np.int32)
    categories = np.where(
        rng.random(lines) < 0.3, liked, (CATEGORIES * rng.random(lines) ** 2).astype(np.int32)
    )
    products = categories + CATEGORIES * (PRODUCTS // CATEGORIES * rng.random(lines) ** 3).astype(np.int32)
    folder.mkdir()
    pl.DataFrame(
        {
            "order_id": orders,
            "customer_id": customers[orders],
            "order_date": pl.Series(days).gather(orders),
            "product_id": products,
            "quantity": rng.choice(np.array([1, 2, 3, -1], np.int8), lines, p=[0.8, 0.14, 0.05, 0.01]),
            "unit_price": rng.uniform(0.5, 20, PRODUCTS).round(2)[products],
        }
    ).write_parquet(folder / "lines.parquet")
    category = pl.col("product_id") % CATEGORIES
    pl.DataFrame({"product_id": np.arange(PRODUCTS)}).with_columns(
        product_name=pl.format("product {}", "product_id"),
        category=pl.format("category {}", category),
        department=pl.format("department {}", category % 16),
    ).write_csv(folder / "products.csv")


def write_month(shop: Path) -> None:
    """The last month's orders once more, a month later."""
    day, lines = pl.col("order_date"), pl.scan_parquet(shop / "lines.parquet")
    later = pl.col("order_id") + pl.col("order_id").max(), day.dt.offset_by("1mo")
    lines.filter(day >= pl.date(2026, 12, 1)).with_columns(later).sink_parquet(f"{shop}.month.parquet")


def measured(home: Path, *arguments: str | Path) -> tuple[float, float]:
    """A command's seconds and peak gigabytes."""
    started, env = time.perf_counter(), os.environ | {"SUSHI_HOME": str(home)}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "sushi_dashboard", *arguments], env=env, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        assert status == 0, log.read().decode()[-2000:]
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def arguments_of(command: str, source: Path) -> list[str | Path]:
    """`campaign` measures the list that `audience` has written."""
    if command == "import":
        return [command, source, "--name", source.name]
    if command in CHANGING:
        return [word.format(source=source) for word in CHANGING[command]]
    (folder := source.with_suffix(".out")).mkdir(exist_ok=True)
    options = [option.format(folder=folder) for option in COMMANDS[command]]
    out = folder / f"{command}.{'html' if command == 'report' else 'parquet'}"
    return [command, f"stored:{source.name}", *options, "--out", out]


def run(command: str, source: Path, home: Path) -> tuple[float, float]:
    """`restore` takes the file that `backup` has written."""
    if command not in MOVING:
        return measured(home, *arguments_of(command, source))
    own = source.with_suffix(f".{MOVING[command]}")
    if command == "backup":
        measured(own, *arguments_of("import", source))
    return measured(own, command, source.with_suffix(".zip"))


def main() -> None:
    figures = Figures(f"{LINES:,} lines, {LINES // LINES_PER_CUSTOMER:,} customers and {PRODUCTS:,} products")
    known = [*COMMANDS, *CHANGING, *MOVING, "pages", "upkeep"]
    chosen = [name for name in sys.argv[1:] if name in known] or known
    with tempfile.TemporaryDirectory() as scratch:
        home, sizes = Path(scratch) / "home", {"warm": LINES // 100, "tenth": LINES // 10, "whole": LINES}
        for name, lines in sizes.items():
            # In a process of its own, since a child's peak memory starts from its parent's.
            shop = f"Path({scratch!r}) / {name!r}"
            script = f"from benchmarks.scale import *; write_shop({shop}, {lines}); write_month({shop})"
            subprocess.run([sys.executable, "-c", script, *sys.argv[1:]], check=True)
        for command in ["import", *(name for name in chosen if name in COMMANDS | CHANGING | MOVING)]:
            _, small, large = (run(command, Path(scratch) / name, home) for name in sizes)
            is_met = large[0] <= 10 * small[0] and large[1] <= min(10 * small[1], 8)
            figures.row(
                f"`sushi {command}`",
                f"{duration(large[0])}, {large[1]:.1f} GB",
                f"a tenth, {duration(small[0])}, {small[1]:.1f} GB",
                f"{large[0] / small[0]:.1f}×, {large[1] / small[1]:.1f}×",
                f"at most 10× and 8 GB: {'met' if is_met else '**missed**'}",
            )
        if "pages" in chosen:
            from benchmarks.pages import every_page

            every_page(home, *sizes)
        if "upkeep" in chosen:
            from benchmarks.upkeep import every_step

            every_step(*(Path(scratch) / name for name in sizes))


if __name__ == "__main__":
    main()
