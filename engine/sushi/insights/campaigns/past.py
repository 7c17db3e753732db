"""Campaigns that went out before, read from a column of arms or from a list."""

import re
from typing import Any, TypeVar

import numpy as np
import polars as pl

from sushi import wording
from sushi.errors import SushiError
from sushi.examples import shop
from sushi.insights.audiences import emails
from sushi.insights.audiences.lists import ARM, CONTROL, MAX_TREATMENTS, TARGET
from sushi.insights.campaigns.columns import column_named, readable_columns
from sushi.insights.campaigns.plan import DAY, Campaign, Plan
from sushi.memory import remembered
from sushi.sales.dataset import Dataset
from sushi.sales.parts import InParts, outline_of
from sushi.schema.description import FileSpec
from sushi.sources.coded import places_among
from sushi.sources.layout import find_column
from sushi.sources.reading import read_table
from sushi.sources.table import Table
from sushi.sources.text import as_text, folded, is_among
from sushi.sources.values.flags import parse_flags, spelt_out

_ARM_COLUMNS = (ARM, "arm", "treatment", "variant", "test group")
_DAY_COLUMNS = (DAY, "date", "sent", "sent on", "sent at", "send date", "start", "start date", "contacted")
_HELD_BACK = (CONTROL, "control group", "held back", "holdout", "hold-out", "hold out")
SHOP_MAILING = Plan(
    name="Autumn mailing",
    start=shop.MAILING_DAY,
    days=shop.MAILING_DAYS,
    cost=800,
    control=shop.HELD_BACK,
    columns=("autumn mailing",),
)

Data = TypeVar("Data", bound=InParts)


def everyone_in(data: Data) -> Data:
    """Over all dates, by customer where they are known: those who did not buy in a period count too."""
    return data.by("customer" if "customer" in data.units else None, "all")


@remembered()
def arm_columns(data: Dataset) -> dict[str, list[str]]:
    """The columns with few enough values to be arms, and those values."""
    columns = (column for column in readable_columns(everyone_in(data)) if column.dtype != pl.Float64)
    found = {column.name: _as_arms(column.read().unique().drop_nulls()) for column in columns}
    return {name: sorted(arms) for name, arms in found.items() if 0 < len(arms) <= MAX_TREATMENTS + 1}


def likely_arms(data: Dataset) -> str | None:
    """A column that looks like an experiment's: one of its few values names a control group."""
    return next(
        (name for name, arms in arm_columns(data).items() if len(arms) > 1 and likely_control(arms, name)),
        None,
    )


def likely_control(arms: list[str], column: str = "") -> str | None:
    """A "No e-mail" may be a customer's own trait, so it counts only under a heading like "treatment"."""
    is_of_arms = not column or folded(column) in map(folded, (*_ARM_COLUMNS, "segment"))
    untreated = [arm for arm in arms if is_of_arms and re.match(r"(?i)(no|none|0)\b", arm)]
    return next(iter([arm for arm in arms if arm.lower() in _HELD_BACK] + untreated), None)


def from_column(data: Dataset, column: str, plan: Plan) -> Campaign:
    """Whoever has a blank was not in the campaign."""
    people = everyone_in(data)
    found = column_named(people, column)
    arms = _as_arms(found.read())
    plan = plan.changed(control=_spelt(plan.control, arms), columns=(found.name, *found.sources))
    return Campaign.of(plan, people.ids, arms)


def from_list(data: Dataset, source: Any, name: str, plan: Plan, arm: str | None = None) -> Campaign:
    """A file or a frame with ids or e-mail addresses. It may have each person's arm, and the day of the
    contact; the plan's start stands in for that. A list that SUSHI wrote will do as it is."""
    table, people = read_people(source, name), everyone_in(data)
    column, ids = _ids_in(table, people)
    arm = arm or _one_of(table, _ARM_COLUMNS)
    arms = table.text(arm).expand() if arm else pl.repeat(TARGET, len(table), eager=True)
    usual = likely_control(sorted(arms.drop_nulls().unique()))
    dated = _one_of(table, _DAY_COLUMNS) or next((c for c in table.columns if "date" in c.lower()), None)
    days = None
    if dated and dated != column:
        days = table.dates(dated).expand().dt.date().fill_null(pl.lit(plan.start, pl.Date))
    return Campaign.of(plan.changed(control=_spelt(plan.control, arms) or usual), ids, arms, days)


