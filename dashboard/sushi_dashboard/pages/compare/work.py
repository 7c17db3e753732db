"""Compare's jobs."""

from collections.abc import Callable
from typing import Any, TypeVar

import polars as pl

from sushi.evaluation.agreement import Pairing, pair_up
from sushi.evaluation.compare import METHODS, Entry, assess
from sushi.evaluation.curves import course
from sushi.sales.dataset import Dataset
from sushi.summaries.settings import SummarySettings
from sushi_dashboard.components.page import only_changed
from sushi_dashboard.pages.compare.state import LOOK
from sushi_dashboard.services.jobs import Outcome, cached, run
from sushi_dashboard.services.results import MiningRequest, forest_of, lattice_of, strategies_for
from sushi_dashboard.services.settings import MEGABYTE
from sushi_dashboard.services.settings import settings as server_settings
from sushi_dashboard.services.sources import load_source
from sushi_dashboard.services.waiting import peek

T = TypeVar("T")

SLOW = ("medoid-exact", "all-pairs")
"""These grow with the square of the patterns, so they run in the background and the page does not wait."""

Configuration = tuple[str, MiningRequest, SummarySettings, int]


def in_background(function: Callable[..., T], *arguments: Any) -> Outcome[T]:
    """What was cancelled stays so while only the view changes."""
    return peek(
        run, function, *arguments, background=True, **({"retry": False} if only_changed(*LOOK) else {})
    )


def entry_of(method: str, request: MiningRequest, settings: SummarySettings, k: int) -> Entry:
    source = load_source(request.source)
    forest = forest_of(request, settings.of(method), k) if method in strategies_for(request.source) else None
    # Half the cap, which also has to hold the process itself and the data.
    memory = server_settings().job_megabytes * MEGABYTE // 2
    return assess(
        method,
        lattice_of(request),
        source if isinstance(source, Dataset) else None,
        settings,
        k,
        memory,
        forest,
    )


def quick_entries(request: MiningRequest, settings: SummarySettings, k: int) -> dict[str, Entry]:
    return {
        method: cached(entry_of, method, request, settings, k) for method in METHODS if method not in SLOW
    }


def course_of(strategy: str, request: MiningRequest, settings: SummarySettings, k: int) -> pl.DataFrame:
    return course(lattice_of(request), forest_of(request, settings.of(strategy), k), k)


def pairing_of(left: Configuration, right: Configuration) -> tuple[Pairing, float | None]:
    one, other = (cached(entry_of, *configuration).clusters()[0] for configuration in (left, right))
    pairing = pair_up(one, lattice_of(left[1]), other, lattice_of(right[1]))
    return pairing, pairing.agreement()
