"""How audiences overlap, and how to share people out so that nobody is in two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Counts, Words
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import title
from sushi.insights.audiences.members import check_countable, members
from sushi.sales.dataset import Dataset
from sushi.sales.membership import unpack
from sushi.sales.parts import outline_of

MAX_AUDIENCES = 16


@dataclass(frozen=True, eq=False)
class Overlap:
    """Region r holds those who are in exactly the audiences flagged in row r of `regions`."""

    names: tuple[str, ...]
    regions: np.ndarray
    counts: Counts
    """Per region, largest first. Empty regions, and those who are in no audience, are not listed."""

    @property
    def reach(self) -> int:
        return int(self.counts.sum())

    @property
    def in_several(self) -> int:
        return int(self.counts[self.regions.sum(axis=1) > 1].sum())

    @property
    def pairs(self) -> Counts:
        """How many each two audiences share; their sizes are on the diagonal."""
        return (self.regions.T * self.counts) @ self.regions

    def sentence(self, transactions: int, unit: str) -> str:
        reach = wording.support(self.reach, transactions, unit)
        shared = {0: "None is", 1: "One is"}.get(self.in_several, f"{self.in_several:,} of them are")
        return f"Together they reach {reach}. {shared} in more than one."

    def to_frame(self) -> pl.DataFrame:
        """Per audience: its size, those in it alone, and those it keeps once earlier ones have had theirs."""
        alone = self.regions & (self.regions.sum(axis=1, keepdims=True) == 1)
        first = self.regions & (self.regions.cumsum(axis=1) == 1)
        columns = {"size": self.regions, "only_here": alone, "keeps": first}
        return pl.DataFrame(
            {"audience": self.names, **{name: self.counts @ c for name, c in columns.items()}}
        )

    def __repr__(self) -> str:
        return f"<Together they reach {self.reach:,}, of whom {self.in_several:,} are in more than one.>"

    def _repr_html_(self) -> str:
        return wording.notebook_table(repr(self)[1:-1], self.to_frame())


def overlap(data: Dataset, audiences: Sequence[Audience]) -> Overlap:
    """Of customers, wherever they are known."""
    data = data.people()
    check_countable(data, audiences)
    counts = data.summed(partial(_region_sizes, audiences))[1:]
    found = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    regions = ((found[:, None] + 1) >> np.arange(len(audiences)) & 1).astype(np.bool_)
    return Overlap(distinct_titles(outline_of(data), audiences), regions, counts[found])


def _region_sizes(audiences: Sequence[Audience], part: Dataset) -> Counts:
    codes = np.zeros(len(part), np.uint16)
    for place, bits in enumerate(members_of_each(part, audiences)):
        codes |= unpack(bits, len(part)).astype(np.uint16) << place
    return np.bincount(codes, minlength=1 << len(audiences))


def members_of_each(data: Dataset, audiences: Sequence[Audience]) -> list[Words]:
    if not 0 < len(audiences) <= MAX_AUDIENCES:
        raise SushiError(f"Choose from 1 to {MAX_AUDIENCES} audiences, not {len(audiences)}.")
    found = []
    for audience in audiences:
        try:
            found.append(members(data, audience))
        except SushiError as error:
            raise SushiError(f"{audience.name}: {error}" if audience.name else str(error)) from None
    return found


def distinct_titles(data: Dataset, audiences: Sequence[Audience]) -> tuple[str, ...]:
    titles = [title(data.catalog, audience, data.currency) for audience in audiences]
    return tuple(name if titles.count(name) == 1 else f"{name} ({n})" for n, name in enumerate(titles, 1))
