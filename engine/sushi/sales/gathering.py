"""The transactions of one unit and period, and what the rows of each grain add up to in them."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.compiled.intrinsics import span
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged
from sushi.compiled.threads import in_stretches, threads_for
from sushi.sales.grouping import Entries, group_items
from sushi.sales.lines import Lines
from sushi.sales.sales import LINE, ORDER, Attribute, Detail, Habit, Ledger, Measure, Side, Traits
from sushi.sales.scope import Period, Unit
from sushi.sales.totals import Amounts, totals_of
from sushi.sources.coded import Coded, combine

Rows = Positions | slice
_BLOCK, _BATCH = 512, 1 << 17
_LINES_PER_THREAD = 500_000


class _Owned(NamedTuple):
    """Some rows of a grain, each with one of `size` owners or -1."""

    rows: Rows
    owners: Positions
    size: int
    spread: Positions | None = None
    """Each transaction's owner, where the owners are not the transactions: an order's customer."""

    def of(self, column: np.ndarray) -> tuple[Positions, np.ndarray]:
        """The owners and the column's entries, side by side. A refund's line has no row in the file."""
        rows = self.rows
        if not isinstance(rows, slice):
            rows = rows[: np.searchsorted(rows, np.int32(len(column)))]
        taken = _at(column, rows)
        return self.owners[: len(taken)], taken

    def batches(self) -> Iterator["_Owned"]:
        """What is fetched for a batch stays in the processor's cache, and needs no fresh memory."""
        for start in range(0, len(self.owners), _BATCH):
            owners = self.owners[start : start + _BATCH]
            if isinstance(self.rows, slice):
                first = (self.rows.start or 0) + start
                yield self._replace(rows=slice(first, first + len(owners)), owners=owners)
            else:
                yield self._replace(rows=self.rows[start : start + _BATCH], owners=owners)

    def per_transaction(self, values: pl.Series) -> pl.Series:
        return values if self.spread is None else values.extend_constant(None, 1).gather(self.spread)


def rows_within(lines: Lines, period: Period | None) -> Rows:
    """The lines of a period. Those of a file in order of time are a slice, which copies nothing."""
    if period is None:
        return slice(None)
    rows, (first, last) = np.empty(len(lines.day), np.int32), map(np.int32, period)

    def find(start: int, stop: int) -> Ragged:
        return Ragged(np.array([start, _find_days(lines.day, first, last, start, stop, rows)]), rows)

    found = len(
        Ragged.closed_up(in_stretches(find, len(rows), threads_for(len(rows), _LINES_PER_THREAD))).values
    )
    is_run = found > 0 and rows[found - 1] - rows[0] == found - 1
    return slice(int(rows[0]), int(rows[0]) + found) if is_run else rows[:found]


