"""Whom no list may hold: those without consent, those on a suppression list, and those just contacted."""

import datetime as dt
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.audiences import emails, values
from sushi.insights.audiences.conditions import Column
from sushi.insights.audiences.purchases import lines_with
from sushi.sales.dataset import Dataset
from sushi.sales.lines import NO_DAY
from sushi.sales.membership import membership_of, unpack
from sushi.sales.parts import outline_of
from sushi.sales.sales import LINE, ORDER, Attribute
from sushi.schema.description import Roles
from sushi.sources.table import NO_VALUE
from sushi.sources.text import as_text, is_among, tidy
from sushi.sources.values.flags import AGREEING, parse_flags, spelt_out

MOST_ANSWERS = 20
_DIGEST, _DAY = r"^[0-9a-f]{64}$", r"\d[-./]\d\d?[-./]\d|\d [A-Za-z]{3}|[A-Za-z]{3} \d"

Reading = Callable[[pl.Series], pl.Series]
"""From answers as text to whether each allows contact; null where it is no answer."""


class Consent(Frozen):
    """Only those whose latest answer in a column is a yes. A blank is no answer."""

    column: Column
    yes: tuple[str, ...] = AGREEING


class Removed(NamedTuple):
    reason: str
    people: int


@dataclass(frozen=True, eq=False)
class ContactRules:
    consent: Consent | None = None
    suppressed: pl.Series | None = None
    """Ids, e-mail addresses, or the SHA-256 of addresses."""
    resting: pl.Series | None = None
    """The ids of those who were contacted too recently."""
    rest_days: int = 0

    def tightened(self, more: "ContactRules") -> "ContactRules":
        """With further entries to suppress, and a consent where there was none."""
        if self.consent and more.consent and self.consent.column != more.consent.column:
            raise SushiError(f"The contact rules ask for consent in “{self.consent.column.name}” already.")
        lists = [rules.suppressed.alias("entry") for rules in (self, more) if rules.suppressed is not None]
        return replace(
            self, consent=self.consent or more.consent, suppressed=pl.concat(lists) if lists else None
        )

    def barred(self, data: Dataset) -> dict[str, Flags]:
        """Per rule in force, in words, the transactions that it bars. The data's own always are."""
        barred, roles = {}, roles_of(data)
        agreed = [_latest(data, _of_role(data, roles.opt_in), _opting_in)[0]] if roles.opt_in else []
        if consent := self.consent:
            agreed.append(_latest(data, consent.column, lambda cells: is_among(cells, consent.yes))[0])
        if agreed:
            barred["without consent"] = ~np.logical_and.reduce(agreed)
        if roles.opt_out:
            barred["who opted out"] = _latest(data, _of_role(data, roles.opt_out), _not_opting_out)[1]
        if self.suppressed is not None:
            barred["on a suppression list"] = suppressed(data, self.suppressed)
        if self.resting is not None:
            reason = f"in another campaign within {wording.counted(self.rest_days, 'day')}"
            barred[reason] = people_of(data).is_in(self.resting.implode()).to_numpy()
        return barred

    def are_any(self, data: Dataset) -> bool:
        roles, has_lists = roles_of(data), self.suppressed is not None or self.resting is not None
        return bool(roles.opt_in or roles.opt_out or self.consent or has_lists)


def roles_of(data: Dataset) -> Roles:
    return data.description.sales if data.description else Roles()


def barred_ids(data: Dataset) -> pl.Series:
    """Those whom a result that is a list of people leaves out."""
    barred = rules_named(data).barred(data).values()
    return data.ids.filter(np.logical_or.reduce([np.zeros(len(data), np.bool_), *barred]))


def without_ids(rows: pl.DataFrame, ids: pl.Series | None) -> pl.DataFrame:
    return rows if ids is None else rows.filter(~pl.first().is_in(ids.implode()))


