"""The main changes as statements that can stand alone before a manager."""

from typing import Literal, NamedTuple

from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.changes.changes import Changes, changes
from sushi.insights.changes.patterns import ChangedPatterns
from sushi.insights.changes.periods import has_periods
from sushi.insights.changes.sources import splitting_features
from sushi.sales.dataset import Dataset
from sushi.wording import counted, percent, plural


class News(NamedTuple):
    topic: Literal["total", "lost", "pattern"]
    title: str
    figure: str
    claim: str
    """Reads on from the figure."""
    detail: str
    advice: str = ""
    audience: Audience | None = None
    period: str | None = None
    """In which to look at the audience; by default all dates."""


def main_news(found: Changes, patterns: ChangedPatterns) -> list[News]:
    """The total, the customers who stayed away, and the most striking rise and fall."""
    lost = [lost_news(found)] if found.split.bars["lost"].customers else []
    return [total_news(found), *lost, *(pattern_news(found, patterns, p) for p in patterns.leading())]


def news_of(data: Dataset) -> list[News]:
    """Of its period or its last whole month. Nothing where there is no earlier one to hold that against."""
    try:
        found = changes(data) if has_periods(data) else None
    except SushiError:
        return []
    return main_news(found, found.patterns()) if found else []


def total_news(found: Changes) -> News:
    change = found.split.change
    share = (
        f", {'up' if change >= 0 else 'down'} {percent(abs(change) / found.before)}"
        if found.before > 0
        else ""
    )
    detail = [f"From {found.amount(found.before)} to {found.amount(found.after)}{share}."]
    drivers = found.sources().drivers() if found.has_money and splitting_features(found.sales) else []
    # What went the other way explains nothing of the change, however far it went.
    if most := next((driver for driver in drivers if driver.change * change > 0), None):
        way = "rose" if change > 0 else "fell"
        detail.append(f"{most.name} {way} most ({found.amount(most.change, signed=True)}).")
    return News(
        "total",
        "Change in revenue" if found.has_money else "Change in orders",
        found.amount(change, signed=True),
        f"in {found.periods.title}",
        " ".join([*detail, *found.periods_remarks()]),
    )


def lost_news(found: Changes) -> News:
    bars, before, after = found.split.bars, found.periods.before.title, found.periods.after.title
    lost, new, back = bars["lost"], bars["new"], bars["back"]
    spent = f" They had spent {found.amount(lost.before)}." * found.has_money
    share = percent(lost.customers / (lost.customers + bars["kept"].customers))
    return News(
        "lost",
        "Stayed away",
        counted(lost.customers, "customer"),
        f"bought in {before} but not in {after}",
        f"That is {share} of those who bought then.{spent} "
        f"In their place {new.customers:,} bought for the first time and {back.customers:,} came back.",
        "Send them a win-back offer, and keep a random few out to see what it adds.",
        found.audience("lost"),
    )


def pattern_news(found: Changes, patterns: ChangedPatterns, position: int) -> News:
    before, after = (share[position] for share in patterns.shares)
    unit, periods = patterns.itemsets.unit, found.periods
    return News(
        "pattern",
        "Rising" if after > before else "Fading",
        f"{percent(before)} → {percent(after)}",
        f"of the {plural(unit)} had {patterns.name(position)}",
        f"That is {counted(patterns.before[position], unit)} in {periods.before.title} and "
        f"{patterns.after[position]:,} in {periods.after.title}: more of a change than chance would make.",
        "See that it is in stock, and easy to find."
        if after > before
        else "Check its stock, price and season.",
        patterns.audience(position),
        (periods.after if after > before else periods.before).name,
    )
