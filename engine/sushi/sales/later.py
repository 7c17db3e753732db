"""Fields of a frozen dataclass that are computed when they are first read."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar, cast

import polars as pl

T = TypeVar("T")
Types = Mapping[str, pl.DataType]


class Later(Generic[T]):
    """A value that is made once, however many threads ask. A cancelled try leaves it unmade."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._lock = make, threading.Lock()
        self.made: T | None = None

    def get(self) -> T:
        with self._lock:
            if self.made is None:
                self.made = self._make()
                del self._make  # and all that it holds on to
            return self.made


class LaterColumns(Later[pl.DataFrame]):
    """A frame whose names and types are known at once, and whose columns can be had one by one."""

    def __init__(self, types: Types, make: Callable[[list[str]], list[pl.Series]]) -> None:
        self.types, self._columns, self._make_columns = types, dict[str, pl.Series](), make
        self._lock, self.made = threading.Lock(), None

    def get(self) -> pl.DataFrame:
        if self.made is None:
            self.made = pl.DataFrame(self.columns(*self.types))
        return self.made

    def columns(self, *names: str) -> list[pl.Series]:
        with self._lock:
            if missing := [name for name in names if name not in self._columns]:
                made = zip(missing, self._make_columns(missing), strict=True)
                self._columns |= {name: column.alias(name) for name, column in made}
                if len(self._columns) == len(self.types):
                    del self._make_columns
        return [self._columns[name] for name in names]


class MayBeLater(Generic[T]):
    """A field that is given its value, or a `Later` of it."""

    def __init__(self, default_factory: Callable[[], T] | None = None) -> None:
        self._default_factory = default_factory

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: T | Later[T]) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: Any, owner: type) -> T:
        if instance is None:  # The dataclass asks for the default.
            if self._default_factory is None:
                raise AttributeError(self._name)
            return cast(T, Later(self._default_factory))
        value = vars(instance)[self._name]
        return value.get() if isinstance(value, Later) else value
