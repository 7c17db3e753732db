"""The description of a data set: all that a dataset.toml can say."""

import datetime as dt
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, model_validator

Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]
Format = Literal["csv", "xlsx", "parquet", "baskets"]

BASKET, ITEM = "basket", "item"
"""The two columns that a file of baskets is read into."""


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _nested(value: Any) -> Any:
    """A flat list is short for a list that holds it alone."""
    is_flat = isinstance(value, list | tuple) and not any(isinstance(part, list | tuple) for part in value)
    return [value] if is_flat else value


Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    def _given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) not in (None, (), False)]

    def _at_most_one(self, *keys: str) -> None:
        if len(given := self._given(*keys)) > 1:
            raise ValueError(f"“{given[0]}” and “{given[1]}” cannot be used together")


class FileSpec(_Section):
    """How to read one file and how it fits the others. What is left out is worked out from the file."""

    source: Text | None = None
    """The file itself, where this entry is a second name for it, as for another sheet."""
    more: Texts = ()
    """Later files with the same columns, whose rows follow. A later copy of an order replaces the earlier."""
    format: Format | None = None
    encoding: Text | None = None
    separator: Text | None = None
    header_row: Annotated[int, Field(ge=0)] | None = None
    """Counted from 1. With 0 there is no header, and the columns are "column 1", "column 2" and so on."""
    sheet: Text | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    id: Text | None = None
    """This file's id column, if it is named otherwise than the main file's."""
    of: Literal["order", "customer"] | None = None
    """Whose ids those are, if not the transactions'."""
    key: Text | None = None
    """With one row per value of this column, the file adds its columns to the main file's rows."""
    matches: Text | None = None
    """The main file's column that holds the key, if it is named otherwise."""
    to: Text | None = None
    """The file to join onto in place of the main one: a lookup, or a file that is joined itself."""
    order: Text | None = None
    """The column that tells which lines belong to one order."""
    order_fields: Texts = ()
    """Columns that describe the whole order: they hold for all its lines, and are summed once."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("id", "key")
        if set(self.separator or "") & set('"\r\n\0'):
            raise ValueError("“separator” cannot be a quotation mark or a line break")
        if self.order_fields and not self.order:
            raise ValueError("“order_fields” needs “order”, the column that names each line's order")
        if (given := self._given("matches", "to")) and not self.key:
            raise ValueError(f"“{given[0]}” needs “key”, this file's own column")
        return self


class HierarchySpec(_Section):
    levels: Annotated[tuple[tuple[Text, ...], ...], BeforeValidator(_nested)]
    """Branches of columns, each finest first."""
    file: Text | None = None
    """A lookup keyed by the finest level. Without it, the levels are columns of the feature's own table."""
    path: Text | None = None
    """The coarsest column holds paths, such as "Apparel > Shoes", with this between their steps."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.levels or not all(self.levels):
            raise ValueError("“levels” must name at least one column")
        if len({branch[0] for branch in self.levels}) > 1:
            raise ValueError("every branch of “levels” must start at the same finest level")
        if self.path and len(self.levels) > 1:
            raise ValueError("“path” needs “levels” with a single branch")
        steps = {step for branch in self.levels for step in pairwise(branch)}
        while tops := {step for step in steps if all(step[1] != finer for finer, _ in steps)}:
            steps -= tops
        if steps:
            raise ValueError(f"“levels” go round in a circle at “{min(steps)[0]}”")
        return self


class FeatureSpec(_Section):
    column: Text | None = None
    columns: Texts = ()
    """Several columns that each hold a value; for spend, the columns to multiply."""
    flags: Texts = ()
    """0/1 columns: a row has the item named as the column wherever it says yes."""
    file: Text | None = None
    id: Text | None = None
    label: Text | None = None
    """The column that names the codes in `column`. Each code is shown by its commonest recent name."""
    hierarchy: Text | None = None
    bins: Annotated[int | tuple[tuple[FiniteFloat, ...], ...], BeforeValidator(_nested)] | None = None
    """How many bins of about equal size, or their edges; lists of fewer and fewer edges are levels."""
    percent_of: Literal[1, 100] | None = None
    """The number that stands for 100%, if the bins are to be named in percent."""
    age_on: dt.date | None = None
    """The column holds dates or years of birth, and the bins are of the ages on this day."""
    dates: Literal["month", "weekday", "hour"] | None = None
    """Month › quarter › year, weekday › part of week, or hour › part of day."""
    path: Text | None = None
    """What stands between the steps of a path, such as ">"."""
    tags: Text | None = None
    """What stands between the values of a cell that lists several, such as ","."""
    words: bool = False
    any_case: bool = False
    """Values that differ only in letter case or a final full stop are one value."""
    summary: Literal["recency", "frequency", "spend"] | None = None
    """One binned number per transaction: days since the column's last date, how many different values
    the column has (without a column, how many rows), or the sum of an amount."""
    groups: dict[Text, Texts] = {}
    """Hand-made groups, each with its values. They form one more level."""
    grouped: Text | None = None
    """The level whose values `groups` lists; by default the coarsest of the first branch."""
    unknown: Texts = ()

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that hold its finest values."""
        return (self.column,) if self.column else self.columns or self.flags

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.sources and self.summary != "frequency":
            raise ValueError("it needs a “column”")
        self._at_most_one("column", "columns", "flags")
        self._at_most_one("bins", "dates", "path", "hierarchy")
        self._at_most_one("bins", "dates", "tags", "words", "flags")
        self._at_most_one("summary", "dates", "tags", "words", "flags")
        self._at_most_one("summary", "path", "hierarchy")
        if self.age_on and not isinstance(self.bins, tuple):
            raise ValueError("“age_on” needs the edges of “bins”, such as [30, 45, 60]")
        if isinstance(self.bins, int) and not 2 <= self.bins <= 100:
            raise ValueError("“bins” must be a number from 2 to 100, or a list of edges")
        if isinstance(self.bins, tuple):
            if any(low >= high for edges in self.bins for low, high in pairwise(edges)):
                raise ValueError("the edges in “bins” must rise")
            if not all(coarser and set(coarser) < set(finer) for finer, coarser in pairwise(self.bins)):
                raise ValueError("each list of edges in “bins” must be a part of the list before it")
        members = [value for values in self.groups.values() for value in set(values)]
        if len(set(members)) < len(members):
            raise ValueError(f"“{max(sorted(members), key=members.count)}” is in two groups")
        return self


