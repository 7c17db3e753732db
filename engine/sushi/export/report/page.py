"""Filling the report's template. It escapes whatever it is given, so names from the data stay text."""

import datetime as dt
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from sushi import wording
from sushi.errors import SushiError
from sushi.export.report.pins import Pin
from sushi.export.tables import replacing
from sushi.insights.changes.news import News
from sushi.insights.findings.findings import Findings
from sushi.insights.findings.headlines import Headline, headlines
from sushi.insights.outcomes.groups import Outcomes
from sushi.insights.overview import Overview
from sushi.sales.scope import Period

MOST_MONTHS = 60


class _Month(NamedTuple):
    name: str
    value: float
    written: str
    is_whole: bool


class _Course(NamedTuple):
    title: str
    months: list[_Month]


_templates = Environment(
    loader=PackageLoader("sushi.export.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    percent=wording.percent, times=wording.times, plural=wording.plural, counted=wording.counted
)


def default_title(name: str, period: Period | None) -> str:
    return f"{name}, {period.title}: main findings" if period else f"{name}: main findings"


def unpinned(lines: Sequence[Headline | News], pins: Sequence[Pin]) -> list[Pin]:
    pinned = {pin.key for pin in pins}
    return [entry for entry in map(Pin.of, lines) if entry.key not in pinned]


def report_html(
    findings: Findings,
    title: str = "",
    note: str = "",
    pins: Sequence[Pin] = (),
    dropped: Collection[str] = (),
    news: Sequence[News] = (),
) -> str:
    """`note` says where the data comes from. The `pins` come first, then the `news` of what changed, and no
    finding whose key was `dropped`."""
    today = dt.date.today()
    changed, further = (
        [entry for entry in unpinned(lines, pins) if entry.key not in dropped]
        for lines in (news, headlines(findings))
    )
    return _templates.get_template("report.html").render(
        findings=findings,
        pins=pins,
        changed=changed,
        further=further,
        totals=_totals(findings.totals),
        course=_course(findings.totals),
        title=title.strip() or default_title(findings.name, findings.scope.period),
        note=note,
        made=wording.day(today),
        axis=_axis,
    )


def checked_report_path(path: Path) -> Path:
    if path.suffix.lower() not in (".html", ".htm"):
        raise SushiError(f"A report is a web page, so its name must end in .html, unlike {path.name}.")
    if not path.parent.is_dir():
        raise SushiError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path


def write_report(
    findings: Findings, path: Path, title: str = "", note: str = "", news: Sequence[News] = ()
) -> None:
    with replacing(checked_report_path(path)) as stream:
        stream.write(report_html(findings, title, note, news=news).encode())


def _totals(totals: Overview) -> list[tuple[str, str]]:
    """Captions and figures. Several currencies are never added up."""
    if totals.revenue is None and not totals.revenue_by_currency and not totals.orders:
        return []  # the heading has the number of customers
    amounts = {"Net revenue": totals.revenue, "Margin": totals.margin}
    counts = {"Orders": totals.orders, "Customers": totals.customers}
    apart = (totals.revenue_by_currency or {}) if totals.revenue is None else {}
    return [
        *((f"Net revenue in {sign}", wording.money(amount, sign)) for sign, amount in apart.items()),
        *((caption, totals.money(amount)) for caption, amount in amounts.items() if amount is not None),
        *((caption, f"{count:,}") for caption, count in counts.items() if count is not None),
    ]


def _course(totals: Overview) -> _Course | None:
    """Revenue by month, or else orders. Of a long history, the last five years."""
    months, is_money = totals.months.tail(MOST_MONTHS), totals.revenue is not None
    if len(months) < 2 or not (is_money or totals.orders):
        return None
    bars = [
        _Month(
            f"{dt.date.fromisoformat(f'{month}-01'):%b %Y}",
            value,
            totals.money(value) if is_money else f"{value:,}",
            whole,
        )
        for month, value, whole in months["month", "revenue" if is_money else "orders", "is_whole"].rows()
    ]
    cut = f", the last {len(months)}" if len(months) < len(totals.months) else ""
    return _Course(f"{'Net revenue' if is_money else 'Orders'} by month{cut}", bars)


def _axis(found: Outcomes) -> tuple[float, float]:
    """The range that holds zero, the overall mean and every interval."""
    ends = [0.0, found.overall, *(end for group in found.groups for end in (group.low, group.high))]
    return min(ends), max(ends)
