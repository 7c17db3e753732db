"""Values that this process used lately, kept ready as objects."""

import gc
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from sushi_dashboard.services.cache.keys import scope_of
from sushi_dashboard.services.settings import MEGABYTE

MISSING: Any = object()
IDLE_SECONDS = 1800


class _Entry(NamedTuple):
    value: Any
    size: int
    used_at: float


class Recent:
    """The least recently used goes first.

    The latest `giants` that take over half of the room each are kept beside it. Otherwise a page of millions
    of offers and the small results around it would push each other out on every click.
    """

    def __init__(self, max_bytes: int, max_entries: int, giants: int = 1) -> None:
        self._max_bytes, self._max_entries, self._giants = max_bytes, max_entries, giants
        self._entries: OrderedDict[str, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._making: WeakValueDictionary[str, Any] = WeakValueDictionary()

    def get(self, key: str) -> Any:
        with self._lock:
            if (entry := self._entries.pop(key, None)) is None:
                return MISSING
            self._entries[key] = _Entry(entry.value, entry.size, time.monotonic())
            return entry.value

    def put(self, key: str, value: Any, size: int) -> None:
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = _Entry(value, size, time.monotonic())
            total = giants = 0
            for place, (name, entry) in enumerate(reversed(list(self._entries.items()))):
                is_giant = 2 * entry.size > self._max_bytes
                total, giants = total + entry.size * (not is_giant), giants + is_giant
                is_over = giants > self._giants if is_giant else total > self._max_bytes
                if is_over or place >= self._max_entries:
                    del self._entries[name]

    def get_or_make(self, key: str, make: Callable[[], Any], size_of: Callable[[Any], int]) -> Any:
        """Threads that ask at once make it once."""
        with self.making(key):
            if (value := self.get(key)) is MISSING:
                value = make()
                self.put(key, value, size_of(value))
            return value

    def making(self, key: str) -> Any:
        """The lock to hold while making the value of `key`."""
        with self._lock:
            return self._making.setdefault(key, threading.RLock())

    def drop(self, unwanted: Callable[[str, float], bool]) -> None:
        """Let go of the entries for which `unwanted(scope, seconds since last use)` holds."""
        now = time.monotonic()
        with self._lock:
            for key, entry in list(self._entries.items()):
                if unwanted(scope_of(key), now - entry.used_at):
                    del self._entries[key]


results = Recent(128 * MEGABYTE, 256, giants=2)
lattices = Recent(128 * MEGABYTE, 8)
sources = Recent(256 * MEGABYTE, 6)


def let_go(scope: str | None = None) -> None:
    """Free what has lain unused for long, and all that came from `scope`."""
    for kept in results, lattices, sources:
        kept.drop(lambda own_scope, idle: own_scope == scope or idle > IDLE_SECONDS)


def let_go_of_all() -> None:
    for kept in results, lattices, sources:
        kept.drop(lambda scope, idle: True)
    gc.collect()  # A data set and its scopes refer to each other.