def people_of(data: Dataset) -> pl.Series:
    """Whom each transaction reaches: its customer where that is known, and else itself."""
    return data.ids if (customers := data.customer_ids()) is None else customers.fill_null(data.ids)


def consent_columns(data: Dataset) -> dict[Column, list[str]]:
    """The kept columns, outcomes and plain features that have few answers, with those answers."""
    return {
        column: sorted(found) for column, found in _answers(data).items() if 0 < len(found) <= MOST_ANSWERS
    }


def consent_named(data: Dataset, typed: str) -> Consent:
    """From "COLUMN", or "COLUMN=VALUE" where its yes is not one of the usual words."""
    name, _, yes = typed.partition("=")
    offered = consent_columns(data)
    column = values.current(Column(name.strip()), list(offered), "column of consent")
    consent = Consent(column=column, yes=(yes,)) if yes else Consent(column=column)
    if not is_among(pl.Series(offered[column]), consent.yes).any():
        raise SushiError(
            f"“{column.name}” holds {wording.listed(offered[column])}. "
            f"Say which of them is consent, as in {column.name}={offered[column][0]}."
        )
    return consent


def rules_named(
    data: Dataset,
    consent: str | None = None,
    suppress: Iterable[str] | None = None,
    day: dt.date | None = None,
) -> ContactRules:
    """They add to a stored data set's own rules for a list that goes out on a `day`, and never lift them."""
    data = outline_of(data)
    entries = None if suppress is None else [suppress] if isinstance(suppress, str) else list(suppress)
    listed = None if entries is None else as_text(pl.Series(entries, strict=False))
    rules = ContactRules(consent_named(data, consent) if consent else None, listed)
    if data.stored_as is None:
        return rules
    # The store is the dashboard's, which comes in the same package.
    own = pkgutil.resolve_name("sushi_dashboard.services.campaigns:rules_of_stored")(data.stored_as, day)
    return own.tightened(rules)


def suppressed(data: Dataset, entries: pl.Series) -> Flags:
    """Those whose id is listed, or any address that they ever gave, however it is spelt or hashed."""
    cell = pl.col("cell")
    listed = pl.DataFrame({"cell": tidy(entries).drop_nulls()})
    plain = listed.select(emails.mailbox(cell)).to_series()
    digests = plain.filter(plain.str.contains(_DIGEST))

    def is_listed(texts: pl.Series) -> Flags:
        frame = texts.to_frame("cell")
        found = frame.select(emails.mailbox(cell)).to_series().is_in(plain.implode()).fill_null(False)
        for platform in emails.PLATFORMS if len(digests) else ():
            addresses = frame.select(
                pl.coalesce(emails.normalised(platform, cell), emails.mailbox(cell), pl.lit(""))
            ).to_series()
            found |= emails.hashed(addresses).is_in(digests.implode())
        return found.to_numpy()

    barred = is_listed(people_of(data)).copy()
    for name, addresses in emails.email_columns(data).items():
        barred |= is_listed(addresses)
        if (attribute := _of_lines(data, name)) is not None:
            barred |= (
                _last_day(data, _per_line(data, attribute, is_listed(attribute.column.values))) >= NO_DAY
            )
    return barred


def _of_role(data: Dataset, column: str) -> Column:
    """Its detail has a longer name where an outcome has taken its own."""
    return Column(kept if (kept := f"{column} (column)") in data.detail_types else column)


def _opting_in(cells: pl.Series) -> pl.Series:
    """The day on which someone agreed is a yes."""
    agrees = is_among(cells, AGREEING) | parse_flags(cells).fill_null(False) | cells.str.contains(_DAY)
    return agrees & ~cells.str.contains(NO_VALUE)


def _not_opting_out(cells: pl.Series) -> pl.Series:
    is_no = is_among(cells, ("subscribed", "opted in")) | ~parse_flags(cells).fill_null(True)
    return is_no.set(cells.str.contains(NO_VALUE).fill_null(True), None)


