"""A chance for every customer: of buying again, or of an outcome."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.audiences.contact import barred_ids, without_ids
from sushi.insights.forecasts.backtest import Backtest, Depth
from sushi.insights.forecasts.buying import forecast_buying
from sushi.insights.forecasts.history import checked_days, has_history, longest_ahead, span_of
from sushi.insights.forecasts.reasons import Reasons
from sushi.insights.forecasts.responding import forecast_outcome
from sushi.insights.outcomes.target import Target, target_of
from sushi.memory import remembered
from sushi.sales.dataset import Dataset
from sushi.sales.lines import day_in_words
from sushi.sources.text import folded
from sushi.sources.values.flags import parse_flags

DEFAULT_DAYS = 90
BATCH = 100_000


class Question(NamedTuple):
    """The arguments of `scores`, for whoever keeps them to ask again."""

    days: int | None = None
    outcome: str | None = None
    afterwards: tuple[str, ...] = ()
    beforehand: tuple[str, ...] = ()

    def answer(self, data: Dataset) -> "Scores":
        return scores(data, self.days, self.outcome, afterwards=self.afterwards, beforehand=self.beforehand)

    def title(self, figure: str = "chance") -> str:
        if self.outcome:
            return f"Chance of “{self.outcome}”"
        name = "Chance of buying" if figure == "chance" else figure.replace("_", " ").capitalize()
        return f"{name} within {wording.counted(self.days or DEFAULT_DAYS, 'day')}"


def questions(data: Dataset) -> list[tuple[Question, str]]:
    """What this data can be scored for, each with its figure. It is quick to tell."""
    found = []
    if days := longest_ahead(data, DEFAULT_DAYS):
        assert data.sales is not None
        amounts = ("expected_spend", "value_at_risk") * data.sales.has_money
        found = [(Question(days), figure) for figure in ("chance", *amounts)]
    return found + [(Question(outcome=name), "chance") for name in data.outcomes]


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """Row r of `figures` is about `ids[r]`, in the order of the data by customer."""

    ids: pl.Series
    unit: str
    figures: pl.DataFrame
    """`chance`; on sales, `expected_spend`, `value_at_risk` and `days_since_purchase`; else `actual`."""
    reasons: Reasons
    backtest: Backtest
    outcome: str | None = None
    """None for buying within `days` after the day `as_of`."""
    days: int = 0
    as_of: int = 0
    currency: str | None = None
    left_out: tuple[str, ...] = ()
    """The columns taken as known only after the outcome."""
    barred: pl.Series | None = None

    @property
    def title(self) -> str:
        return Question(self.days, self.outcome).title()

    def ranked(self, by: str = "chance", descending: bool = True) -> np.ndarray:
        """The rows in the order of a figure."""
        return self._ranked(by, descending)

    @remembered()
    def _ranked(self, by: str, descending: bool) -> np.ndarray:
        return self.figures[by].arg_sort(descending=descending, nulls_last=True).to_numpy()

    def take(self, rows: np.ndarray) -> pl.DataFrame:
        """Some rows, with their reasons in words."""
        frame = self.figures[rows].hstack(self.reasons.to_frame(rows))
        name = self.ids.name + " id" * (self.ids.name in frame.columns)
        return frame.insert_column(0, self.ids.gather(rows).alias(name))

    def batches(self) -> Iterator[pl.DataFrame]:
        rows = self.ranked()
        return (self.take(rows[start : start + BATCH]) for start in range(0, max(len(rows), 1), BATCH))

    def to_frame(self, everyone: bool = False) -> pl.DataFrame:
        """One row per customer whom the contact rules allow, or for `everyone`; the likeliest first."""
        return without_ids(self.take(self.ranked()), None if everyone else self.barred)

    def depth(self, cost: float, worth: float) -> Depth:
        """How many of the likeliest to contact, given what a contact costs and a response brings."""
        return self.backtest.depth(self.figures["chance"].count(), cost, worth)

    def advice(self, cost: float, worth: float) -> str:
        depth = self.depth(cost, worth)
        if not depth.customers:
            return "At this cost and worth, even the likeliest do not pay for being contacted."
        profit, of_all = (
            wording.money(amount, self.currency) for amount in (depth.profit, depth.profit_of_all)
        )
        outcome = f"about {wording.counted(round(depth.responses), 'response')} and a profit of {profit}"
        if depth.share == 1:
            return f"Contact all {wording.counted(depth.customers, self.unit)}, for {outcome}."
        best = f"{wording.counted(depth.customers, self.unit)} ({depth.share:.0%})"
        return f"Contact the likeliest {best}, for {outcome}. Contacting everyone gives {of_all}."

    def sentence(self) -> str:
        chance = self.figures["chance"]
        everyone = wording.counted(chance.count(), self.unit)
        if self.outcome:
            blank = self.figures["actual"].null_count()
            return f"{self.title} for {everyone}" + (
                f", of whom it is blank for {blank:,}." if blank else "."
            )
        spend = self.figures.get_column("expected_spend", default=None)
        return (
            f"Of {everyone}, about {chance.sum():,.0f} will buy in the {wording.counted(self.days, 'day')} "
            f"after {day_in_words(self.as_of)}"
            + ("." if spend is None else f", for {wording.money(float(spend.sum()), self.currency)}.")
        )

    def checks(self) -> list[str]:
        """What the backtest found, and what to make of it."""
        test = self.backtest
        held = "later days" if test.period else wording.plural(self.unit)
        said = [
            f"Tested on {held} that it had not seen, it predicted {test.predicted:.1%} and the truth was "
            f"{test.actual:.1%}. The area under the curve is {test.auc:.3f}, against "
            f"{test.rival.auc:.3f} for {test.rival_name}."
        ]
        return said + self.cautions()

    def cautions(self) -> list[str]:
        test, said = self.backtest, []
        if not test.is_informative:
            said.append("These scores rank no better than chance. Do not choose people by them.")
        if test.period and test.is_off:
            way = "More" if test.actual > test.predicted else "Fewer"
            said.append(
                f"{way} customers bought in the test than the days before it suggested, as happens when a "
                "season turns. Trust the order of the customers more than the totals."
            )
        return said

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<{self.sentence()}>"

    def _repr_html_(self) -> str:
        """Without ids, since notebooks get shared with their output."""
        return wording.notebook_table(" ".join([self.sentence(), *self.checks()]), self.backtest.tenths)


def scores(
    data: Dataset,
    days: int | None = None,
    outcome: str | None = None,
    *,
    afterwards: Iterable[str] = (),
    beforehand: Iterable[str] = (),
) -> Scores:
    """On sales, each customer's chance of buying within `days` (90), expected spend and value at risk.

    With an `outcome`, or on a table of customers, the chance of that outcome. Columns named in `afterwards`
    are left out, as are those that seem to give it away, unless they are named in `beforehand`.
    """
    if outcome is None and (has_history(data) or days is not None or not data.outcomes):
        return _of_buying(data, checked_days(DEFAULT_DAYS if days is None else days))
    if days is not None:
        raise SushiError("Ask for an outcome, or for buying within some days, but not for both.")
    data = data.people()
    target = _target(data, outcome or data.outcomes[0])
    figures, reasons, backtest, left_out = forecast_outcome(data, target, set(afterwards), set(beforehand))
    return Scores(
        data.ids,
        data.unit,
        figures,
        reasons,
        backtest,
        target.name,
        left_out=left_out,
        barred=barred_ids(data),
    )


def _of_buying(data: Dataset, days: int) -> Scores:
    if not has_history(data):
        outcomes = f" Its outcomes can be scored: {wording.listed(data.outcomes)}." if data.outcomes else ""
        raise SushiError(
            f"To tell who will buy again, the data must say who bought and when, and {data.name} does not."
            + (outcomes or " Name its customer and date columns when you import it, or choose an outcome.")
        )
    assert data.sales is not None
    span, people = span_of(data), data.by("customer")
    found = forecast_buying(data.sales, span, days, people.keys)
    return Scores(
        people.ids, "customer", *found, None, days, span.last, data.sales.currency, barred=barred_ids(people)
    )


def _target(data: Dataset, name: str) -> Target:
    """An outcome in any case of letters, an item, or the yes of a column that was read as a trait."""
    name = next((known for known in data.outcomes if folded(known) == folded(name)), name)
    for position, feature in enumerate(data.catalog.features):
        if name not in data.outcomes and folded(feature.name) == folded(name):
            items = np.flatnonzero(data.catalog.feature == position)
            yeses = items[parse_flags(data.catalog.values.gather(items)).fill_null(False).to_numpy()]
            name = data.catalog.label(yeses[0]) if len(yeses) == 1 else name
    if not (target := target_of(data, name)).is_rate:
        raise SushiError(f"“{name}” is an amount. Scores are for what is a yes or a no.")
    return target