class MeasureSpec(_Section):
    column: Text | None = None
    columns: Texts = ()
    """Columns to multiply, such as quantity and price."""
    file: Text | None = None
    total: Literal["sum", "mean", "min", "max"] = "sum"
    """How the rows of one transaction combine."""

    @property
    def sources(self) -> tuple[str, ...]:
        return (self.column,) if self.column else self.columns

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self._given("column", "columns")) != 1:
            raise ValueError("it needs either “column” or “columns”")
        return self


class OutcomeSpec(_Section):
    column: Text | None = None
    """Without a column, the outcome is whether the transaction has a row in `file`."""
    file: Text | None = None
    yes: Texts = ()
    """The values that mean yes; by default yes, true, 1 and the like."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self._given("column", "file"):
            raise ValueError("it needs a “column”, or a “file” that lists who said yes")
        return self


class RowFilter(_Section):
    """A row stays if it passes every test that is given. A blank passes the tests of numbers."""

    column: Text
    file: Text | None = None
    keep: Texts = ()
    drop: Texts = ()
    drop_prefix: Texts = ()
    blank: bool | None = None
    """Keep only the rows where the column is blank (true) or filled (false)."""
    above: FiniteFloat | None = None
    below: FiniteFloat | None = None
    at_least: FiniteFloat | None = None
    at_most: FiniteFloat | None = None
    reason: Text | None = None
    """What the report says of the rows left out, such as "returned"."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.model_dump(exclude_defaults=True).keys() - {"column", "file", "reason"}:
            raise ValueError("it needs a test, such as “keep”, “drop” or “above”")
        return self


class Roles(_Section):
    """Which columns of the main file, or of files joined onto it, say who bought what and for how much."""

    customer: Text | None = None
    guests: Texts = ()
    """Values of `customer` that stand for nobody in particular, such as 0."""
    guest_id: Text | None = None
    """The column that tells guests apart, such as an e-mail address."""
    order: Texts = ()
    """The order's number; with further columns, such as the store and the day, where numbers restart."""
    store: Text | None = None
    """Without an order number, a customer's lines of one day and store are an order."""
    product: Text | None = None
    """The column of the feature whose values are the goods."""
    quantity: Text | None = None
    amount: Text | None = None
    """What the whole line came to."""
    price: Text | None = None
    """What one piece came to."""
    total: Text | None = None
    """What the whole order came to. Its lines share it by their amounts, or else evenly."""
    discount: Text | None = None
    """An amount to take off."""
    discount_rate: Text | None = None
    percent_of: Literal[1, 100] = 1
    """The number in `discount_rate` that stands for 100%."""
    cost: Text | None = None
    unit_cost: Text | None = None
    profit: Text | None = None
    refund: Text | None = None
    """What was paid back, on the line's own row."""
    refund_date: Text | None = None
    currency: Text | None = None
    rates: dict[Text, Annotated[FiniteFloat, Field(gt=0)]] = {}
    """What one unit of each currency is worth in the one to report in, whose rate is 1."""
    status: Text | None = None
    unpaid: Texts = ()
    """The values of `status` under which a line counts nowhere."""
    returned: Texts = ()
    """The values of `status` under which a line is subtracted, though it has no minus."""
    paid: Texts = ()
    """The values of `status` that are known to count. If they are given, any other is reported."""
    opt_in: Text | None = None
    """Lists hold only those whose latest answer here is a yes."""
    opt_out: Text | None = None
    """Lists leave out those whose latest answer here is anything but a no."""

    @property
    def has_amounts(self) -> bool:
        return bool(self.amount or self.price or self.total)

    @property
    def has_deductions(self) -> bool:
        return bool(self.refund or self.discount or self.discount_rate or self.returned)

    @property
    def are_of_purchases(self) -> bool:
        """Whether the rows are purchases, rather than people."""
        return bool(self.product or self.quantity or self.has_amounts)

    @property
    def revenue(self) -> tuple[str, ...]:
        """The columns whose product is the revenue, before discounts and refunds."""
        columns = (self.quantity, self.price) if self.price else (self.amount,)
        return (self.total,) if self.total else tuple(filter(None, columns))

    @property
    def columns(self) -> list[str]:
        """Those that say who bought what."""
        return [*self.order, *(v for role, v in self if isinstance(v, str) and not role.startswith("opt_"))]

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._at_most_one("amount", "price")
        self._at_most_one("cost", "unit_cost", "profit")
        self._at_most_one("discount", "discount_rate")
        needs = {"unpaid": "status", "returned": "status", "guests": "customer", "refund_date": "refund"}
        for key, needed in needs.items():
            if self._given(key) and not self._given(needed):
                raise ValueError(f"“{key}” needs “{needed}”")
        return self