def _latest(data: Dataset, asked: Column, allows: Reading) -> tuple[Flags, Flags]:
    """Whose latest answer allows contact, and whose does not. Someone who said both on the same day, or on
    lines without a date, has refused."""

    def said(cells: pl.Series) -> tuple[Flags, Flags]:
        answers = allows(spelt_out(cells))
        return answers.fill_null(False).to_numpy(), (~answers).fill_null(False).to_numpy()

    try:
        column = values.current(asked, list(_answers(data)), "column of consent")
    except SushiError:
        raise SushiError(
            f"The contact rules ask for consent in “{asked.name}”, which the data no longer has. "
            "No list can leave until that column is back, or the rule is changed."
        ) from None
    catalog = data.catalog
    if column.name in data.detail_types:
        agrees, refuses = said(data.detail(column.name))
        if (attribute := _of_lines(data, column.name)) is None:
            return agrees, refuses
        yes, no = (_per_line(data, attribute, cells) for cells in said(attribute.column.values))
    else:
        position = [f.favourites_of or f.name for f in catalog.features].index(column.name)
        items = [np.flatnonzero((catalog.feature == position) & s).tolist() for s in said(catalog.values)]
        who = membership_of(data.by() if data.sales else data)
        agrees, refuses = (unpack(who.any_itemset(zip(some)), len(data)) for some in items)
        agrees = agrees & ~refuses
        if data.sales is None:
            return agrees, refuses
        yes, no = (lines_with(data.sales, some, slice(None)) for some in items)
    last_yes, last_no = _last_day(data, yes), _last_day(data, no)
    is_silent = np.maximum(last_yes, last_no) < NO_DAY
    return np.where(is_silent, agrees, last_yes > last_no), np.where(is_silent, refuses, last_no >= last_yes)


def _answers(data: Dataset) -> dict[Column, list[str]]:
    """Each with enough of its values to tell whether they are few."""
    found = {}
    for column in (*values.text_columns(data), *values.outcome_columns(data)):
        attribute = _of_lines(data, column.name)
        cells = attribute.column.values if attribute else data.detail(column.name).unique()
        found[column] = spelt_out(cells.drop_nulls().head(MOST_ANSWERS + 1)).to_list()
    for position, feature in enumerate(data.catalog.features):
        name = feature.favourites_of or feature.name
        if len(feature.levels) == 1 and not feature.ordered and name not in data.detail_types:
            own = data.catalog.values.filter(data.catalog.feature == position)
            found[Column(name, feature.columns)] = own.head(MOST_ANSWERS + 1).to_list()
    return found


def _of_lines(data: Dataset, name: str) -> Attribute | None:
    detail = data.sales.details.get(name) if data.sales else None
    return detail if isinstance(detail, Attribute) and detail.grain in (LINE, ORDER) else None


def _per_line(data: Dataset, attribute: Attribute, of_values: Flags) -> Flags:
    assert data.sales is not None
    lines, of_rows = data.sales.lines, of_values[attribute.column.codes]
    if attribute.grain == ORDER:
        return np.append(of_rows, False)[lines.order]
    return np.append(of_rows, np.zeros(len(lines.day) - len(of_rows), np.bool_))


def _last_day(data: Dataset, of_lines: Flags) -> np.ndarray:
    """Per transaction, the day of its customer's last flagged line of all time; else below NO_DAY."""
    assert data.sales is not None
    ledger, found = data.sales.ledger, np.full(len(data), NO_DAY - 1, np.int64)
    days = ledger.lines.day[of_lines].astype(np.int64)
    for unit in {data.scope.unit, "customer"} & ledger.ids.keys():
        last = np.full(len(ledger.ids[unit]) + 1, NO_DAY - 1, np.int64)
        np.maximum.at(last, ledger.owners(unit)[of_lines], days)
        last[-1] = NO_DAY - 1
        keys = data.keys if unit == data.scope.unit else data.gathering().keys_in(unit)
        found = np.maximum(found, last[keys])
    return found
