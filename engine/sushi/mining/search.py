"""Runs a depth-first miner: on several threads, in short stretches, and never far past the limit.

A miner is a kernel that keeps its whole position in a `Walk`, so it can pause and go on. Each thread has its
own walk and claims one root (the rarest item of an itemset) at a time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from sushi import progress
from sushi.compiled.arrays import Counts, Positions, Words
from sushi.compiled.jit import helper
from sushi.compiled.threads import each, threads_for
from sushi.mining.bitmaps import BLOCK, aligned_words
from sushi.mining.ranking import Ranked
from sushi.mining.tally import Tally, empty_tally

STAGE = "Finding patterns"

DONE, PAUSED, NEEDS_ROOM, TOO_MANY, TOO_LONG = range(5)
"""Why a kernel returns."""
DEPTH, ROOT, WIDTH, WRITTEN, FOUND = range(5)
"""The entries of `Walk.state`."""
UNCLAIMED = -1

_STRETCH = 3 << 14
_CELLS_PER_THREAD = 30_000


class TooMany(Exception):
    """More itemsets than the limit."""


class TooLong(Exception):
    """A closed or maximal itemset that is longer than the cap."""


class Task(NamedTuple):
    min_count: int
    max_length: int
    limit: int


class Walk(NamedTuple):
    """A stack of classes. The class at depth d has members `end[d - 1]` to `end[d]`, and each member stands
    for the itemset at that depth plus one item."""

    next_root: Counts
    """Shared by all threads."""
    state: Counts
    cursor: Counts
    """Per depth, the member to visit next."""
    end: Counts
    ranks: Positions
    counts: Positions
    words: Words
    """The miner's working memory."""
    places: Counts
    """Per rank, a note of the miner's; all zero between steps."""
    tally: Tally
    out: Positions

    def grown(self) -> "Walk":
        words = aligned_words(2 * len(self.words))
        words[: len(self.words)] = self.words
        ranks, counts = (np.concatenate([old, np.empty_like(old)]) for old in (self.ranks, self.counts))
        return self._replace(ranks=ranks, counts=counts, words=words)


class Found(NamedTuple):
    total: int
    streams: list[Positions]
    """What each thread wrote."""


def search(
    advance: Callable[[Walk], int], ranked: Ranked, task: Task, threads: int | None, keep: bool = True
) -> Found:
    """Call `advance` until every root is done. Without `keep`, the itemsets are only counted."""
    first = ranked.first_with(task.min_count)
    next_root = np.array([first])
    states: list[Counts] = []
    failures: list[BaseException] = []

    def work(_: int) -> Positions:
        walk, written = _new_walk(len(ranked), next_root), []
        states.append(walk.state)
        try:
            while not failures:
                status = advance(walk)
                if status == TOO_MANY or sum(state[FOUND] for state in states) > task.limit:
                    raise TooMany
                if status == TOO_LONG:
                    raise TooLong
                if keep:
                    written.append(walk.out[: walk.state[WRITTEN]].copy())
                walk.state[WRITTEN] = 0
                if status == DONE:
                    break
                if status == NEEDS_ROOM:
                    walk = walk.grown()
                elif keep:  # Only the calling thread has a listener.
                    progress.report(STAGE, min((next_root[0] - 1 - first) / (len(ranked) - first), 1))
        except BaseException as failure:
            failures.append(failure)
        return np.concatenate(written) if written and not failures else walk.out[:0]

    threads = threads or threads_for(len(ranked.holders.values), _CELLS_PER_THREAD)
    streams = each(work, range(threads), threads)
    if failures:
        raise failures[0]
    return Found(int(sum(state[FOUND] for state in states)), streams)


def _new_walk(n_ranks: int, next_root: Counts) -> Walk:
    state = np.array([0, UNCLAIMED, 0, 0, 0])
    cursor, end, places = np.zeros((3, n_ranks + 3), np.int64)
    members = 1 << 14
    ranks, counts = np.empty((2, members), np.int32)
    words, out = aligned_words(members * BLOCK), np.empty(_STRETCH + n_ranks, np.int32)
    return Walk(next_root, state, cursor, end, ranks, counts, words, places, empty_tally(n_ranks), out)


@helper
def claim_root(walk: Walk) -> int:
    """The root to open: a new one, unless the last is still waiting for room."""
    if walk.state[ROOT] == UNCLAIMED:
        walk.state[ROOT] = _take_a_number(walk.next_root)
    return walk.state[ROOT]


@helper
def is_stretch_over(walk: Walk) -> bool:
    """Until then, `out` has room for any one itemset."""
    return walk.state[WRITTEN] > _STRETCH - 3


@intrinsic
def _take_a_number(typing_context: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(types.int64, 1), "monotonic")

    return types.int64(counter), generate
