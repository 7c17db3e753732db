"""The arcs between clusters, most similar representatives first.

Each cluster lists its arcs' ends. When it gets a new representative, only its own arcs are scored
again. Arcs between the same two clusters have equal keys, so they leave together.

Only the arcs that reach a bar are in the indexed heap, which therefore stays in the processor's cache. The
others wait unsorted, and most are deleted or scored again before the bar comes down to them.
"""

from typing import NamedTuple

import numpy as np

from sushi.closures.index import ABSENT
from sushi.compiled.arrays import Counts, Floats, Positions, wide
from sushi.compiled.intrinsics import prefetch, span
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged
from sushi.lattice.similarity import Similarity, along_chain, compare_all
from sushi.summaries.strategies.end_lists import EndLists, copy_ends, hand_over, list_ends

BRANCHING = 4
WAITING = -2
_ADMITTED = 1 / 12
"""The share of the waiting arcs that a lower bar lets in, judged by a sample of about `_SAMPLE`."""
_SAMPLE = 512


class ArcQueue(NamedTuple):
    """Arc a has the ends 2a and 2a + 1."""

    cluster_at: Positions
    ends: EndLists
    place: Positions
    """Per arc, its place in the heap, or WAITING; ABSENT once it is deleted."""
    waiting_score: Floats
    heap: Positions
    scores: Floats
    """The similarities, in heap order."""
    length: Counts
    """One entry: how many arcs are in the heap."""
    n_live: Counts
    """One entry: how many are in the heap or waiting."""
    bar: Floats
    """One entry: the least similarity of an arc in the heap."""
    end_towards: Positions
    """Per cluster, the end that last led to it, for spotting parallel arcs."""
    moving: Positions
    neighbours: Positions
    new_scores: Floats
    """Working memory for the ends that are inherited."""


def build_arc_queue(similarity: Similarity, parents: Ragged) -> ArcQueue:
    n_arcs = len(parents.values)
    cluster_at = np.column_stack([parents.values, parents.owners()]).ravel()
    queue = ArcQueue(
        cluster_at=cluster_at,
        ends=list_ends(cluster_at, parents.n_rows),
        place=np.full(n_arcs, WAITING, np.int32),
        waiting_score=np.empty(n_arcs),
        heap=np.empty(n_arcs, np.int32),
        scores=np.empty(n_arcs),
        length=np.zeros(1, np.int64),
        n_live=np.array([n_arcs], np.int64),
        bar=np.array([np.inf]),
        end_towards=np.zeros(parents.n_rows, np.int32),
        moving=np.empty(2 * n_arcs, np.int32),
        neighbours=np.empty(n_arcs + 1, np.int32),
        new_scores=np.empty(n_arcs),
    )
    _score_all(similarity, queue)
    return queue


def lower_bar(queue: ArcQueue) -> None:
    """Refill the heap once it is empty. Any bar gives the same order, and the last few arcs need none."""
    step = int(queue.n_live[0]) // _SAMPLE
    sample = queue.waiting_score[::step][queue.place[::step] == WAITING] if step > 1 else np.empty(0)
    queue.bar[0] = np.sort(sample)[int(len(sample) * (1 - _ADMITTED))] if len(sample) else -np.inf
    _admit(queue)


@helper
def _pair(queue: ArcQueue, arc: int) -> int:
    """The arc's two clusters as one number, which breaks ties in the canonical order."""
    one, other = wide(queue.cluster_at[2 * arc]), wide(queue.cluster_at[2 * arc + 1])
    return min(one, other) << 32 | max(one, other)


@helper
def _precedes(queue: ArcQueue, arc: int, score: float, other: int, other_score: float) -> bool:
    return score > other_score or (score == other_score and _pair(queue, arc) < _pair(queue, other))


@helper
def _put(queue: ArcQueue, place: int, arc: int, score: float) -> None:
    queue.heap[place], queue.scores[place], queue.place[arc] = arc, score, place


@kernel
def _sift(queue: ArcQueue, place: int, arc: int, score: float) -> None:
    """Fill the hole at `place` with an arc, moving up or down until the heap is in order."""
    heap, scores, length = queue.heap, queue.scores, queue.length[0]
    while place > 0:
        above = (place - 1) // BRANCHING
        if not _precedes(queue, arc, score, heap[above], scores[above]):
            break
        _put(queue, place, heap[above], scores[above])
        place = above
    while place * BRANCHING + 1 < length:
        below = place * BRANCHING + 1
        for sibling in range(below + 1, min(below + BRANCHING, length)):
            if _precedes(queue, heap[sibling], scores[sibling], heap[below], scores[below]):
                below = sibling
        if not _precedes(queue, heap[below], scores[below], arc, score):
            break
        _put(queue, place, heap[below], scores[below])
        place = below
    _put(queue, place, arc, score)


