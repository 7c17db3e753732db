"""The merges of one run as a forest, ready to be cut at any number of clusters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sushi import progress
from sushi.compiled.arrays import Counts, Floats, Positions, wide
from sushi.compiled.intrinsics import prefetch, span
from sushi.compiled.jit import helper, kernel
from sushi.compiled.ragged import Ragged
from sushi.compiled.stopwatch import Stopwatch
from sushi.errors import SushiError
from sushi.lattice.containment import Lattice
from sushi.lattice.similarity import Similarity, build_similarity, fetch_ahead
from sushi.sales.dataset import Dataset
from sushi.summaries.merges import Merges, Problem
from sushi.summaries.metrics import Metrics, Scores, measure, score_members
from sushi.summaries.settings import DEFAULT_K, SummarySettings
from sushi.summaries.strategies import STRATEGIES

NEEDS_TRANSACTIONS = "The telling strategy needs the transactions on this machine, not only their patterns."
ENOUGH_LEADERS = 5
NO_PARENT = np.iinfo(np.int32).max
_AHEAD = 8
"""Scoring mostly waits for memory, so it asks for merges and members this many places early."""


class Nodes(NamedTuple):
    """Node i < n is the i-th itemset that was clustered, and merge j makes node n + j."""

    representative: Positions
    """By position in the lattice."""
    parent: Positions
    children: Positions
    """Per merge, the two nodes that it joins."""
    start: Positions
    """Where the node's members begin in `layout`."""
    layout: Positions
    """The itemsets, ordered so that every node's members lie together."""
    scores: Scores


@dataclass(frozen=True, eq=False)
class Forest:
    """Only arrays and settings, so that it is cheap to cache."""

    settings: SummarySettings
    nodes: Nodes
    leaders: Positions
    """The itemsets whose clusters come first, in this order."""
    labels: Floats
    """Per merge, the similarity of the two representatives."""
    arcs_left: Counts
    pace: Floats
    """Rows of (merges made, seconds spent), from the start of the run to its end."""

    @property
    def n_leaves(self) -> int:
        return len(self.nodes.layout)

    @property
    def leaves(self) -> Positions:
        return self.nodes.representative[: self.n_leaves]

    @property
    def seconds(self) -> float:
        return float(self.pace[-1, 1])

    def merges_for(self, k: int) -> int:
        """How many merges leave k clusters, or as few as the strategy allows."""
        return max(0, min(len(self.labels), self.n_leaves - k))

    def roots_after(self, n_merges: int) -> Positions:
        end = self.n_leaves + n_merges
        return np.flatnonzero(self.nodes.parent[:end] >= end).astype(np.int32)

    def n_shown(self, k: int) -> int:
        """How many clusters come before "Other". Enough leaders stand alone: bland ones dwarf them."""
        return len(self.leaders) if ENOUGH_LEADERS <= len(self.leaders) < k else k

    def leading(self, nodes: Positions) -> Positions:
        """The places among these disjoint nodes of those that a leader names, in the leaders' order."""
        representatives = self.nodes.representative[nodes]
        places = np.flatnonzero(np.isin(representatives, self.leaders))
        return places[np.nonzero(self.leaders[:, None] == representatives[places])[1]].astype(np.int32)

    def metrics_after(self, n_merges: int, k: int) -> Metrics:
        return self.metrics_of(self.roots_after(n_merges), k)

    def metrics_of(self, nodes: Positions, k: int) -> Metrics:
        return measure(self.nodes.scores.take(nodes), self.n_shown(k), self.leading(nodes))

    def members(self, node: int) -> Positions:
        start = self.nodes.start[node]
        return self.nodes.layout[start : start + self.nodes.scores.size[node]]


def build_forest(
    lattice: Lattice, settings: SummarySettings, k: int = DEFAULT_K, data: Dataset | None = None
) -> Forest:
    """Merge for as long as the strategy can. Only a strategy with leaders needs `k` and the transactions."""
    stopwatch, pace = Stopwatch(), [(0, 0.0)]

    def note_pace(n_merges: int) -> None:
        pace.append((n_merges, stopwatch.seconds))
        progress.report("Merging patterns", n_merges / max(len(problem.members), 1))

    strategy, selected = STRATEGIES[settings.strategy], settings.where.select(lattice)
    similarity, leaders = build_similarity(lattice, settings.lam, settings.weights), np.empty(0, np.int32)
    if strategy.lead:
        if (data := lattice.itemsets.data if data is None else data) is None:
            raise SushiError(NEEDS_TRANSACTIONS)
        leaders = strategy.lead(data, lattice, similarity, selected, k)
    problem = Problem(
        lattice,
        similarity,
        np.flatnonzero(selected).astype(np.int32),
        settings.where.parents(lattice, selected),
        leaders,
        note_pace,
    )
    merges = strategy.merge(problem)
    nodes = _build_nodes(problem, merges)
    note_pace(len(merges.similarity))
    return Forest(settings, nodes, leaders, merges.similarity, merges.arcs_left, np.array(pace))


