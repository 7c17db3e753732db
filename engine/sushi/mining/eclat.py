"""Eclat: extends an itemset depth first, by intersecting its transactions with those of its siblings.

The layout follows the data. A common root intersects bitmaps over all transactions, and a rare root counts
the items of its own few transactions. Both go on with short bitmaps over the root's transactions alone.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from sushi.compiled.arrays import Words
from sushi.compiled.intrinsics import span
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged, row
from sushi.compiled.threads import in_stretches
from sushi.mining.bitmaps import aligned_words, intersect, set_bit, width_for
from sushi.mining.projection import NO_ROOM, deliver, gather, has_room, tally_cells
from sushi.mining.ranking import Ranked
from sushi.mining.search import (
    DEPTH,
    DONE,
    NEEDS_ROOM,
    PAUSED,
    ROOT,
    TOO_MANY,
    UNCLAIMED,
    WIDTH,
    Found,
    Task,
    Walk,
    claim_root,
    is_stretch_over,
    search,
)
from sushi.mining.squeezing import ROUNDS, plan_moves, squeeze
from sushi.mining.tally import settle
from sushi.mining.trail import proves_too_many, record

COMMON = 1 / 64
"""From this support on, an item's bitmap is at most twice as large as its list of transactions."""
_WORTH_SQUEEZING = 12
"""Members, from which the joins below a root cost more than shortening its bitmaps."""


class Layout(NamedTuple):
    holders: Ragged
    rows: Ragged
    ancestors: Ragged
    first_common: int
    bitmaps: Words
    """Of the common ranks, over all transactions."""
    width: int


def eclat(ranked: Ranked, task: Task, threads: int | None = None, keep: bool = True) -> Found:
    first = ranked.first_with(task.min_count)
    first_common = max(first, ranked.first_with(COMMON * ranked.transactions))
    width = width_for.py_func(ranked.transactions)  # type: ignore[attr-defined]
    bitmaps = aligned_words((len(ranked) - first_common) * width)
    rows = ranked.rows if first < first_common else ranked.holders  # Only rare roots read rows.
    layout = Layout(ranked.holders, rows, ranked.ancestors, first_common, bitmaps, width)
    in_stretches(partial(_draw_bitmaps, layout), len(ranked) - first_common, len(ranked.seams) - 1)
    return search(lambda walk: _advance(layout, task, walk), ranked, task, threads, keep)


@kernel
def _draw_bitmaps(layout: Layout, start: int, stop: int) -> None:
    for word in range(start * layout.width, stop * layout.width):
        layout.bitmaps[word] = 0
    for place in range(start, stop):
        for transaction in row(layout.holders, layout.first_common + place):
            set_bit(layout.bitmaps, place * layout.width, transaction)


@kernel
def _advance(layout: Layout, task: Task, walk: Walk) -> int:
    """Every member of a class is frequent, and no rank in it is an ancestor of one in the prefix."""
    depth, status = walk.state[DEPTH], PAUSED
    while not is_stretch_over(walk):
        if depth == 0:
            root = claim_root(walk)
            if root >= len(layout.holders.offsets) - 1:
                return DONE
            if not _open_root(layout, task, walk, root):
                status = NEEDS_ROOM
                break
            record(walk, 1, root, len(row(layout.holders, root)))
            walk.state[ROOT], depth = UNCLAIMED, 1
            continue
        member, end = walk.cursor[depth], walk.end[depth]
        if member == end:
            depth -= 1
            continue
        if not has_room(walk, 2 * end - member, 0):
            status = NEEDS_ROOM
            break
        record(walk, depth + 1, walk.ranks[member], walk.counts[member])
        walk.cursor[depth] += 1
        if member + 1 < end and depth + 1 < task.max_length:
            top = _join(layout, task, walk, member, end)
            if top > end:
                depth += 1
                walk.cursor[depth], walk.end[depth] = end, top
                if proves_too_many(depth + 1, task):
                    return TOO_MANY
    walk.state[DEPTH] = depth
    return status


@helper
def _open_root(layout: Layout, task: Task, walk: Walk, root: int) -> bool:
    """Make the class of the root's frequent pairs. False if it needs more room."""
    walk.cursor[1] = walk.end[1] = 1
    if task.max_length == 1:
        return True
    if root >= layout.first_common:
        return _open_common(layout, task, walk, root)
    holders = row(layout.holders, root)
    n_cells = gather(walk, layout.rows, holders, root)
    if n_cells == NO_ROOM:
        return False
    n_frequent = settle(walk.tally, tally_cells(walk, n_cells), task.min_count, row(layout.ancestors, root))
    walk.state[WIDTH] = width_for(len(holders))
    if not has_room(walk, n_frequent + 1, n_cells):
        return False
    for place in range(n_frequent):
        walk.ranks[place + 1], walk.counts[place + 1] = walk.tally.met[place], walk.tally.totals[place]
    walk.end[1] += n_frequent
    if n_frequent > 1 and task.max_length > 2:
        deliver(walk, n_cells)
    return True


@helper
def _open_common(layout: Layout, task: Task, walk: Walk, root: int) -> bool:
    n_ranks, width = len(layout.holders.offsets) - 1, layout.width
    walk.state[WIDTH] = width
    if not has_room(walk, n_ranks - root + 1 + ROUNDS, 0):
        return False
    _mark_ancestors(layout, walk, root, 1)
    own, top = (root - layout.first_common) * width, 1
    for rank in range(root + 1, n_ranks):
        count = intersect(layout.bitmaps, own, own + (rank - root) * width, walk.words, top * width, width)
        walk.ranks[top], walk.counts[top] = rank, count
        top += (count >= task.min_count) & (walk.places[rank] == 0)
    _mark_ancestors(layout, walk, root, 0)
    walk.end[1] = top
    short = width_for(len(row(layout.holders, root)))
    if top > _WORTH_SQUEEZING and 3 * short <= width and task.max_length > 2:
        kept, moves = span(layout.bitmaps, own, own + width), span(walk.words, top * width, len(walk.words))
        plan_moves(kept, moves)
        for member in range(1, top):
            out = span(walk.words, member * short, (member + 1) * short + 1)
            squeeze(span(walk.words, member * width, (member + 1) * width), kept, moves, out)
        walk.state[WIDTH] = short
    return True


@helper
def _join(layout: Layout, task: Task, walk: Walk, member: int, end: int) -> int:
    """Put the member's class on the stack, and return its end. The next join overwrites a failed one."""
    width, top = walk.state[WIDTH], end
    _mark_ancestors(layout, walk, walk.ranks[member], 1)
    for sibling in range(member + 1, end):
        rank = walk.ranks[np.uint64(sibling)]
        count = intersect(walk.words, member * width, sibling * width, walk.words, top * width, width)
        walk.ranks[np.uint64(top)], walk.counts[np.uint64(top)] = rank, count
        top += (count >= task.min_count) & (walk.places[np.uint32(rank)] == 0)
    _mark_ancestors(layout, walk, walk.ranks[member], 0)
    return top


@helper
def _mark_ancestors(layout: Layout, walk: Walk, rank: int, mark: int) -> None:
    for ancestor in row(layout.ancestors, rank):
        walk.places[np.uint32(ancestor)] = mark
