"""Every strategy and baseline, and the personas, on the same itemsets and by the same metrics."""

import html
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl
import psutil

from sushi.compiled.stopwatch import Stopwatch
from sushi.errors import SushiError
from sushi.evaluation.choice import recommend
from sushi.lattice.containment import Lattice, build_lattice
from sushi.lattice.relevance import Weights
from sushi.lattice.similarity import build_similarity
from sushi.mining.itemsets import Itemsets
from sushi.mining.threshold import why_empty
from sushi.sales.dataset import Dataset
from sushi.summaries.baselines import BASELINES
from sushi.summaries.forest import NEEDS_TRANSACTIONS, Forest, build_forest
from sushi.summaries.hsummary import HSummary
from sushi.summaries.metrics import METRICS, Metrics, Reading, Scores, measure
from sushi.summaries.settings import DEFAULT_K, SummarySettings, checked_k
from sushi.summaries.strategies import STRATEGIES
from sushi.summaries.summary import Summary
from sushi.surprise.choosing import MAX_PERSONAS, choose_personas, explained_bits, reach
from sushi.wording import counted, duration, html_table, percent

PERSONAS = "personas"
METHODS = {
    **{name: strategy.title for name, strategy in STRATEGIES.items()},
    **{name: baseline.title for name, baseline in BASELINES.items()},
    PERSONAS: "Personas",
}

ALL_PAIRS_UNASKED = 4_000
"""With more patterns than this, the all-pairs baseline runs only on request."""
ON_REQUEST = "With this many patterns it takes seconds and gigabytes."

READINGS: dict[str, Reading] = {
    **METRICS,
    "explained_bits": Reading(
        "Explained bits",
        "How much of the data, beyond chance, the names of the first k clusters explain. Higher is better.",
        True,
    ),
    "reach": Reading(
        "Reach",
        "The share of the data that fits the name of one of the first k clusters. Higher is better.",
        True,
        percent,
    ),
    "seconds": Reading("Time", "How long the summary took, mining aside. Lower is better.", False, duration),
}


@dataclass(frozen=True, eq=False)
class Entry:
    """How one method did, or why it was not run."""

    strategy: str
    metrics: Metrics = field(default_factory=Metrics)
    seconds: float | None = None
    summary: Summary | None = None
    scores: Scores | None = None
    not_run: str | None = None

    def clusters(self) -> tuple[Summary, Scores]:
        """The clusters, in the order shown, of a method that was run."""
        if self.summary is None or self.scores is None:
            raise SushiError(f"{METHODS[self.strategy]} was not run. {self.not_run}")
        return self.summary, self.scores

    def reading(self, key: str) -> float | None:
        return self.seconds if key == "seconds" else self.metrics.get(key)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    entries: tuple[Entry, ...]
    k: int

    def to_frame(self) -> pl.DataFrame:
        rows = [
            {"strategy": e.strategy, **{key: e.reading(key) for key in READINGS}, "not_run": e.not_run}
            for e in self.entries
        ]
        numbers = {key: pl.Int64 if reading.is_count else pl.Float64 for key, reading in READINGS.items()}
        return pl.DataFrame(rows, schema={"strategy": pl.String, **numbers, "not_run": pl.String})

    def best(self, key: str) -> list[str]:
        """The methods with the best value of one reading."""
        values = {e.strategy: value for e in self.entries if (value := e.reading(key)) is not None}
        top = (max if READINGS[key].higher_is_better else min)(values.values(), default=None)
        return [name for name, value in values.items() if value == top]

    def trade_off(self) -> str:
        """What the strategies gain and give up on this data, in a sentence or two."""
        run = [entry for entry in self.entries if entry.strategy in STRATEGIES and not entry.not_run]
        if not run:
            return ""
        frame = Comparison(tuple(run), self.k).to_frame().with_columns(k=self.k)
        compact, faithful = (
            frame.sort(keys, descending=True, maintain_order=True).row(0, named=True)
            for keys in (["gain", "cohesion"], ["cohesion", "gain"])
        )
        if compact == faithful:
            said = [f"{_told(compact)} is best on both gain and cohesion: there is no trade-off here."]
        else:
            said = [f"{_told(compact)} condenses most, and {_told(faithful)} stays truest to the patterns."]
            balanced = frame.row(recommend(frame, against="cohesion") or 0, named=True)
            said += [f"{_told(balanced)} balances the two best."] * (balanced not in (compact, faithful))
        if len(explaining := Comparison(tuple(run), self.k).best("explained_bits")) == 1:
            said.append(
                f"The names that {STRATEGIES[explaining[0]].short_title} shows explain the data most."
            )
        return " ".join(said)

    def __repr__(self) -> str:
        return f"<Comparison of {counted(len(self.entries), 'method')}. {self.trade_off()}>"

    def _repr_html_(self) -> str:
        keys = [key for key in READINGS if self.best(key)]
        rows = [
            [f"{METHODS[entry.strategy]}: not run. {entry.not_run}", *[""] * len(keys)]
            if entry.not_run
            else [METHODS[entry.strategy], *(READINGS[key].text(entry.reading(key)) for key in keys)]
            for entry in self.entries
        ]
        table = html_table([["Method", *(READINGS[key].title for key in keys)], *rows])
        return f"<p>{html.escape(self.trade_off())}</p>{table}"