def _build_nodes(problem: Problem, merges: Merges) -> Nodes:
    n = len(problem.members)
    n_nodes = n + len(merges.similarity)
    nodes = Nodes(
        np.concatenate([problem.members, merges.representative]),
        np.full(n_nodes, NO_PARENT, np.int32),
        np.empty((n_nodes - n, 2), np.int32),
        np.empty(n_nodes, np.int32),
        np.empty(n, np.int32),
        Scores(np.ones(n_nodes, np.int64), np.zeros(n_nodes, np.int64), np.ones(n_nodes)),
    )
    _link(merges, np.empty(len(problem.lattice), np.int32), nodes)
    steps = np.empty(n_nodes - n, np.int32)
    _order_depth_first(nodes, np.empty(n_nodes, np.int32), steps)
    _score(problem.similarity, problem.lattice.itemsets.items, nodes, steps)
    return nodes


@kernel
def _link(merges: Merges, node_of: Positions, nodes: Nodes) -> None:
    """Join the nodes bottom up, then lay out their members top down."""
    n, size = len(nodes.layout), nodes.scores.size
    for leaf in range(n):
        node_of[nodes.representative[leaf]] = leaf
    for step in range(len(nodes.children)):
        left, right = node_of[merges.first[step]], node_of[merges.second[step]]
        nodes.children[step, 0], nodes.children[step, 1] = left, right
        nodes.parent[left] = nodes.parent[right] = node_of[merges.representative[step]] = n + step
        size[n + step] = size[left] + size[right]
    end = 0
    for node in range(len(size) - 1, -1, -1):
        if nodes.parent[node] == NO_PARENT:
            nodes.start[node] = end
            end += size[node]
        if node < n:
            nodes.layout[nodes.start[node]] = nodes.representative[node]
        else:
            left, right = nodes.children[node - n, 0], nodes.children[node - n, 1]
            nodes.start[left], nodes.start[right] = nodes.start[node], nodes.start[node] + size[left]


@kernel
def _order_depth_first(nodes: Nodes, first: Positions, steps: Positions) -> None:
    """Each merge right after those below it, so that members met again are still in the processor's cache."""
    n, size, end = len(nodes.layout), nodes.scores.size, 0
    for node in range(len(size) - 1, n - 1, -1):
        if nodes.parent[node] == NO_PARENT:
            first[node] = end
            end += size[node] - 1
        left, right = nodes.children[node - n, 0], nodes.children[node - n, 1]
        first[left], first[right] = first[node], first[node] + size[left] - 1
        steps[first[node] + size[node] - 2] = node - n


@kernel
def _score(similarity: Similarity, items: Ragged, nodes: Nodes, steps: Positions) -> None:
    """A child that keeps its representative keeps its scores, so only the other one's members are visited."""
    scores, fetched = nodes.scores, 0
    for place, step in enumerate(steps):
        node = len(nodes.layout) + step
        _prefetch_merge(nodes, steps, place)
        while fetched < nodes.start[node] + scores.size[node]:
            _prefetch_member(similarity, items, nodes.layout, fetched)
            fetched += 1
        representative = wide(nodes.representative[node])
        scores.closeness[node] = 0
        for child in (nodes.children[step, 0], nodes.children[step, 1]):
            loss, closeness = scores.loss[child], scores.closeness[child]
            if nodes.representative[child] != representative:
                members = span(nodes.layout, nodes.start[child], nodes.start[child] + scores.size[child])
                loss, closeness = score_members(similarity, items, representative, members)
            scores.loss[node] += loss
            scores.closeness[node] += closeness


@helper
def _ahead(queue: Positions, place: int) -> tuple[int, int]:
    """Two later entries: what is fetched for the far one says where the near one's data lie."""
    return queue[min(place + _AHEAD, len(queue) - 1)], queue[min(place + 2 * _AHEAD, len(queue) - 1)]


@helper
def _prefetch_merge(nodes: Nodes, steps: Positions, place: int) -> None:
    near, far = _ahead(steps, place)
    prefetch(nodes.children, far)
    for node in (len(nodes.layout) + near, wide(nodes.children[near, 0]), wide(nodes.children[near, 1])):
        prefetch(nodes.representative, node)
        prefetch(nodes.start, node)
        prefetch(nodes.scores.size, node)
        prefetch(nodes.scores.loss, node)
        prefetch(nodes.scores.closeness, node)


@helper
def _prefetch_member(similarity: Similarity, items: Ragged, layout: Positions, place: int) -> None:
    near, far = _ahead(layout, place)
    fetch_ahead(similarity, far)
    for rows in (items, similarity.closures):
        prefetch(rows.offsets, far)
        prefetch(rows.values, rows.offsets[near])