@helper
def _move_out(queue: ArcQueue, arc: int, state: int) -> None:
    """Make an arc WAITING or ABSENT, wherever it is."""
    place, last = wide(queue.place[arc]), queue.length[0] - 1
    queue.place[arc] = state
    if place != WAITING:
        queue.length[0] = last
        if place != last:
            _sift(queue, place, wide(queue.heap[last]), queue.scores[last])


@helper
def _delete(queue: ArcQueue, arc: int) -> None:
    _move_out(queue, arc, wide(ABSENT))
    queue.n_live[0] -= 1


@helper
def _file(queue: ArcQueue, arc: int, score: float) -> None:
    """Put a live arc where its score belongs."""
    place = wide(queue.place[arc])
    if score < queue.bar[0]:
        _move_out(queue, arc, wide(WAITING))
        queue.waiting_score[arc] = score
        return
    if place == WAITING:
        place = queue.length[0]
        queue.length[0] += 1
    _sift(queue, place, arc, score)


@kernel
def _score_all(similarity: Similarity, queue: ArcQueue) -> None:
    for arc in range(len(queue.place)):
        queue.waiting_score[arc] = along_chain(
            similarity, queue.cluster_at[2 * arc], queue.cluster_at[2 * arc + 1]
        )


@kernel
def _admit(queue: ArcQueue) -> None:
    bar = queue.bar[0]
    for arc in range(len(queue.place)):
        if (queue.place[arc] == WAITING) & (queue.waiting_score[arc] >= bar):
            _file(queue, arc, queue.waiting_score[arc])


@helper
def best_arc(queue: ArcQueue) -> tuple[int, int, float]:
    """The two clusters whose representatives are most similar, and that similarity."""
    pair = _pair(queue, queue.heap[0])
    return pair >> 32, pair & 0xFFFFFFFF, queue.scores[0]


@helper
def delete_best_arc(queue: ArcQueue) -> None:
    pair = _pair(queue, queue.heap[0])
    while queue.length[0] > 0 and _pair(queue, queue.heap[0]) == pair:
        _delete(queue, queue.heap[0])


@helper
def _live_ends(queue: ArcQueue, cluster: int) -> int:
    """Put them into `moving`, with their `neighbours`. Each loop asks for the memory that the next needs."""
    listed, live = span(queue.moving, 0, copy_ends(queue.ends, cluster, queue.moving)), 0
    for end in listed:
        prefetch(queue.place, wide(end >> 1))
        prefetch(queue.cluster_at, wide(end))
    for end in listed:
        queue.moving[live], queue.neighbours[live] = end, queue.cluster_at[end ^ 1]
        prefetch(queue.end_towards, wide(queue.neighbours[live]))
        live += queue.place[end >> 1] != ABSENT
    for place in range(live):
        prefetch(queue.cluster_at, wide(queue.end_towards[queue.neighbours[place]]))
        prefetch(queue.waiting_score, wide(queue.moving[place] >> 1))
    return live


@kernel
def inherit_arcs(similarity: Similarity, queue: ArcQueue, old: int, new: int) -> None:
    """Hand the arcs of the cluster that `old` represented to `new`, and score them again."""
    moving, neighbours, kept = queue.moving, queue.neighbours, 0
    for place in range(_live_ends(queue, old)):
        end, neighbour = moving[place], neighbours[place]
        twin = queue.end_towards[neighbour]
        if (
            (queue.cluster_at[twin] == new or (queue.cluster_at[twin] == old and twin != end))
            and queue.cluster_at[twin ^ 1] == neighbour
            and queue.place[twin >> 1] != ABSENT
        ):
            _delete(queue, wide(end >> 1))
        else:
            queue.end_towards[neighbour], moving[kept], neighbours[kept] = end, end, neighbour
            kept += 1
    compare_all(similarity, new, span(neighbours, 0, kept), queue.new_scores)
    for place in range(kept):
        queue.cluster_at[moving[place]] = new
        _file(queue, wide(moving[place] >> 1), queue.new_scores[place])
    hand_over(queue.ends, old, new, span(moving, 0, kept))