class Gathering:
    """A transaction is an id with a purchase in the period. Its returns count only in its sums."""

    def __init__(
        self, ledger: Ledger, unit: Unit, period: Period | None, keys: Positions | None = None
    ) -> None:
        """`keys` are those of an earlier one, which saves finding them again."""
        self.ledger, self.unit, self.period = ledger, unit, period
        self.keys: Positions = self._active() if keys is None else keys
        """Each transaction's position among the unit's ids."""

    @cached_property
    def rows(self) -> Rows:
        return rows_within(self.ledger.lines, self.period)

    @cached_property
    def owners(self) -> Positions:
        """For each line of the period, its transaction or -1."""
        is_everyone = len(self) == len(self.ledger.ids[self.unit])
        return self._line_keys if is_everyone else _at(self._places, self._line_keys)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def n_lines(self) -> int:
        return len(self._line_keys)

    def ids(self) -> pl.Series:
        ids = self.ledger.ids[self.unit]
        return ids if len(ids) == len(self) else ids.gather(self.keys)

    def keys_in(self, unit: Unit) -> Positions:
        """Each transaction's position among another unit's ids, such as an order's customer; or -1."""
        if unit == self.unit:
            return self.keys
        keys = np.full(len(self) + 1, -1, np.int32)
        np.maximum.at(keys, self.owners, self.ledger.owners(unit)[self.rows])
        return keys[:-1]

    def items(self, traits: tuple[Traits, ...], habits: tuple[Habit, ...], n_items: int) -> Ragged:
        parts = [(self._owned(grain), codes, items) for grain, codes, items in traits]
        if habits:
            default = self.ledger.default
            home = self if self.unit == default else Gathering(self.ledger, default, self.period)
            for habit in habits:
                assert habit.items is not None
                numbers = home.habit(habit).to_numpy()
                bins = np.where(np.isnan(numbers), -1, np.searchsorted(habit.edges, numbers, "right"))
                parts.append((self._side(Side(default, home.keys)), bins, habit.items))
        entries = []
        for owned, codes, items in parts:
            entry = Entries(*owned.of(codes), items)
            if owned.spread is not None:
                everyone = np.arange(len(self), dtype=np.int32)
                entry = Entries(everyone, owned.spread, group_items([entry], owned.size, n_items))
            entries.append(entry)
        return group_items(entries, len(self), n_items)

    def detail(self, detail: Detail) -> pl.Series:
        if isinstance(detail, Attribute):
            owned, values = self._owned(detail.grain), detail.column.values
            least = np.full(owned.size, len(values), np.int32)
            _keep_least(*owned.of(detail.column.codes), least)
            return owned.per_transaction(values.extend_constant(detail.otherwise, 1).gather(least))
        if isinstance(detail, Measure):
            return self._measure(detail)
        lines = self.ledger.lines

        def money(batch: _Owned) -> Amounts:
            owners, amounts = batch.of(lines.amount)
            return owners, amounts - batch.of(lines.cost)[1] if detail == "margin" else amounts

        return totals_of(map(money, self._lines.batches()), "sum", len(self))

    def habit(self, habit: Habit) -> pl.Series:
        """A number for each transaction. Recency is seen from the period's end, or from the data's."""
        source = habit.source
        if not isinstance(source, Attribute):
            return self.detail(source)
        owned, values = self._owned(source.grain), source.column.values
        owners, codes = owned.of(source.column.codes)
        known = (owners >= 0) & Coded(values, codes).where(values.is_not_null())
        owners, codes = owners[known], codes[known]
        if habit.kind == "frequency":
            visits = owners[combine([codes, owners])[1]] if len(owners) else owners
            return owned.per_transaction(
                pl.Series(np.bincount(visits, minlength=owned.size), dtype=pl.Float64)
            )
        days = values.dt.date().cast(pl.Int32).cast(pl.Float64).to_numpy()
        last = np.nanmax(days, initial=self.ledger.span.last if self.ledger.span else -np.inf)
        end = min(last, self.period.last) if self.period else last
        return owned.per_transaction(totals_of([(owners, end - days[codes])], "min", owned.size))

    def _active(self) -> Positions:
        is_active = np.zeros(len(self.ledger.ids[self.unit]), np.bool_)
        _mark_buyers(self._line_keys, self._is_purchase, is_active)
        if self.period is None and self.unit == self.ledger.default:
            is_active[self.ledger.idle] = True
        return np.flatnonzero(is_active).astype(np.int32)

    def _measure(self, measure: Measure) -> pl.Series:
        is_net = measure.grain == LINE and measure.total == "sum" and bool(measure.factors)
        owned = self._lines if is_net else self._owned(measure.grain)
        factors = [(factor.codes, factor.values.to_numpy(writable=True)) for factor in measure.factors]
        # The mentions of one figure may lie far apart.
        batches = owned.batches() if measure.repeats is None else [owned]
        amounts = map(partial(_multiplied, factors, measure.repeats), batches)
        return owned.per_transaction(totals_of(amounts, measure.total, owned.size))

    def _owned(self, grain: str) -> _Owned:
        if grain == LINE:
            return _Owned(self.rows, self._buyers, len(self))
        return self._orders if grain == ORDER else self._side(self.ledger.sides[grain])

    def _side(self, side: Side) -> _Owned:
        if side.unit == self.unit:
            return _Owned(slice(None), self._places[side.owners], len(self))
        if side.unit == "order":
            return _Owned(slice(None), self._owner_of_order[side.owners], len(self))
        return _Owned(slice(None), side.owners, len(self.ledger.ids[side.unit]), self.keys_in(side.unit))

    @property
    def _lines(self) -> _Owned:
        """Returns too."""
        return _Owned(self.rows, self.owners, len(self))

    @cached_property
    def _line_keys(self) -> Positions:
        return _at(self.ledger.owners(self.unit), self.rows)

    @cached_property
    def _is_purchase(self) -> Flags:
        return _at(self.ledger.lines.is_purchase, self.rows)

    @cached_property
    def _places(self) -> Positions:
        """Each id's transaction, and one more entry, so that a line without an id, at -1, is nobody's."""
        places = np.full(len(self.ledger.ids[self.unit]) + 1, -1, np.int32)
        places[self.keys] = np.arange(len(self), dtype=np.int32)
        return places

    @cached_property
    def _buyers(self) -> Positions:
        """As `owners`, with -1 for the lines that are no purchase."""
        return (
            self.owners if self._is_purchase.all() else np.where(self._is_purchase, self.owners, np.int32(-1))
        )

    @cached_property
    def _owner_of_order(self) -> Positions:
        if self.unit == "order":
            return self._places[:-1]
        owners = np.full(len(self.ledger.ids["order"]), -1, np.int32)
        _pass_on(_at(self.ledger.lines.order, self.rows), self._buyers, owners)
        return owners

    @cached_property
    def _orders(self) -> _Owned:
        if self.unit == "order":
            return _Owned(self.keys, np.arange(len(self), dtype=np.int32), len(self))
        rows = np.flatnonzero(self._owner_of_order >= 0).astype(np.int32)
        return _Owned(rows, _at(self._owner_of_order, rows), len(self))


