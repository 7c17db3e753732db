"""Transactions that may lie in parts on a cluster. Whatever adds up over the parts works on them too."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from sushi.compiled.arrays import Counts, Flags
from sushi.memory import remembered
from sushi.sales.catalog import Catalog
from sushi.sales.dataset import Dataset
from sushi.sales.membership import membership_of
from sushi.sales.scope import Period, Scope, Unit

T = TypeVar("T")


class InParts(Protocol):
    """A `Dataset`, which is its own only part, or data on Spark."""

    @property
    def catalog(self) -> Catalog: ...
    @property
    def scope(self) -> Scope: ...
    @property
    def units(self) -> tuple[Unit, ...]: ...
    def __len__(self) -> int: ...
    def by(self, unit: str | None = None, period: str | Period | None = None) -> Self: ...
    def people(self) -> Self: ...
    def summed(self, count: Callable[[Dataset], T]) -> T: ...


def outline_of(data: Any) -> Dataset:
    """What knows the data's names, columns and units. On a cluster it has no rows."""
    return getattr(data, "head", data)


class Census(NamedTuple):
    """As `Membership` has them."""

    counts: Counts
    single_valued: Flags


@remembered()
def census_of(data: InParts) -> Census:
    counts, several = np.split(data.summed(_counted), [len(data.catalog)])
    return Census(counts, several == 0)


def _counted(part: Dataset) -> Counts:
    return np.r_[membership_of(part).counts, ~membership_of(part).single_valued]
