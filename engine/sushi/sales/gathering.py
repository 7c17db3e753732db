"""The transactions of one unit and period, and what the rows of each grain add up to in them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.compiled.arrays import Flags, Floats, Positions
from sushi.compiled.intrinsics import span
from sushi.compiled.jit import kernel
from sushi.compiled.ragged import Ragged
from sushi.sales.grouping import Entries, group_items
from sushi.sales.lines import Lines
from sushi.sales.sales import LINE, ORDER, Attribute, Detail, Habit, Ledger, Measure, Side, Traits
from sushi.sales.scope import Period, Unit
from sushi.sources.coded import Coded, combine

Rows = Positions | slice
_BLOCK = 512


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

    def per_transaction(self, values: pl.Series) -> pl.Series:
        return values if self.spread is None else values.extend_constant(None, 1).gather(self.spread)


def rows_within(lines: Lines, period: Period | None) -> Rows:
    """The lines of a period. Those of a file in order of time are a slice, which copies nothing."""
    if period is None:
        return slice(None)
    rows = np.empty(len(lines.day), np.int32)
    found = _find_days(lines.day, np.int32(period.first), np.int32(period.last), rows)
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
        amounts = _at(self.ledger.lines.amount, self.rows)
        if detail == "margin":
            amounts = amounts - _at(self.ledger.lines.cost, self.rows)
        return _totals(self.owners, amounts, "sum", len(self))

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
        return owned.per_transaction(_totals(owners, end - days[codes], "min", owned.size))

    def _active(self) -> Positions:
        is_active = np.zeros(len(self.ledger.ids[self.unit]), np.bool_)
        _mark_buyers(self._line_keys, self._is_purchase, is_active)
        if self.period is None and self.unit == self.ledger.default:
            is_active[self.ledger.idle] = True
        return np.flatnonzero(is_active).astype(np.int32)

    def _measure(self, measure: Measure) -> pl.Series:
        is_net = measure.grain == LINE and measure.total == "sum" and bool(measure.factors)
        owned = _Owned(self.rows, self.owners, len(self)) if is_net else self._owned(measure.grain)
        owners, amounts = owned.owners, None
        for factor in measure.factors:
            owners, codes = owned.of(factor.codes)
            numbers = _at(factor.values.to_numpy(), codes)
            amounts = numbers if amounts is None else amounts * numbers
        if amounts is None:  # Without a column, it counts rows.
            amounts = np.ones(len(owners))
        if measure.repeats is not None and len(owners):
            repeats = owned.of(measure.repeats)[1]
            firsts = combine([repeats, owners])[1]
            owners, amounts = owners[firsts], amounts[firsts]
        return owned.per_transaction(_totals(owners, amounts, measure.total, owned.size))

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
        rows = np.flatnonzero(self._owner_of_order >= 0).astype(np.int32)
        return _Owned(rows, _at(self._owner_of_order, rows), len(self))


def _at(column: np.ndarray, rows: Rows) -> np.ndarray:
    """NumPy would first widen the positions, which takes longer than fetching them."""
    if isinstance(rows, slice):
        return column[rows]
    taken = np.empty(len(rows), column.dtype)
    _fetch(np.require(column, requirements=["C", "W"]), np.require(rows, np.int32, ["C", "W"]), taken)
    return taken


def _totals(owners: Positions, amounts: Floats, how: str, size: int) -> pl.Series:
    if how in ("min", "max"):
        extremes = np.full(size + 1, np.nan)
        (np.fmin if how == "min" else np.fmax).at(extremes, owners, amounts)
        return pl.Series(extremes[:-1], nan_to_null=True)
    sums = np.zeros((size, 4))
    _add_up(owners, np.require(amounts, np.float64, ["C", "W"]), sums)
    totals = np.empty(size)
    _finish_totals(sums, how == "mean", totals)
    return pl.Series(totals, nan_to_null=True)


@kernel
def _fetch(column: np.ndarray, rows: Positions, taken: np.ndarray) -> None:
    for position in range(len(rows)):
        taken[position] = column[rows[position]]


@kernel
def _find_days(days: Positions, first: np.int32, last: np.int32, rows: Positions) -> int:
    """Counting a block takes the processor a few vector steps, and most blocks lie outside the period."""
    found = 0
    for start in range(0, len(days), _BLOCK):
        block, inside = span(days, start, min(start + _BLOCK, len(days))), np.int32(0)
        for place in range(len(block)):
            inside += np.int32((block[place] >= first) & (block[place] <= last))
        for place in range(len(block) if inside else 0):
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


@kernel
def _add_up(owners: Positions, amounts: Floats, sums: Floats) -> None:
    """Per owner: the sum, the sum without signs, how many rows have a number, and how many have none."""
    position = 0
    while position < len(owners):
        # An owner's rows mostly lie together, and are summed without a trip to memory for each.
        owner, signed, unsigned, known, start = owners[position], 0.0, 0.0, 0, position
        while position < len(owners) and owners[np.uint64(position)] == owner:
            amount = amounts[np.uint64(position)]
            if not np.isnan(amount):
                signed, unsigned, known = signed + amount, unsigned + abs(amount), known + 1
            position += 1
        if owner >= 0:
            sums[owner, 0] += signed
            sums[owner, 1] += unsigned
            sums[owner, 2] += known
            sums[owner, 3] += position - start - known


@kernel
def _finish_totals(sums: Floats, as_means: bool, totals: Floats) -> None:
    """Rounds to twelve digits, because the last ones of a sum depend on the order of its rows."""
    for owner in range(len(totals)):
        known = sums[owner, 2]
        divisor = known if as_means else 1.0
        totals[owner] = sums[owner, 0] / divisor
        # Nothing bought is a sum of zero; only blanks are an unknown one.
        if known == 0 and sums[owner, 3] > 0:
            totals[owner] = np.nan
        elif known > 1:
            steps, scale = 1.0, sums[owner, 1] / divisor
            while steps * scale < 1e11 and steps < 1e22:
                steps *= 10
            totals[owner] = np.rint(totals[owner] * steps) / steps + 0.0
