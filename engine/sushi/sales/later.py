"""Fields of a frozen dataclass that are computed when they are first read."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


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