def read_people(source: Any, name: str) -> Table:
    """A bare list of ids or addresses has no header, and must not lose its first entry to one."""
    table = read_table(source, name)
    has_entry = any("@" in cell or any(map(str.isdigit, cell)) for cell in table.header)
    if has_entry and len(table.header) == 1 and table.origin.spec.header_row:
        return read_table(source, name, FileSpec(header_row=0))
    return table


def entries_in(data: InParts, source: Any, name: str) -> pl.Series:
    """For a suppression list: the column of ids if there is one, and every address in any column."""
    table, people = read_people(source, name), everyone_in(data)
    columns = [table.text(column).values.drop_nulls() for column in table.columns]
    found = [cells.filter(cells.str.contains(r"@|^[0-9a-fA-F]{64}$")) for cells in columns]
    if len(columns) == 1:
        # A first entry such as "ann" cannot be told from a header, so the data decides.
        header = pl.Series(table.header)
        is_entry = people.summed(lambda part: _matched(header, part).is_not_null().to_numpy())
        found += [columns[0], header.filter(is_entry)]
    elif named := find_column(outline_of(people).ids.name, table.columns) or _one_of(
        table, ("id", "customer", "customer id")
    ):
        found.append(table.text(named).values.drop_nulls())
    elif not any(map(len, found)):
        found.append(table.text(_id_column(table, people)).values.drop_nulls())
    return pl.concat([cells.alias("entry") for cells in found]).unique(maintain_order=True)


def _ids_in(table: Table, people: Dataset) -> tuple[str, pl.Series]:
    """The column that names the most people, and its cells as their ids, or unchanged if unknown."""
    cells = table.text(column := _id_column(table, people))
    ids = _matched(cells.values, people).fill_null(cells.values)
    return column, ids.gather(cells.codes).alias(people.ids.name)


def _id_column(table: Table, people: InParts) -> str:
    data = outline_of(people)
    named = find_column(data.ids.name, table.columns)
    columns = {name: table.text(name).values for name in ([named] if named else table.columns)}
    counts = people.summed(lambda part: np.array([_matched(c, part).count() for c in columns.values()]))
    if not counts.any():
        example = f" (such as {wording.listed(data.ids.head(2), 'or')})" if len(data) else ""
        raise SushiError(
            f"Nobody in {table.name} is in {data.name}: no column holds its “{data.ids.name}”{example} "
            "or an e-mail address that it knows."
        )
    return list(columns)[counts.argmax()]


def _matched(cells: pl.Series, people: Dataset) -> pl.Series:
    """The id of whom each cell names, or null."""
    ids = people.ids.gather(places_among(people.ids, cells))
    spelt = cells.to_frame("cell").select(emails.mailbox(pl.col("cell"))).to_series()
    for known in (people.ids, *emails.email_columns(people).values()) if ids.has_nulls() else ():
        owners = pl.DataFrame({"cell": known, "id": people.ids}).with_columns(
            emails.mailbox(pl.col("cell")).alias("cell")
        )
        owners = owners.drop_nulls().unique("cell", keep="first", maintain_order=True)
        ids = ids.fill_null(owners["id"].gather(places_among(owners["cell"], spelt)))
    return ids


def _one_of(table: Table, names: tuple[str, ...]) -> str | None:
    return next(filter(None, (find_column(name, table.columns) for name in names)), None)


def _as_arms(cells: pl.Series) -> pl.Series:
    return as_text(spelt_out(cells))


def _spelt(control: str | None, arms: pl.Series) -> str | None:
    """As the data has it: in its letter case, and "no" for a 0."""
    if control is None:
        return None
    known, flag = arms.drop_nulls().unique().sort(), parse_flags(pl.Series([control]))[0]
    alike = known.filter(parse_flags(known) == flag) if flag is not None else known.clear()
    return next(
        iter([*known.filter(known == control), *known.filter(is_among(known, [control])), *alike]), control
    )
