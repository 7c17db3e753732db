"""A layered drawing of a directed acyclic graph: every arc runs from left to right, and few cross."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from math import sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np

Point = tuple[float, float]
Arc = tuple[int, int]

NODE_WIDTH, NODE_HEIGHT = 174, 88
GAP = 12
CELL = (NODE_WIDTH + GAP) // 3
"""Parts are packed on a grid this fine. A layer takes four cells: three for a node, one for arrows."""
LAYER_STEP = 4 * CELL
LANE_HEIGHT = 6
LINKED_LAYERS = 4
"""An overview of this many layers can be read on a laptop."""
SWEEPS = 8
SCREEN_RATIO = 1.7
MOST_PARTS_TO_REPACK = 80


class Drawing(NamedTuple):
    centres: list[Point]
    bends: list[list[Point]]
    """Per arc, where it passes the layers between its ends."""


class _Part(NamedTuple):
    """Connected places, drawn from the origin."""

    centres: dict[int, Point]
    width: float
    height: float


def draw_layers(n_nodes: int, arcs: Sequence[Arc], links: Sequence[Arc] = ()) -> Drawing:
    """An arc that skips layers gets a lane in each: a thin place of its own, numbered after the nodes.

    `links` have no direction, and join what the arcs leave apart without a circle. Each spans one layer.
    """
    layer = _linked(_layers(n_nodes, arcs), arcs, links)
    routes = []
    for start, end in [*arcs, *(sorted(link, key=layer.__getitem__) for link in links)]:
        skipped = range(layer[start] + 1, layer[end])
        routes.append([start, *range(len(layer), len(layer) + len(skipped)), end])
        layer += skipped
    left: dict[int, list[int]] = defaultdict(list)
    right: dict[int, list[int]] = defaultdict(list)
    for start, end in (step for route in routes for step in pairwise(route)):
        right[start].append(end)
        left[end].append(start)
    parts = []
    for places in _connected(n_nodes, left, right):
        columns: list[list[int]] = [[] for _ in range(max(layer[place] for place in places) + 1)]
        for place in places:
            columns[layer[place]].append(place)
        parts.append(_placed(_untangled(columns, left, right), left, right, n_nodes))
    centres = _packed(parts)
    return Drawing(
        [centres[node] for node in range(n_nodes)],
        [[centres[p] for p in r[1:-1]] for r in routes[: len(arcs)]],
    )


def _layers(n_nodes: int, arcs: Sequence[Arc]) -> list[int]:
    """By the longest path. A node that no arc enters then moves up to its nearest successor."""
    before: dict[int, list[int]] = {node: [] for node in range(n_nodes)}
    after = defaultdict(list)
    for start, end in arcs:
        before[end].append(start)
        after[start].append(end)
    layer = [0] * n_nodes
    for node in TopologicalSorter(before).static_order():
        layer[node] = max((layer[start] + 1 for start in before[node]), default=0)
    for node, ends in after.items():
        if not before[node]:
            layer[node] = min(layer[end] for end in ends) - 1
    return layer


def _linked(layer: list[int], arcs: Sequence[Arc], links: Sequence[Arc]) -> list[int]:
    """Hang each part to the left or the right of the one that it is linked to, where there is most room."""
    if not links:
        return layer
    n_nodes = len(layer)
    joined, linked = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for neighbours, pairs in ((joined, arcs), (linked, links)):
        for one, other in pairs:
            neighbours[one].append(other)
            neighbours[other].append(one)
    part_of = {node: part for part in _connected(n_nodes, joined, defaultdict(list)) for node in part}
    width = max(max(layer) + 1, LINKED_LAYERS)

    def hung_from(first: int) -> dict[int, int]:
        tree: dict[int, int] = {}
        waiting = deque([(first, [0])])
        while waiting:
            node, shifts = waiting.popleft()
            if node not in tree:
                options = ({own: layer[own] + by for own in part_of[node]} for by in shifts)
                part = min(options, key=lambda part: crowding(tree | part))
                tree |= part
                waiting += [
                    (n, [part[own] + side - layer[n] for side in (1, -1)])
                    for own in part
                    for n in linked[own]
                ]
        return tree

    def crowding(tree: dict[int, int]) -> tuple[int, int]:
        taken = Counter(tree.values())
        return max(max(taken) - min(taken) + 1, width), sum(count**2 for count in taken.values())

    moved: dict[int, int] = {}
    for node in range(n_nodes):
        if node not in moved:
            tree = min((hung_from(first) for first in hung_from(node)), key=crowding)
            moved |= {own: at - min(tree.values()) for own, at in tree.items()}
    return [moved[node] for node in range(n_nodes)]


def _connected(n_nodes: int, left: dict[int, list[int]], right: dict[int, list[int]]) -> list[list[int]]:
    """Each part in depth-first order from one of its ends, which makes a good first drawing."""
    seen: set[int] = set()
    parts = []
    for node in sorted(range(n_nodes), key=lambda node: len(left[node]) + len(right[node])):
        part, waiting = [], [node]
        while waiting:
            if (place := waiting.pop()) not in seen:
                seen.add(place)
                part.append(place)
                waiting += reversed(right[place] + left[place])
        parts += [part] * bool(part)
    return parts


def _untangled(
    columns: list[list[int]], left: dict[int, list[int]], right: dict[int, list[int]]
) -> list[list[int]]:
    """Sort each column by the mean rank of its neighbours, to and fro, and keep the best order seen."""
    rank = {place: row for column in columns for row, place in enumerate(column)}
    best, fewest = [list(column) for column in columns], _crossings(columns, right, rank)
    for sweep in range(SWEEPS if fewest else 0):
        neighbours, turn = (right, columns[-2::-1]) if sweep % 2 else (left, columns[1:])
        for column in turn:
            movable = [place for place in column if neighbours[place]]
            ordered = iter(sorted(movable, key=lambda place: fmean([rank[n] for n in neighbours[place]])))
            column[:] = [next(ordered) if neighbours[place] else place for place in column]
            rank.update((place, row) for row, place in enumerate(column))
        if (crossings := _crossings(columns, right, rank)) < fewest:
            best, fewest = [list(column) for column in columns], crossings
    return best


def _crossings(columns: list[list[int]], right: dict[int, list[int]], rank: dict[int, int]) -> int:
    total = 0
    for column in columns[:-1]:
        ends = np.array([end for place in column for end in sorted(rank[n] for n in right[place])])
        total += int(np.triu(ends[:, None] > ends).sum())
    return total


def _placed(
    columns: list[list[int]], left: dict[int, list[int]], right: dict[int, list[int]], n_nodes: int
) -> _Part:
    """Move every place as near to the height of its neighbours as its column's order allows."""

    def height(place: int) -> int:
        return NODE_HEIGHT + GAP if place < n_nodes else LANE_HEIGHT

    tight = [[0, *accumulate((height(a) + height(b)) / 2 for a, b in pairwise(column))] for column in columns]
    tallest = max(ys[-1] for ys in tight)
    y = {
        p: at - ys[-1] / 2
        for column, ys in zip(columns, tight, strict=True)
        for p, at in zip(column, ys, strict=True)
    }
    for _ in range(SWEEPS // 2 if len(columns) > 1 else 0):
        for column, offsets in zip(columns, tight, strict=True):
            wanted = np.array([fmean([y[n] for n in left[p] + right[p]]) for p in column]) - offsets
            # Pushing only down, and only up, both keep the order; so does the mean of the two.
            shift = (np.maximum.accumulate(wanted) + np.minimum.accumulate(wanted[::-1])[::-1]) / 2
            # No column reaches beyond the tallest, which keeps the whole compact.
            shift = shift.clip(-tallest / 2, tallest / 2 - offsets[-1])
            y.update(zip(column, (shift + offsets).tolist(), strict=True))
    top = min(at - height(place) / 2 for place, at in y.items())
    centres = {
        p: (NODE_WIDTH / 2 + x * LAYER_STEP, y[p] - top) for x, column in enumerate(columns) for p in column
    }
    bottom = max(at + height(place) / 2 for place, at in y.items())
    return _Part(centres, (len(columns) - 1) * LAYER_STEP + NODE_WIDTH + GAP, bottom - top)


def _packed(parts: list[_Part]) -> dict[int, Point]:
    """Of a few widths of sheet, the one on which the drawing comes out largest on a screen."""
    parts = sorted(parts, key=lambda part: (-part.height, -part.width))
    likely = sqrt(sum(part.width * part.height for part in parts) * SCREEN_RATIO) / CELL
    spare = range(-2, 7) if len(parts) <= MOST_PARTS_TO_REPACK else [0]
    widest = max((round(part.width / CELL) for part in parts), default=1)
    sheets = [_sheet(parts, cells) for cells in sorted({max(round(likely) + n, widest) for n in spare})]
    return min(sheets, key=lambda sheet: max(sheet.width, sheet.height * SCREEN_RATIO)).centres


def _sheet(parts: list[_Part], cells: int) -> _Part:
    """Each part in turn goes to the highest free spot of a sheet that is so many cells wide."""
    filled, width, centres = [0.0] * cells, 0.0, {}
    for part in parts:
        span = round(part.width / CELL)
        top, start = min((max(filled[at : at + span]), at) for at in range(cells - span + 1))
        filled[start : start + span] = [top + part.height] * span
        width = max(width, start * CELL + part.width)
        centres.update({p: (round(x + start * CELL), round(y + top)) for p, (x, y) in part.centres.items()})
    return _Part(dict(centres), width, max(filled))
