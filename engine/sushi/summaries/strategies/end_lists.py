"""Each cluster's ends of arcs, in a chain of blocks: single links would each be a wait for memory."""

from typing import NamedTuple

import numpy as np

from sushi.closures.index import ABSENT
from sushi.compiled.arrays import Positions
from sushi.compiled.intrinsics import span
from sushi.compiled.jit import helper, kernel

_START, _STOP, _NEXT = range(3)


class EndLists(NamedTuple):
    """At first, cluster c has block c."""

    ends: Positions
    blocks: Positions
    """Per block, its start and stop in `ends`, and the next block. It has room up to the next start."""
    first_block: Positions


def list_ends(cluster_at: Positions, n_clusters: int) -> EndLists:
    blocks = np.zeros((n_clusters + 1, 3), np.int32)
    blocks[:, _NEXT] = ABSENT
    lists = EndLists(np.empty_like(cluster_at), blocks, np.arange(n_clusters, dtype=np.int32))
    _fill(cluster_at, lists)
    return lists


@kernel
def _fill(cluster_at: Positions, lists: EndLists) -> None:
    blocks = lists.blocks
    for cluster in cluster_at:
        blocks[cluster + 1, _START] += 1
    for block in range(1, len(blocks)):
        blocks[block, _START] = blocks[block, _STOP] = blocks[block, _START] + blocks[block - 1, _START]
    for end, cluster in enumerate(cluster_at):
        lists.ends[blocks[cluster, _STOP]] = end
        blocks[cluster, _STOP] += 1


@helper
def copy_ends(lists: EndLists, cluster: int, out: Positions) -> int:
    """Gives their number."""
    block, count = lists.first_block[cluster], 0
    while block != ABSENT:
        for end in span(lists.ends, lists.blocks[block, _START], lists.blocks[block, _STOP]):
            out[count] = end
            count += 1
        block = lists.blocks[block, _NEXT]
    return count


@helper
def hand_over(lists: EndLists, old: int, new: int, kept: Positions) -> None:
    """The ends that are `kept` of one cluster's are packed into its blocks, and those go to another."""
    blocks, block, done = lists.blocks, lists.first_block[old], 0
    while done < len(kept):
        start = blocks[block, _START]
        size = min(blocks[block + 1, _START] - start, len(kept) - done)
        for place in range(size):
            lists.ends[start + place] = kept[done + place]
        blocks[block, _STOP], following, done = start + size, blocks[block, _NEXT], done + size
        blocks[block, _NEXT], lists.first_block[new] = lists.first_block[new], block
        block = following
    lists.first_block[old] = ABSENT
