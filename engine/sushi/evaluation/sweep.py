"""Running a grid: mine once at the lowest threshold, and build one forest for all k."""

import html
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

import polars as pl

from sushi import progress
from sushi.compiled.threads import each
from sushi.errors import SushiError
from sushi.evaluation.choice import RULE, on_front, recommend_usable
from sushi.evaluation.grid import Cell, Grid
from sushi.lattice.containment import Lattice, build_lattice
from sushi.mining.itemsets import Itemsets
from sushi.mining.mine import mine
from sushi.mining.threshold import as_arguments, given_count, why_empty
from sushi.sales.dataset import Dataset
from sushi.summaries.forest import Forest, build_forest
from sushi.summaries.metrics import METRICS
from sushi.wording import counted, html_table, percent

Point = dict[str, Any]
Data = Dataset | Itemsets
Values = str | float | Iterable[str | float]
USUAL = Grid()


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The points of a grid, or those that are ready."""

    grid: Grid
    points: tuple[Point, ...]

    @cached_property
    def _frame(self) -> pl.DataFrame:
        schema: dict[str, Any] = {
            "strategy": pl.String,
            "lambda": pl.Float64,
            "k": pl.Int64,
            "threshold": pl.String,
        }
        schema |= dict.fromkeys(["level_weight", *self.weight_columns], pl.Float64)
        schema |= {"min_count": pl.Int64, "itemsets": pl.Int64}
        schema |= {key: pl.Int64 if metric.is_count else pl.Float64 for key, metric in METRICS.items()}
        frame = pl.DataFrame(list(self.points), schema=schema | {"seconds": pl.Float64, "failure": pl.String})
        frame = frame.with_columns(pareto=on_front(frame))
        return frame.with_columns(recommended=pl.int_range(pl.len()).eq_missing(recommend_usable(frame)))

    def to_frame(self) -> pl.DataFrame:
        """One row per point: its settings, its metrics, and the flags `pareto` and `recommended`."""
        return self._frame

    @property
    def weight_columns(self) -> list[str]:
        return [weight_column(name) for name, _ in self.grid.feature_weights]

    @property
    def varied(self) -> list[str]:
        """The columns of the settings that take more than one value."""
        grid = self.grid
        axes = {
            "lambda": grid.lambdas,
            "k": grid.ks,
            "threshold": grid.thresholds or (),
            "level_weight": grid.level_weights,
        }
        axes |= {weight_column(name): values for name, values in grid.feature_weights}
        return [name for name, values in (axes | {"strategy": grid.strategies}).items() if len(values) > 1]

    @property
    def recommendation(self) -> Point | None:
        """The point that `rule` chooses; None if no point has a result."""
        return next(iter(self._frame.filter("recommended").to_dicts()), None)

    @property
    def rule(self) -> str:
        return RULE

    def sentence(self) -> str:
        """The recommended setting, and the rule that chose it."""
        if not (best := self.recommendation):
            return "No point has a result."
        names = dict.fromkeys(["strategy", "lambda", "k", "threshold", *self.varied])
        settings = ", ".join(f"{name} {best[name]}" for name in names)
        return f"Recommended: {settings}. {shown_share(best)} {self.rule}"

    def __repr__(self) -> str:
        verdict = self.sentence().removesuffix(RULE).strip()
        return f"<Sweep of {counted(len(self.points), 'point')}. {verdict}>"

    def _repr_html_(self) -> str:
        front = self._frame.filter("pareto")
        settings = list(dict.fromkeys(["strategy", *self.varied]))
        rows = (
            [*(str(point[name]) for name in settings), *(m.text(point[key]) for key, m in METRICS.items())]
            for point in front.to_dicts()
        )
        table = html_table([[*settings, *(metric.title for metric in METRICS.values())], *rows])
        caption = f"On the front: {front.height:,} of {len(self.points):,} points. to_frame() has them all."
        return f"<p>{html.escape(self.sentence())}</p><p>{caption}</p>{table}"


def shown_share(point: Point) -> str:
    return f"{percent(point['share_in_largest'])} of the patterns are on screen, and not under “Other”."


def weight_column(feature: str) -> str:
    return f"weight of {feature}"


def sweep(
    data: Data,
    grid: Grid | None = None,
    *,
    strategies: str | Iterable[str] = USUAL.strategies,
    lambdas: Values = USUAL.lambdas,
    ks: Values = USUAL.ks,
    thresholds: Values | None = None,
    level_weights: Values = USUAL.level_weights,
    feature_weights: Mapping[str, Values] | None = None,
    threads: int | None = None,
) -> Sweep:
    """Summarise the data with every combination of some settings, and recommend one.

    Each setting takes a value, several, or text such as "10, 20" or "0 to 0.6 by 0.1".

    Args:
        data: A data set, or itemsets.
        grid: All of the settings at once, in place of the six below.
        strategies: Their names.
        lambdas: From 0 (similar traits) to 1 (same customers).
        ks: Numbers of clusters.
        thresholds: Shares such as "5%", or counts. Without any, one is chosen.
        level_weights: What each finer level adds to relevance.
        feature_weights: The weights to try, by the name of a feature.
        threads: By default, as many as help.
    """
    grid = grid or Grid(
        strategies=strategies,
        lambdas=lambdas,
        ks=ks,
        thresholds=thresholds,
        level_weights=level_weights,
        feature_weights=feature_weights or {},
    )
    cells = grid.cells()
    cells[0].settings.weights.of_features(data.catalog)
    points: dict[Cell, list[Point]] = {}

    def score(lattice: Lattice, cell: Cell) -> None:
        progress.report("Sweeping", len(points) / len(cells))
        with progress.listening(lambda *_: None):  # One forest's progress is not the sweep's.
            forest = partial(build_forest, lattice, cell.settings)
            points[cell] = points_of(cell, grid.ks, lattice.itemsets, forest)

    for threshold, mined in mine_once(data, grid.thresholds):
        own = [cell for cell in cells if cell.threshold == threshold]
        if isinstance(mined, str):
            points |= {cell: failed_points(cell, grid.ks, mined) for cell in own}
        else:
            each(partial(score, build_lattice(mined)), own, threads)
    return Sweep(grid, tuple(chain.from_iterable(points[cell] for cell in cells)))


def mine_once(
    data: Data,
    thresholds: Iterable[str] | None,
    mine_at: Callable[[Data, str | None], Itemsets] = lambda data, threshold: mine(
        data, **as_arguments(threshold)
    ),
) -> Iterator[tuple[str | None, Itemsets | str]]:
    """Per threshold, the itemsets or why there are none. The lowest that works is mined, then narrowed."""
    transactions = len(data) if isinstance(data, Dataset) else data.transactions
    ascending: Iterable[str | None] = sorted(
        thresholds or [], key=lambda text: given_count(transactions=transactions, **as_arguments(text)) or 0
    )
    for threshold in ascending or [None]:
        try:
            data = mine_at(data, threshold)
        except SushiError as refusal:
            yield threshold, str(refusal)
        else:
            yield threshold, data if len(data) else why_empty(data)


def points_of(
    cell: Cell, ks: Iterable[int], itemsets: Itemsets, build: Callable[[int], Forest]
) -> list[Point]:
    """A cell's points, given the forest for a k. If that fails they say why, and the sweep goes on."""
    shared = {
        "threshold": cell.threshold or percent(itemsets.min_count / itemsets.transactions),
        "min_count": itemsets.min_count,
        "itemsets": len(itemsets),
    }
    forest_for, points = lru_cache(1)(build), []
    try:
        for k in ks:
            forest = forest_for(cell.settings.forest_k(k))
            metrics = forest.metrics_after(forest.merges_for(k), k)
            points.append(_settings(cell, k) | shared | {"seconds": forest.seconds} | metrics)
    except SushiError as refusal:
        return failed_points(cell, ks, str(refusal))
    except Exception as error:
        logging.getLogger("sushi").exception("A point of a sweep failed")
        return failed_points(cell, ks, f"The run failed ({type(error).__name__}).")
    return points


def failed_points(cell: Cell, ks: Iterable[int], reason: str) -> list[Point]:
    return [_settings(cell, k) | {"failure": reason} for k in ks]


def _settings(cell: Cell, k: int) -> Point:
    settings, weights = cell.settings, cell.settings.weights
    point = {"strategy": settings.strategy, "lambda": settings.lam, "k": k, "threshold": cell.threshold}
    return (
        point
        | {"level_weight": weights.level_step}
        | {weight_column(name): value for name, value in weights.features}
    )
