"""Lists of people, made on the cluster by the steps of one machine. The driver learns counts, and never
holds more than a piece."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from sushi.errors import SushiError
from sushi.export.tables import format_of
from sushi.insights.audiences import emails, lists
from sushi.insights.audiences.contact import ContactRules
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.lists import ListSettings
from sushi.insights.audiences.members import check_countable
from sushi.sales.building.ids import natural_order
from sushi.sales.dataset import Dataset
from sushi.sources.coded import Coded
from sushi.spark.pieces import Keyed, Pieces, keys_of, rows_by_key

if TYPE_CHECKING:
    from sushi.spark.data import SparkData

PIECE_ROWS = 200_000
_SAMPLED = 50
"""So many ids for each piece tell the driver where to cut the list."""


@dataclass(frozen=True, eq=False)
class SparkList:
    """As `CustomerList`. A piece has the `audience` and `id` to sort by, and the file's `row`."""

    data: Dataset
    """Without its rows."""
    pieces: Pieces
    rows: int
    settings: ListSettings
    summary: str

    def batches(self) -> Iterator[pl.DataFrame]:
        return self._sorted().one_by_one()

    def to_frame(self) -> DataFrame:
        return self.pieces.map(lambda piece: [(0, piece["row"].struct.unnest())]).to_frame()

    def write_parts(self, out: Path, write: Callable[[pl.DataFrame, Path], None]) -> None:
        """A folder with a file for each piece, which the executors write. It appears whole or not at all."""
        ending, draft = format_of(out), out.absolute().with_name(f".{out.name}.{os.getpid()}.part")
        if out.exists() and not (out.is_dir() and all(f.match(f"part-*.{ending}") for f in out.iterdir())):
            raise SushiError(f"{out} exists, and is no folder of a list's parts. Write to another name.")

        def written(key: int, piece: pl.DataFrame) -> Keyed:
            write(piece, draft / f"part-{key:05}.{ending}")
            return ()

        try:
            draft.mkdir()
            self._sorted().map_with_keys(written).collect()
            if out.exists():
                shutil.rmtree(out)
            draft.rename(out)
        except OSError as error:
            raise SushiError(f"Cannot write {out}: {error.strerror or error}.") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _sorted(self) -> Pieces:
        """The file's rows in the order of one machine, cut where a sample of the ids says."""
        count = -(-self.rows // PIECE_ROWS)
        step, edges = max(self.rows // (count * _SAMPLED), 1), None
        if count > 1:
            sampled = self.pieces.map(lambda piece: [(0, piece["audience", "id"].gather_every(step))])
            sample = sampled.combined(_in_order)[0]
            edges = sample[np.arange(1, count) * len(sample) // count]
        cut = self.pieces.map(partial(_cut, edges))
        return cut.grouped(count, lambda pieces: _in_order(pieces)["row"].struct.unnest())


def list_on_spark(
    data: "SparkData", audiences: Sequence[Audience], settings: ListSettings, rules: ContactRules
) -> SparkList:
    data = data.people()
    check_countable(data, audiences)
    head, column = data.head, None
    assert head.description is not None
    roles = head.description.sales
    has_ids = {"order": roles.order, "customer": roles.customer}.get(head.scope.unit)
    if not (
        has_ids or (head.description.id and head.scope.unit == head.by(head.description.unit).scope.unit)
    ):
        raise SushiError(
            "On Spark, rows have no numbers to list members by. Name an “id” in the description."
        )
    if settings.hashed_for:
        found = data.summed(lambda part: Counter(emails.email_columns(part).keys()))
        column = lists.email_column(head.name, sorted(found), settings.email_column)
    pieces, (members, wanted, tally) = _counted(
        data.parts.map(partial(_drafted, audiences, settings, rules, column))
    )
    lists.check_members(members, wanted)
    rows, fates = tally.rows, None
    if settings.hashed_for and rows:
        # Two customers of different parts may have one address.
        by_mailbox = pieces.map(partial(_by_mailbox, pieces.partitions)).grouped(pieces.partitions, _in_order)
        pieces, (fates,) = _counted(by_mailbox.map(partial(_hashed, settings.hashed_for)))
        rows = fates[None]
    return SparkList(head, pieces, rows, settings, tally.words(data.unit, fates)[1])


def _counted(made: Pieces) -> tuple[Pieces, list[Any]]:
    """Of pieces that each come with some counts: the pieces alone, and the sums."""
    kept = made.cached()
    counts = kept.map(lambda both: [(0, both[1])]).collect()
    sums = [sum(others, first) for first, *others in zip(*(each for _, each in counts), strict=True)]
    return kept.map(lambda both: [(0, both[0])] if len(both[0]) else []), sums


def _drafted(
    audiences: Sequence[Audience],
    settings: ListSettings,
    rules: ContactRules,
    column: str | None,
    part: Dataset,
) -> Keyed:
    rows, owners, labels, wanted = lists.shared_out(part, audiences, settings.part)
    labels, _, flags, tally = lists.drafted(part, rows, labels, wanted, settings, rules)
    piece = pl.DataFrame({"audience": owners, "id": part.ids.gather(rows)})
    if column:
        cells = part.ids if column == part.ids.name else part.details[column]
        piece = piece.hstack(flags).with_columns(cell=cells.gather(rows))
    else:
        piece = piece.with_columns(row=lists.rows_of(part, rows, settings, labels).to_struct())
        piece = piece.filter(flags["kept"])
    return [(0, (piece, (len(rows), int(wanted.sum()), tally)))]


def _by_mailbox(partitions: int, piece: pl.DataFrame) -> Keyed:
    mailboxes = piece.select(pl.coalesce(emails.mailbox(pl.col("cell")), "id")).to_series()
    keys = keys_of(Coded.of(mailboxes), partitions)
    return ((key, piece[rows]) for key, rows in enumerate(rows_by_key(keys, partitions)))


def _hashed(platform: emails.PlatformName, piece: pl.DataFrame) -> Keyed:
    addresses, kept, fates = lists.reachable(piece, platform)
    row = emails.hashed(addresses).to_frame().to_struct("row")
    return [(0, (piece["audience", "id"].filter(kept).with_columns(row), (fates,)))]


def _cut(edges: pl.DataFrame | None, piece: pl.DataFrame) -> Keyed:
    if edges is None:
        return [(0, piece)]
    both = _in_order(iter([edges.with_columns(is_edge=True), piece.with_columns(is_edge=False)]))
    rows = both.with_columns(key=pl.col("is_edge").cum_sum()).filter(~pl.col("is_edge")).drop("is_edge")
    return ((key, part) for (key,), part in rows.partition_by("key", as_dict=True, include_key=False).items())


def _in_order(pieces: Iterator[pl.DataFrame]) -> pl.DataFrame:
    whole = pl.concat(pieces, how="diagonal_relaxed")
    return whole[natural_order(whole["id"])].sort("audience", maintain_order=True)
