"""The parts of a data set that take a pass over all lines. Each is made when it is first needed."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import polars as pl

from sushi import progress
from sushi.compiled.ragged import Ragged
from sushi.compiled.threads import each
from sushi.sales.gathering import Gathering
from sushi.sales.sales import Sales
from sushi.sales.scope import Scope

T = TypeVar("T")


class Derivation:
    """A page that shows a finished result, or a total of the lines, needs none of these parts."""

    def __init__(self, sales: Sales, scope: Scope) -> None:
        self._sales, self._scope = sales, scope
        self.keys = Gathering(sales.ledger, scope.unit, scope.period).keys
        own = sales.ledger.ids[scope.unit].name
        self.columns = {name: detail for name, detail in sales.details.items() if name != own}

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def transactions(self) -> Ragged:
        progress.report("Grouping rows")
        return self._gathering().items(self._sales.traits, self._sales.habits, len(self._sales.catalog))

    @cached_property
    def ids(self) -> pl.Series:
        return self._gathering().ids()

    @cached_property
    def details(self) -> pl.DataFrame:
        found = each(self._gathering().detail, self.columns.values())
        return pl.DataFrame(dict(zip(self.columns, found, strict=True)))

    def _gathering(self) -> Gathering:
        """Not kept, as it holds several numbers for every line."""
        return Gathering(self._sales.ledger, self._scope.unit, self._scope.period, self.keys)


class Derived(Generic[T]):
    """A dataclass's field that is given either its value, or the `Derivation` that has it under this name."""

    def __init__(self, default_factory: Callable[[], T] | None = None) -> None:
        self._default_factory = default_factory

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: T | Derivation) -> None:
        vars(instance)[self._name] = value() if callable(value) else value

    def __get__(self, instance: Any, owner: type) -> T:
        if instance is None:  # The dataclass asks for the default.
            if self._default_factory is None:
                raise AttributeError(self._name)
            return cast(T, self._default_factory)
        value = vars(instance)[self._name]
        return getattr(value, self._name) if isinstance(value, Derivation) else value
