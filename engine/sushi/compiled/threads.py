"""Sharing work among the cores. Kernels release the GIL, so plain threads serve."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numba

Task = TypeVar("Task")
Result = TypeVar("Result")

CORES: int = min(numba.config.NUMBA_NUM_THREADS, 16)


def each(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int | None = None) -> list[Result]:
    """The results, in order. The first failure ends it.

    The calling thread takes tasks too. So it never waits for a pool that is busy, and `progress` is heard.
    """
    waiting, results = deque(enumerate(tasks)), dict[int, Any]()

    def take_tasks() -> None:
        try:
            while task := _next(waiting):
                results[task[0]] = work(task[1])
        finally:
            waiting.clear()

    helpers = [_pool().submit(take_tasks) for _ in range(min(threads or CORES, len(waiting)) - 1)]
    try:
        take_tasks()
    finally:
        begun = [helper for helper in helpers if not helper.cancel()]
        wait(begun)
    for helper in begun:
        helper.result()
    return [results[place] for place in range(len(results))]


def in_stretches(work: Callable[[int, int], Result], size: int, parts: int) -> list[Result]:
    """`work(start, stop)` for so many equal stretches of `range(size)`."""
    return each(lambda stretch: work(*stretch), stretches(size, parts))


def stretches(size: int, parts: int) -> list[tuple[int, int]]:
    return list(pairwise(size * part // parts for part in range(parts + 1)))


def threads_for(amount: int, worth_a_thread: int) -> int:
    """As many as so much work keeps busy."""
    return min(CORES, 1 + amount // worth_a_thread)


def _next(waiting: deque[Task]) -> Task | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


@cache
def _pool() -> ThreadPoolExecutor:
    """Kept, because starting a thread takes as long as a small kernel."""
    return ThreadPoolExecutor(max(CORES - 1, 1), "sushi")


if hasattr(os, "register_at_fork"):  # A forked child has none of the threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
