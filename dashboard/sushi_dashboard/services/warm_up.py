"""Getting ready for the first visitor: kernels compiled, and the first summary in the cache."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sushi
from sushi.compiled.jit import COMPILING
from sushi.summaries.settings import DEFAULT_K, SummarySettings
from sushi_dashboard.services.jobs import Outcome, Running, run
from sushi_dashboard.services.jobs.scheduler import scheduler
from sushi_dashboard.services.logs import log
from sushi_dashboard.services.results import MiningRequest, summary_of, usual_strategy
from sushi_dashboard.services.sources import SourceRef, load_source

SERVER = "server"
"""Stands for a person in the queue."""
FIRST_PAGE_SECONDS = 3
"""Where all is cached, no job process starts for so long: it would slow the page that is being opened."""


def warm_up(source: SourceRef) -> None:
    """A job that compiles says so in the log, and on the page of whoever waits for it."""
    request = MiningRequest(source=replace(source, of_favourites=True))
    stages = _stages_of(summary_of, request, SummarySettings(strategy=usual_strategy(source)), DEFAULT_K)
    stages |= _stages_of(run, _use_the_other_kernels, background=True)
    if COMPILING in stages:
        log.warning("Compiled. The next start will be quick.")
    load_source(request.source)
    time.sleep(FIRST_PAGE_SECONDS)
    scheduler.start()


def _stages_of(start: Callable[..., Outcome], *arguments: Any, **options: Any) -> set[str]:
    stages = set()
    while isinstance(outcome := start(*arguments, person=SERVER, **options), Running):
        stages.add(outcome.stage)
    return stages


def _use_the_other_kernels() -> None:
    data = sushi.load("example:mall")
    itemsets = sushi.mine(data, min_support="20%")
    sushi.compare(itemsets, data)
    for find in sushi.personas, sushi.rules, sushi.find_outcomes:
        find(data)
