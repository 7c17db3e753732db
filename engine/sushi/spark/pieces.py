"""Python values spread over a cluster, each with a key.

Spark holds, moves and recomputes them as a few large Arrow rows, so Java never touches a single transaction.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any
from weakref import finalize

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from sushi.compiled.arrays import Counts, Positions
from sushi.compiled.jit import kernel
from sushi.sales.building.ids import bare_ids
from sushi.sources.coded import Coded
from sushi.spark.failures import carried_home, explained

Keyed = Iterable[tuple[int, Any]]

_FEW = 32
"""So many values the driver combines itself, which saves a shuffle."""
_key = itemgetter(0)


def _unpacked(rows: Iterator[pa.RecordBatch]) -> Keyed:
    for batch in rows:
        for key, value in zip(batch["key"], batch["value"], strict=True):
            yield key.as_py(), pickle.loads(value.as_buffer())


@dataclass(frozen=True, eq=False)
class Pieces:
    """What `work` makes of each partition of `frame`. Steps join into one `work`, in one process."""

    frame: DataFrame
    partitions: int
    work: Callable[[Iterator[pa.RecordBatch]], Keyed] = _unpacked
    source: "Pieces | None" = None
    """Cached pieces that these are made from, and that stay cached meanwhile."""

    def map(self, step: Callable[[Any], Keyed]) -> "Pieces":
        return self.map_with_keys(lambda _, value: step(value))

    def map_with_keys(self, step: Callable[[int, Any], Keyed]) -> "Pieces":
        work = self.work
        return replace(self, work=lambda rows: (m for piece in work(rows) for m in step(*piece)), source=self)

    def union(self, other: "Pieces") -> "Pieces":
        return Pieces(self._packed().union(other._packed()), self.partitions + other.partitions)

    def grouped(self, partitions: int, combine: Callable[[Iterator[Any]], Any]) -> "Pieces":
        """One value per key, made from all that have it. Key k goes to partition k modulo `partitions`."""
        shuffled = self._packed().repartitionById(partitions, "key").sortWithinPartitions("key")
        return Pieces(shuffled, partitions, lambda rows: _combined(_unpacked(rows), combine))

    def combined(self, combine: Callable[[Iterator[Any]], Any], keys: int = 1) -> list[Any]:
        """`grouped`, on the driver and in the order of the keys."""
        if self.partitions * keys > _FEW:
            return [value for _, value in self.grouped(min(keys, self.partitions), combine).collect()]
        return [value for _, value in _combined(self.collect(), combine)]

    def collect(self) -> list[tuple[int, Any]]:
        with explained():
            return sorted(((key, pickle.loads(value)) for key, value in self._packed().collect()), key=_key)

    def one_by_one(self) -> Iterator[Any]:
        with explained():
            for _, value in self._packed().toLocalIterator(prefetchPartitions=True):
                yield pickle.loads(value)

    def to_frame(self) -> DataFrame:
        """The rows of pieces that are Polars frames."""
        empty = self.map(lambda piece: [(0, piece.clear())]).combined(
            partial(pl.concat, how="vertical_relaxed")
        )[0]
        schema, work = from_arrow_schema(empty.to_arrow().schema, prefer_timestamp_ntz=True), self.work
        arrow = to_arrow_schema(schema, timezone="UTC")
        return self.frame.mapInArrow(
            lambda rows: (b for _, piece in work(rows) for b in piece.to_arrow().cast(arrow).to_batches()),
            schema,
        )

    def cached(self) -> "Pieces":
        """Kept by the executors for as long as this value lives.

        On disk: Java copies a value several times to hand it to Python, and a full heap has no room for that.
        """
        kept = Pieces(self._packed().persist(StorageLevel.DISK_ONLY), self.partitions)
        finalize(kept, _release, kept.frame).atexit = False
        return kept

    def _packed(self) -> DataFrame:
        if (work := self.work) is _unpacked:
            return self.frame

        def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with carried_home():
                for key, value in work(batches):
                    packed = pa.array([pickle.dumps(value, pickle.HIGHEST_PROTOCOL)], pa.binary())
                    yield pa.record_batch([pa.array([key], pa.int32()), packed], ["key", "value"])

        return self.frame.mapInArrow(run, "key int, value binary")


def keys_of(ids: Coded, partitions: int) -> Positions:
    """Polars' own hash may differ between machines, which would tear a customer apart."""
    text = bare_ids(ids.values).fill_null("").to_arrow().cast(pa.large_binary())
    offsets = np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset).copy()
    keys = np.empty(len(text), np.int32)
    _hash(offsets, np.frombuffer(text.buffers()[2] or b"", np.uint8).copy(), partitions, keys)
    return keys[ids.codes]


def rows_by_key(keys: Positions, partitions: int) -> list[np.ndarray]:
    return np.split(np.argsort(keys, kind="stable"), np.cumsum(np.bincount(keys, minlength=partitions))[:-1])


@kernel
def _hash(offsets: Counts, text: np.ndarray, partitions: int, keys: Positions) -> None:
    for position in range(len(keys)):
        mixed = np.uint64(0)
        for byte in range(offsets[position], offsets[position + 1]):
            mixed = (mixed + np.uint64(text[byte])) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        keys[position] = np.int64(mixed >> np.uint64(32)) % partitions


def _combined(pieces: Keyed, combine: Callable[[Iterator[Any]], Any]) -> Keyed:
    for key, group in groupby(pieces, _key):
        yield key, combine(value for _, value in group)


def _release(frame: DataFrame) -> None:
    with suppress(Exception):  # The session may have ended first.
        frame.unpersist()
