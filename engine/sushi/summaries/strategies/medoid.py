"""Medoid: a member's score is its similarity to the two representatives, each weighted by its cluster's size.

The larger cluster's representative nearly always scores highest. Each cluster keeps its other members in a
skew heap by closeness to the representative, so only the few that could rival it are visited. A merge then
costs about as much as its smaller cluster.
"""

from typing import NamedTuple

import numpy as np

from sushi.closures.index import ABSENT
from sushi.compiled.arrays import Floats, Positions, wide
from sushi.compiled.intrinsics import prefetch, span
from sushi.compiled.jit import helper, kernel
from sushi.lattice.similarity import BATCH, Similarity, compare_all, set_anchor, to_anchor
from sushi.summaries.merges import Merges, Problem
from sushi.summaries.strategies.arc_queue import ArcQueue, best_arc, delete_best_arc
from sushi.summaries.strategies.medoid_clusters import TIE, Clusters, is_preferred, merge, run


class _Members(NamedTuple):
    closeness: Floats
    """Per member, the similarity to its representative."""
    closest: Positions
    """Per cluster, the root of its heap."""
    left: Positions
    right: Positions
    witness: Positions
    """Per cluster, the member that last disqualified a candidate: it is likely to do so again."""
    due: Positions
    rivals: Positions
    rival_scores: Floats
    to_candidate: Floats
    """Per member, the similarity to the candidate that was last tested."""


def medoid(problem: Problem) -> Merges:
    n = len(problem.lattice)
    closest, left, right = np.full((3, n), ABSENT, np.int32)
    due, rivals = np.empty((2, n), np.int32)
    witness = np.arange(n, dtype=np.int32)
    members = _Members(np.empty(n), closest, left, right, witness, due, rivals, np.empty(n), np.empty(n))
    return run(problem, members, _try_arcs)


@helper
def _add_to_heap(members: _Members, cluster: int, member: int) -> None:
    """Descend the right spine, swapping children on the way, to where the member belongs."""
    left, right, closeness = members.left, members.right, members.closeness
    above, below = ABSENT, members.closest[cluster]
    while below != ABSENT and closeness[below] > closeness[member]:
        above, below = below, right[below]
        right[above], left[above] = left[above], below
    left[member], right[member] = below, ABSENT
    if above == ABSENT:
        members.closest[cluster] = member
    else:
        left[above] = member


@helper
def _list_rivals(
    similarity: Similarity,
    clusters: Clusters,
    members: _Members,
    sides: tuple[int, int],
    found: tuple[int, float],
) -> tuple[int, float]:
    """Add the members of one side that reach the best score so far. Returns the new count and best score."""
    (own, other), (n_rivals, best) = sides, found
    rivals, scores = members.rivals, members.rival_scores
    # Breadth first, so that a member's data can be asked for well before its turn.
    due, turn, end = members.due, 0, wide(members.closest[own] != ABSENT)
    due[0] = members.closest[own]
    while turn < end:
        # Those that might reach it are compared a batch at a time, in the room after the rivals.
        start = stop = n_rivals
        while turn < end and stop < start + BATCH:
            member = due[turn]
            turn += 1
            own_part = members.closeness[member] * clusters.size[own]
            if own_part + clusters.nearest[other] * clusters.size[other] < best - 2 * TIE:
                continue
            rivals[stop] = member
            stop += 1
            for below in (members.left[member], members.right[member]):
                if below != ABSENT:
                    due[end] = below
                    end += 1
                    prefetch(members.closeness, wide(below))
                    prefetch(members.left, wide(below))
                    prefetch(members.right, wide(below))
        if stop > start:
            compare_all(similarity, other, span(rivals, start, stop), span(scores, start, stop))
        for place in range(start, stop):
            member = rivals[place]
            score = members.closeness[member] * clusters.size[own] + scores[place] * clusters.size[other]
            if score >= best - TIE:
                rivals[n_rivals], scores[n_rivals] = member, score
                n_rivals, best = n_rivals + 1, max(best, score)
    return n_rivals, best


@helper
def _is_similar_to_all(similarity: Similarity, clusters: Clusters, members: _Members, cluster: int) -> bool:
    """Whether the anchor has some similarity to every member of a cluster."""
    member = members.witness[cluster]
    for _ in range(clusters.size[cluster]):
        members.to_candidate[member] = to_anchor(similarity, member)
        if members.to_candidate[member] == 0:
            members.witness[cluster] = member
            return False
        member = clusters.next_member[member]
    return True


@helper
def _find_medoid(
    similarity: Similarity, clusters: Clusters, members: _Members, arc: tuple[int, int, float]
) -> int:
    """The preferred one of the top scorers that is similar to every member, or ABSENT."""
    one, other, value = arc
    rivals, scores = members.rivals, members.rival_scores
    rivals[0], scores[0] = one, clusters.size[one] + value * clusters.size[other]
    rivals[1], scores[1] = other, clusters.size[other] + value * clusters.size[one]
    n_rivals, best = wide(2), max(scores[0], scores[1])
    for sides in ((one, other), (other, one)):
        n_rivals, best = _list_rivals(similarity, clusters, members, sides, (n_rivals, best))
    if value == 0:
        scores[0] = scores[1] = -1
    while True:
        candidate, place = ABSENT, 0
        for rival in range(n_rivals):
            if scores[rival] >= best - TIE and is_preferred(similarity, rivals[rival], candidate):
                candidate, place = rivals[rival], rival
        if candidate == ABSENT:
            return ABSENT
        set_anchor(similarity, candidate)
        for cluster in (one, other):
            # A representative is known to be similar to all of its own cluster.
            if cluster != candidate and not _is_similar_to_all(similarity, clusters, members, cluster):
                scores[place] = -1
                break
        else:
            return candidate


@helper
def _adopt(clusters: Clusters, members: _Members, one: int, other: int, medoid: int) -> None:
    """File the members whose representative changes in the medoid's heap."""
    if medoid != one and medoid != other:
        members.closest[medoid], members.witness[medoid] = ABSENT, medoid
    for cluster in (one, other):
        member = cluster
        for _ in range(clusters.size[cluster] if cluster != medoid else 0):
            if member != medoid:
                members.closeness[member] = members.to_candidate[member]
                _add_to_heap(members, medoid, member)
            member = clusters.next_member[member]


@kernel
def _try_arcs(
    similarity: Similarity, queue: ArcQueue, clusters: Clusters, members: _Members, n_arcs: int
) -> None:
    while n_arcs > 0 and queue.length[0] > 0:
        n_arcs -= 1
        arc = best_arc(queue)
        delete_best_arc(queue)
        medoid = _find_medoid(similarity, clusters, members, arc)
        if medoid != ABSENT:
            _adopt(clusters, members, arc[0], arc[1], medoid)
            merge(similarity, queue, clusters, arc, medoid)
