"""A sweep as background jobs. It shares its cached itemsets and forests with Explore."""

import math
import time
from functools import partial
from typing import NamedTuple

from sushi.evaluation.grid import Cell
from sushi.evaluation.sweep import Point, Sweep, failed_points, mine_once, points_of
from sushi_dashboard.components.page import only_changed
from sushi_dashboard.pages.sweep.state import LOOK, SweepState
from sushi_dashboard.services.jobs import Done, Failed, Outcome, Running, run
from sushi_dashboard.services.results import MiningRequest, forest_of, itemsets_of
from sushi_dashboard.services.sources import SourceRef, load_source
from sushi_dashboard.services.waiting import peek, report_progress, wait

PATIENCE_SECONDS = 0.4
MOST_JOBS = 24
"""The page asks after every job twice a second, so a larger grid puts several cells in each."""


class Standing(NamedTuple):
    sweep: Sweep
    """The points that are ready."""
    jobs: list[str]
    """The keys of the jobs that are still to finish."""


def follow(state: SweepState, to_the_end: bool = False) -> Standing:
    """Start what has not been started, and collect what has finished."""
    source, grid = state.source_ref(), state.grid()
    cells = grid.cells()
    cells[0].settings.weights.of_features(load_source(source).catalog)
    failures = wait(run, _mine, source, grid.thresholds)
    points = [
        p
        for cell in cells
        if cell.threshold in failures
        for p in failed_points(cell, grid.ks, failures[cell.threshold])
    ]
    cells = [cell for cell in cells if cell.threshold not in failures]
    size, jobs = -(-len(cells) // MOST_JOBS) or 1, []
    shares = [tuple(cells[start : start + size]) for start in range(0, len(cells), size)]

    # A cancelled sweep stays so while only the view changes.
    again = {"retry": False} if only_changed(*LOOK) else {}

    def ask(share: tuple[Cell, ...], seconds: float) -> Outcome[list[Point]]:
        return peek(run, _run, source, share, grid.ks, background=True, asker=None, wait=seconds, **again)

    # All are queued before any is waited for. A small sweep is then over within this one answer.
    deadline = time.monotonic() + (math.inf if to_the_end else PATIENCE_SECONDS)
    for share, outcome in [(share, ask(share, 0)) for share in shares]:
        while isinstance(outcome, Running) and (left := deadline - time.monotonic()) > 0:
            outcome = ask(share, min(left, 1))
        if isinstance(outcome, Done):
            points += outcome.value
        elif isinstance(outcome, Failed):
            points += [point for cell in share for point in failed_points(cell, grid.ks, outcome.message)]
        elif isinstance(outcome, Running):
            jobs.append(outcome.key)
        elif to_the_end:
            points += [point for cell in share for point in failed_points(cell, grid.ks, "Cancelled.")]
    report_progress(f"Sweeping: {len(points):,} of {grid.n_points:,} points", len(points) / grid.n_points)
    return Standing(Sweep(grid, tuple(points)), jobs)


def _mine(source: SourceRef, thresholds: tuple[str, ...] | None) -> dict[str | None, str]:
    """Put each threshold's itemsets in the cache. Returns why some thresholds have none."""
    mined = mine_once(
        load_source(source),
        thresholds,
        lambda start, threshold: itemsets_of(MiningRequest(source=source, threshold=threshold), start),
    )
    return {threshold: reason for threshold, reason in mined if isinstance(reason, str)}


def _run(source: SourceRef, cells: tuple[Cell, ...], ks: tuple[int, ...]) -> list[Point]:
    points = []
    for cell in cells:
        request = MiningRequest(source=source, threshold=cell.threshold)
        points += points_of(cell, ks, itemsets_of(request), partial(forest_of, request, cell.settings))
    return points
