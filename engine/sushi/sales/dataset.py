"""Transactions over a catalog of items: what is mined, derived from the sales for one scope."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from sushi import progress
from sushi.compiled.arrays import Counts, Positions
from sushi.compiled.ragged import Ragged
from sushi.compiled.threads import each
from sushi.errors import SushiError
from sushi.sales.catalog import Catalog
from sushi.sales.favourites import Favourites, History
from sushi.sales.gathering import Gathering
from sushi.sales.later import Later, LaterColumns, MayBeLater, Types
from sushi.sales.sales import Attribute, Sales
from sushi.sales.scope import Period, Scope, Unit
from sushi.schema.description import Description
from sushi.sources.report import ImportReport
from sushi.wording import counted, notebook_table

_KEPT_SCOPES = 6
_KEPT_LINES = 4_000_000
_LATER = "transactions", "ids", "details"

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Transaction t is row t of `transactions`, `ids`, `details` and `keys`.

    The first three are derived when they are first read: a total, or a page of finished results, needs none.
    """

    name: str
    unit: str
    """What the screens call one transaction."""
    catalog: Catalog
    transactions: MayBeLater[Ragged] = MayBeLater()
    """The items as recorded, distinct and ascending. Their ancestors are implied, not listed."""
    ids: MayBeLater[pl.Series] = MayBeLater()
    """The original ids, as text, named as their column; row numbers where the data has none."""
    details: MayBeLater[pl.DataFrame] = MayBeLater(pl.DataFrame)
    """What else is known per transaction: measures, outcomes, the date, and columns kept for exports."""
    measures: tuple[str, ...] = ()
    """The Float64 columns of `details` that are amounts, such as revenue."""
    outcomes: tuple[str, ...] = ()
    """The Boolean columns of `details`, such as "responded"; null where unknown."""
    date: str | None = None
    """The Datetime column of `details`: when the transaction's first purchase in the period was."""
    origins: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column of `details`, the source columns that it is made from."""
    report: ImportReport = field(default_factory=ImportReport)
    description: Description | None = None
    """What it was built from, with automatic bin edges written out, so that newer files get the same bins."""
    sales: Sales | None = None
    """None for transactions that were not built from files, such as generated ones."""
    scope: Scope = field(default_factory=Scope)
    keys: Positions = field(default_factory=lambda: np.empty(0, np.int32))
    """Each transaction's position in `sales.orders` or `sales.customers`."""
    stored_as: str | None = None
    """If it was loaded as stored:NAME, its id. Its lists then keep the store's contact rules."""
    _scopes: dict[Scope, "Dataset"] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, sales: Sales, report: ImportReport, scope: Scope | None = None) -> "Dataset":
        """By default in the description's own unit, over all of the time."""
        description, scope = sales.description, scope or Scope(sales.ledger.default)
        ledger, unit, period = sales.ledger, scope.unit, scope.period
        first = Gathering(ledger, unit, period)
        keys, is_light = first.keys, first.n_lines <= _KEPT_LINES
        columns = {name: detail for name, detail in sales.details.items() if name != ledger.ids[unit].name}
        kinds = {name: d.column.values.dtype for name, d in columns.items() if isinstance(d, Attribute)}
        # A gathering holds several numbers per line. Of many lines, each part makes its own and lets it go.
        gathering = (lambda: first) if is_light else partial(Gathering, ledger, unit, period, keys)

        def transactions() -> Ragged:
            progress.report("Grouping rows")
            return gathering().items(sales.traits, sales.habits, len(sales.catalog))

        def details(names: list[str]) -> list[pl.Series]:
            return each(gathering().detail, [columns[name] for name in names])

        return cls(
            description.name,
            description.unit if unit == ledger.default else unit,
            sales.catalog,
            Later(transactions),
            Later(lambda: gathering().ids()),
            LaterColumns({name: kinds.get(name, pl.Float64()) for name in columns}, details),
            tuple(name for name in columns if name not in kinds),
            tuple(name for name, kind in kinds.items() if kind == pl.Boolean),
            next((name for name, kind in kinds.items() if kind == pl.Datetime), None),
            sales.origins,
            report,
            description,
            sales,
            scope,
            keys,
        )

    def amended(self, **changes: Any) -> "Dataset":
        """As `dataclasses.replace`, but what has not been derived yet stays so."""
        return replace(self, **{name: vars(self)[name] for name in _LATER} | changes)

    @property
    def detail_types(self) -> Types:
        """The columns of `details`, without deriving any."""
        details = vars(self)["details"]
        return details.types if isinstance(details, LaterColumns) else self.details.schema

    def detail(self, name: str) -> pl.Series:
        """A column of `details`, without deriving the others."""
        details = vars(self)["details"]
        return details.columns(name)[0] if isinstance(details, LaterColumns) else self.details[name]

    def by(self, unit: str | None = None, period: str | Period | None = None) -> "Dataset":
        """The same data by "order" or by "customer", in a period such as "2026-Q2" or "2026-01..2026-05".

        What is not given stays as it is here; the period "all" is all of the data.
        """
        scope = self.scope._replace(favourites=False)
        if unit is not None:
            chosen = self._unit_named(unit)
            scope = scope._replace(unit=chosen, insists=chosen != "customer" and len(self.units) > 1)
        if period not in (None, "all") and (self.sales is None or self.sales.span is None):
            raise SushiError(f"{self.name} has no date column, so it has no periods.")
        if period is not None:
            named = (
                period if isinstance(period, Period) else None if period == "all" else Period.parse(period)
            )
            scope = scope._replace(period=named)
        return self._in(scope)

    def people(self) -> "Dataset":
        """By customer wherever customers are known, unless `by` was asked for another unit."""
        is_settled = self.is_people or self.scope.insists or "customer" not in self.units
        return self if is_settled else self.by("customer")

    def favourites(self, survey: Counts | None = None) -> "Dataset":
        """`people()` with what they buy unusually often, if there are orders to tell that from.

        Their `history().survey()` saves a pass over the orders, where it is at hand.
        """
        people = self.people()
        if people.scope.unit != "customer" or not self.has_favourites:
            return people

        def derive() -> Dataset:
            bought = people._in(people.scope._replace(favourites=False))
            return bought.with_favourites(bought.history().survey() if survey is None else survey)

        return self._in(people.scope._replace(favourites=True), derive)

    @property
    def units(self) -> tuple[Unit, ...]:
        """Those that `by` takes."""
        return tuple(self.sales.ledger.ids) if self.sales else ()

    @property
    def is_people(self) -> bool:
        return (self.scope.unit if self.sales else self.unit) == "customer"

    @property
    def has_favourites(self) -> bool:
        sales = self.sales
        return (
            sales is not None and sales.product_feature is not None and {"order", "customer"} <= {*self.units}
        )

    @property
    def currency(self) -> str | None:
        return self.sales.currency if self.sales else None

    @property
    def revenue(self) -> str | None:
        """The column of `details` with each transaction's net revenue."""
        return self._money("revenue")

    @property
    def margin(self) -> str | None:
        return self._money("margin")

    def customer_ids(self) -> pl.Series | None:
        """Whose each transaction is; null for a guest's order. None if customers are unknown."""
        if self.is_people:
            return self.ids
        if self.sales is None or (customers := self.sales.customers) is None:
            return None
        return customers.extend_constant(None, 1).gather(self.gathering().keys_in("customer"))

    def history(self) -> History:
        """Of customers: the orders of each in the period."""
        assert self.sales is not None
        orders = self._in(Scope("order", self.scope.period))
        place = np.full(len(self.sales.ledger.ids["customer"]) + 1, -1, np.int32)
        place[self.keys] = np.arange(len(self), dtype=np.int32)
        buyers = place[self.sales.customer_of_order[orders.keys]]
        of_customer = Ragged.from_lengths(buyers >= 0, buyers[buyers >= 0]).transposed(len(self))
        return History(of_customer, orders.transactions, self.sales.catalog.lineages)

    def with_favourites(self, survey: Counts) -> "Dataset":
        assert self.sales is not None
        rule = Favourites(self.sales, survey)
        items = Later(lambda: rule.of(self.history(), lambda: self.transactions))
        return self.amended(
            catalog=rule.catalog, transactions=items, scope=self.scope._replace(favourites=True)
        )

    def summed(self, count: Callable[["Dataset"], T]) -> T:
        """What `count` gives for it. On a cluster, the sum of what it gives for each part."""
        return count(self)

    def gathering(self) -> Gathering:
        """Which lines lie in the period (`rows`), and the transaction of each (`owners`)."""
        assert self.sales is not None
        return Gathering(self.sales.ledger, self.scope.unit, self.scope.period)

    def to_frame(self) -> pl.DataFrame:
        """Per transaction: its id, its `details`, and the labels of its recorded `items`."""
        labels = self.catalog.frame["key"].gather(self.transactions.values)
        cells = pl.DataFrame({"row": self.transactions.owners(), "items": labels})
        held = cells.group_by("row", maintain_order=True).agg("items")
        rows = pl.DataFrame({"row": np.arange(len(self))}).cast({"row": cells["row"].dtype})
        items = rows.join(held, on="row", how="left", maintain_order="left")["items"].fill_null([])
        frame = self.ids.to_frame().hstack(self.details.get_columns())
        return frame.with_columns(items.alias("items (mined)" if "items" in frame.columns else "items"))

    def __len__(self) -> int:
        rows = vars(self)["transactions"]
        return len(self.keys) if isinstance(rows, Later) else rows.n_rows

    def __getstate__(self) -> dict[str, Any]:
        """Whole, or every process that unpickles it would derive it again."""
        return vars(self) | {name: getattr(self, name) for name in _LATER} | {"_scopes": {}}

    def __repr__(self) -> str:
        """Without ids, since notebooks get shared with their output."""
        features = ", ".join(feature.name for feature in self.catalog.features)
        period = f" in {self.scope.period.title}" if self.scope.period else ""
        return f"<{self.name}: {counted(len(self), self.unit)}{period}, described by {features}>"

    def _repr_html_(self) -> str:
        return notebook_table(repr(self)[1:-1], self.catalog.level_sizes())

    def _money(self, kind: str) -> str | None:
        details = self.sales.details.items() if self.sales else ()
        return next((name for name, detail in details if isinstance(detail, str) and detail == kind), None)

    def _unit_named(self, word: str) -> Unit:
        if self.sales and word in self.sales.ledger.ids:
            return word
        if self.sales and word == self.sales.description.unit:
            return self.sales.ledger.default
        if word == self.unit:
            return self.scope.unit
        if word not in ("order", "customer"):
            raise SushiError(f"Data is counted by “order” or by “customer”, not by “{word}”.")
        raise SushiError(
            f"{self.name} does not say which {word} a row belongs to. Name that column when you import it: "
            f"with --{word}, or as {word} under [sales] in a dataset.toml."
        )

    def _in(self, scope: Scope, derive: Callable[[], "Dataset"] | None = None) -> "Dataset":
        """All scopes of one data set share the last few that were asked for."""
        if scope == self.scope:
            return self
        self._scopes.setdefault(self.scope, self)
        if (derived := self._scopes.pop(scope, None)) is None:
            derived = derive() if derive else self._derive(scope)
            object.__setattr__(derived, "_scopes", self._scopes)
        self._scopes[scope] = derived
        for old in list(self._scopes)[:-_KEPT_SCOPES]:
            self._scopes.pop(old, None)
        return derived

    def _derive(self, scope: Scope) -> "Dataset":
        assert self.sales is not None
        if scope.insists:
            return self._in(scope._replace(insists=False)).amended(scope=scope)
        return Dataset.of(self.sales, self.report, scope).amended(name=self.name, stored_as=self.stored_as)