def _at(column: np.ndarray, rows: Rows) -> np.ndarray:
    """NumPy would first widen the positions, which takes longer than fetching them."""
    if isinstance(rows, slice):
        return column[rows]
    taken = np.empty(len(rows), column.dtype)
    column, places = np.require(column, requirements=["C", "W"]), np.require(rows, np.int32, ["C", "W"])
    threads = threads_for(len(places), _LINES_PER_THREAD)
    in_stretches(
        lambda start, stop: _fetch(column, places[start:stop], taken[start:stop]), len(places), threads
    )
    return taken


def _multiplied(factors: list[tuple[Positions, Floats]], repeats: Positions | None, owned: _Owned) -> Amounts:
    """Each factor has a code per row, and a number per code. Without any, each row counts as one."""
    owners, amounts = owned.owners, None
    for column, values in factors:
        owners, codes = owned.of(column)
        amounts = _at(values, codes) if amounts is None else amounts * _at(values, codes)
    amounts = np.ones(len(owners)) if amounts is None else amounts
    if repeats is None or not len(owners):
        return owners, amounts
    firsts = combine([owned.of(repeats)[1], owners])[1]
    return owners[firsts], amounts[firsts]


@kernel
def _fetch(column: np.ndarray, rows: Positions, taken: np.ndarray) -> None:
    for position in range(len(rows)):
        taken[position] = column[rows[position]]


@kernel
def _find_days(
    days: Positions, first: np.int32, last: np.int32, begin: int, end: int, rows: Positions
) -> int:
    """Counting a block takes the processor a few vector steps, and most blocks lie outside the period."""
    found = begin
    for start in range(begin, end, _BLOCK):
        block, inside = span(days, start, min(start + _BLOCK, end)), np.int32(0)
        for place in range(len(block)):
            inside += np.int32((block[place] >= first) & (block[place] <= last))
        if inside == len(block):
            for place in range(len(block)):
                rows[np.uint64(found + place)] = start + place
            found += len(block)
        elif inside:
            for place in range(len(block)):
                rows[np.uint64(found)] = start + place
                found += (block[place] >= first) & (block[place] <= last)
    return found


@kernel
def _mark_buyers(keys: Positions, is_purchase: Flags, is_active: Flags) -> None:
    for line in range(len(keys)):
        if is_purchase[line] and keys[line] >= 0:
            is_active[keys[line]] = True


@kernel
def _pass_on(orders: Positions, owners: Positions, owner_of_order: Positions) -> None:
    for line in range(len(orders)):
        if owners[line] >= 0 and orders[line] >= 0:
            owner_of_order[orders[line]] = owners[line]


@kernel
def _keep_least(owners: Positions, codes: Positions, least: Positions) -> None:
    for position in range(len(owners)):
        if owners[position] >= 0:
            least[owners[position]] = min(least[owners[position]], codes[position])