def _told(row: dict[str, Any]) -> str:
    name = STRATEGIES[row["strategy"]].short_title
    return f"{name} ({counted(row['clusters'], 'cluster')}, cohesion {row['cohesion']:.2f})"


def compare(
    itemsets: Itemsets,
    data: Dataset | None = None,
    k: int = DEFAULT_K,
    lam: float = 0.3,
    weights: Weights | None = None,
    methods: Iterable[str] | None = None,
) -> Comparison:
    """Score strategies, baselines and the personas on the same itemsets.

    Telling, personas, explained bits and reach need the `data`, by default what the itemsets were mined from.
    Without `methods` all are listed, but "all-pairs" is run only on a few thousand itemsets.
    """
    settings, k = SummarySettings(lam=lam, weights=weights or Weights()), checked_k(k)
    lattice, memory = build_lattice(itemsets), psutil.virtual_memory().available
    data = itemsets.data if data is None else data
    entries = (
        Entry(method, not_run=ON_REQUEST)
        if methods is None and method == "all-pairs" and len(itemsets) > ALL_PAIRS_UNASKED
        else assess(method, lattice, data, settings, k, memory)
        for method in (METHODS if methods is None else methods)
    )
    return Comparison(tuple(entries), k)


def assess(
    method: str,
    lattice: Lattice,
    data: Dataset | None,
    settings: SummarySettings,
    k: int,
    memory: int,
    forest: Forest | None = None,
) -> Entry:
    """Run one method within so many bytes of `memory`. A strategy's `forest` may be at hand already."""
    if method not in METHODS:
        raise SushiError(f"There is no method “{method}”. Choose from {', '.join(METHODS)}.")
    if obstacle := _obstacle(method, lattice, data, k, memory):
        return Entry(method, not_run=obstacle)
    if method in STRATEGIES:
        forest = forest or build_forest(lattice, settings.of(method), k, data)
        hsummary = HSummary(lattice, forest, k)
        summary, metrics, seconds = hsummary.summary, hsummary.metrics, forest.seconds
        scores = forest.nodes.scores.take(hsummary.roots)
    else:
        for module in BASELINES[method].needs if method in BASELINES else ():
            import_module(module)
        stopwatch = Stopwatch()
        similarity = build_similarity(lattice, settings.lam, settings.weights)
        if method in BASELINES:
            summary = BASELINES[method].summarize(lattice, similarity, k)
        elif data is not None and (chosen := choose_personas(data, lattice.itemsets, k)):
            summary = Summary(np.arange(len(lattice), dtype=np.int32), chosen.nearest(), chosen.positions)
        else:
            return Entry(method, not_run="No pattern is clearly commoner than chance.")
        summary = summary.largest_first()
        scores = summary.scores(lattice, similarity)
        metrics, seconds = measure(scores, k), stopwatch.seconds
    if data is not None:
        names = [lattice.itemsets.items.row(representative) for representative in summary.representatives[:k]]
        metrics = Metrics(metrics, explained_bits=explained_bits(data, names), reach=reach(data, names))
    return Entry(method, metrics, seconds, summary, scores)


def _obstacle(method: str, lattice: Lattice, data: Dataset | None, k: int, memory: int) -> str | None:
    if len(lattice) == 0:
        return why_empty(lattice.itemsets)
    if method in BASELINES:
        return BASELINES[method].obstacle(lattice, memory)
    if method in STRATEGIES and STRATEGIES[method].lead and data is None:
        return NEEDS_TRANSACTIONS
    if method == PERSONAS and data is None:
        return "Personas need the transactions, and this source holds only patterns."
    if method == PERSONAS and k > MAX_PERSONAS:
        return f"There are at most {MAX_PERSONAS} personas. Lower k to include them."
    return None