class Description(_Section):
    version: Literal[1, 2] = 2
    name: Text = "Data"
    unit: Text = "transaction"
    file: Text | None = None
    """The main file: the default table of features, measures, outcomes and filters."""
    id: Text | None = None
    date: Text | None = None
    """The main file's column of dates. A transaction's date is that of its earliest row."""
    since: dt.date | None = None
    until: dt.date | None = None
    """The first and last day to keep."""
    keep: Texts = ()
    """Columns of the main file that are carried along for exports, and are no features."""
    unknown: Texts = ()
    """Values that count as blank, in any letter case."""
    sales: Roles = Roles()
    files: dict[Text, FileSpec] = {}
    hierarchies: dict[Text, HierarchySpec] = {}
    features: dict[Text, FeatureSpec] = {}
    measures: dict[Text, MeasureSpec] = {}
    outcomes: dict[Text, OutcomeSpec] = {}
    filters: tuple[RowFilter, ...] = ()

    @property
    def main_file(self) -> str:
        return self.file or next(spec.file for spec in self.features.values() if spec.file)

    @property
    def consent_columns(self) -> list[str]:
        """Without the roles that name an outcome or a feature of a file that is matched by id."""
        specs: list[tuple[str, FeatureSpec | OutcomeSpec]] = [*self.features.items(), *self.outcomes.items()]
        own = (None, self.main_file)
        aside = {
            name for name, spec in specs if spec.file not in own and not self.reading(str(spec.file)).key
        }
        return [name for name in (self.sales.opt_in, self.sales.opt_out) if name and name not in aside]

    def reading(self, file: str) -> FileSpec:
        return self.files.get(file) or FileSpec()

    def joined_onto(self, file: str) -> list[str]:
        return [name for name, spec in self.files.items() if spec.key and (spec.to or self.main_file) == file]

    def table_names(self) -> list[str]:
        """The files and sheets that are read, the main one first."""
        sections: list[Any] = [self.features, self.hierarchies, self.measures, self.outcomes]
        named = [spec.file for section in sections for spec in section.values()]
        named += [test.file for test in self.filters] + [name for name, f in self.files.items() if f.key]
        stacked = (part for n in [self.main_file, *named] if n for part in (n, *self.reading(n).more))
        return list(dict.fromkeys(stacked))

    def file_names(self) -> list[str]:
        """The files that must be at hand, the main one first."""
        return list(dict.fromkeys(self.reading(name).source or name for name in self.table_names()))

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.features:
            raise ValueError('it describes no features; add one, as in [features.buys] column = "product"')
        for name, feature in self.features.items():
            if not (feature.file or self.file):
                raise ValueError(f"the feature “{name}” has no “file”, and there is none at the top")
            if feature.hierarchy and feature.hierarchy not in self.hierarchies:
                raise ValueError(
                    f"the feature “{name}” uses the hierarchy “{feature.hierarchy}”, which is not described "
                    f"(there are: {', '.join(self.hierarchies) or 'none'})"
                )
        if (self.since or self.until) and not self.date:
            raise ValueError("“since” and “until” need “date”, the column of dates")
        if self.since and self.until and self.since > self.until:
            raise ValueError("“since” is after “until”")
        if both := self.measures.keys() & self.outcomes.keys():
            raise ValueError(f"“{min(both)}” is the name of both a measure and an outcome")
        for name, spec in self.files.items():
            chain = [name]
            while (to := self.reading(chain[-1]).to) and to not in chain:
                chain.append(to)
            if spec.to and to:
                raise ValueError(f"the files are joined in a circle at {to}")
        if self.reading(self.main_file).key:
            raise ValueError(f"the main file {self.main_file} cannot have a “key”; other files join onto it")
        return self
