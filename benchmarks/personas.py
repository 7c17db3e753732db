"""Personas against the strategies: time, explained bits, and how well they hold on unseen customers."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import sushi
from benchmarks.harness import QUICK, SHARED, Figures, timed, whole
from sushi.sales.dataset import Dataset
from sushi.summaries.strategies import PAPERS
from sushi.surprise.choosing import choose_personas, explained_bits, reach

K = 10


def speed(cases: list[tuple[Dataset, dict]]) -> None:
    figures = Figures("Personas: choosing ten, swaps included")
    for data, threshold in cases:
        itemsets = sushi.mine(data, **threshold)
        ours, chosen = timed(lambda: choose_personas(data, itemsets, K))  # noqa: B023
        theirs, _ = timed(lambda: sushi.summarize(itemsets, strategy="medoid"), repeat=3)  # noqa: B023
        assert np.isclose(chosen.bits.sum(), explained_bits(data, chosen.patterns))
        figures.at_most(f"{data.name}, {len(itemsets):,} itemsets", ours, "medoid", theirs, 2)


def quality(data: Dataset, thresholds: list[dict]) -> None:
    figures = Figures(f"Personas: bits per {data.unit} on {data.name}")
    for threshold in thresholds:
        itemsets = sushi.mine(data, **threshold)
        chosen = choose_personas(data, itemsets, K)
        bits = {}
        for name in PAPERS:
            largest = sushi.summarize(itemsets, strategy=name).summary.largest(K)
            bits[name] = explained_bits(data, map(itemsets.items.row, largest))
        ours, best = chosen.bits.sum(), max(bits, key=bits.__getitem__)
        greedy = choose_personas(data, itemsets, K, swaps=False).bits.sum()
        ratio = ours / bits[best]
        figures.row(
            f"{len(itemsets):,} itemsets",
            f"{ours:.3f} ({greedy:.3f} without swaps), reach {reach(data, chosen.patterns):.0%}",
            f"{best}, {bits[best]:.3f}",
            f"{ratio:.2f}×",
            f"2×: {'met' if ratio >= 2 else '**missed**'}",
        )
    kept = [held_out(data, seed, thresholds[-1]) for seed in range(2 if QUICK else 10)]
    measured = f"{np.mean(kept):.0%} on average, {min(kept):.0%} at least"
    verdict = f"90%: {'met' if min(kept) >= 0.9 else '**missed**'}"
    figures.row(f"Kept on the other half, {len(kept)} random splits", measured, target=verdict)


def held_out(data: Dataset, seed: int, threshold: dict) -> float:
    halves = np.array_split(np.random.default_rng(seed).permutation(len(data)), 2)
    first, second = (replace(data, transactions=data.transactions.take(rows)) for rows in halves)
    chosen = choose_personas(first, sushi.mine(first, **threshold), K)
    return explained_bits(second, chosen.patterns) / chosen.bits.sum()


def survey_of(columns: int, rows: int = 5000) -> pl.DataFrame:
    """Four kinds of people, who show in twelve questions spread among ever more that are noise."""
    rng = np.random.default_rng(0)
    kind, answers = rng.integers(0, 4, rows), np.array(["alpha", "beta", "gamma", "delta"])
    telling = np.linspace(0, columns - 1, 12).astype(int)
    questions = {
        f"question {n}": answers[
            np.where(rng.random(rows) < 0.6 * (n in telling), kind, rng.integers(0, 4, rows))
        ]
        for n in range(columns)
    }
    return pl.DataFrame({"customer_id": np.arange(rows)} | questions)


def width() -> None:
    figures, times = Figures("Personas: loading a wide table, and finding them"), []
    narrow, wide = (12, 120) if QUICK else (100, 1000)
    with tempfile.TemporaryDirectory() as folder:
        for columns in (narrow, wide):
            path = Path(folder) / f"{columns}.csv"
            survey_of(columns, 500 if QUICK else 5000).write_csv(path)
            loading, data = timed(lambda path=path: whole(sushi.load(path)), repeat=2)
            times.append((loading, timed(partial(sushi.personas, data), repeat=2)[0]))
    for work, less, more in zip(("Loading", "Personas"), *times, strict=True):
        figures.at_most(f"{work}, {wide:,} columns", more, f"{narrow} columns", less, 12)


def main() -> None:
    survey, groceries = (sushi.load(SHARED / name / "dataset.toml") for name in ("mall-survey", "groceries"))
    thresholds = [{"min_support": "20%"}] if QUICK else [{"min_count": 830}, {"min_support": "5%"}]
    others = [] if QUICK else [(groceries, {"min_support": "1%"}), (sushi.load("example:mall"), {})]
    speed([*((survey, threshold) for threshold in thresholds), *others])
    quality(survey, thresholds)
    width()


if __name__ == "__main__":
    main()
