"""What the start page and the changes page share: the jobs, and the main changes as cards."""

from dash import html

from sushi.errors import SushiError
from sushi.export.report.pins import Pin
from sushi.insights.changes.bridge import Bridge
from sushi.insights.changes.changes import Changes, changes
from sushi.insights.changes.news import News, main_news
from sushi.insights.changes.patterns import ChangedPatterns
from sushi.insights.changes.periods import Periods, has_periods
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.pins import pin_button
from sushi_dashboard.components.scope import ALL_DATES
from sushi_dashboard.components.state import PageState
from sushi_dashboard.components.waiting import wait
from sushi_dashboard.services import jobs
from sushi_dashboard.services.sources import SourceRef, load_dataset


def changes_of(state: PageState, against: str | None = None) -> Changes:
    source = state.source_ref().whole()
    return Changes(load_dataset(source), *wait(jobs.run, _bridge, source, _period(state), against))


def compared(source: SourceRef, periods: Periods) -> Changes:
    """For a job that goes on from the bridge."""
    return Changes(
        load_dataset(source), *jobs.cached(_bridge, source, periods.after.name, periods.before.name)
    )


def changed_patterns(source: SourceRef, periods: Periods) -> ChangedPatterns:
    return compared(source, periods).patterns()


def _period(state: PageState) -> str | None:
    return None if state.period == ALL_DATES else state.period


def _bridge(source: SourceRef, period: str | None, against: str | None) -> tuple[Periods, Bridge]:
    found = changes(load_dataset(source), period, against)
    return found.periods, found.split


def _news(source: SourceRef, period: str | None) -> list[News]:
    """Nothing where there is no earlier period to hold this one against."""
    try:
        periods, _ = jobs.cached(_bridge, source, period, None)
    except SushiError:
        return []
    return main_news(compared(source, periods), jobs.cached(changed_patterns, source, periods))


def pin_of(news: News) -> Node:
    return pin_button(Pin.of(news), bare=True)


def news_in(state: PageState) -> list[News]:
    """The chosen period, or the last whole month, against the one before."""
    source = state.source_ref().whole()
    if not source.has_transactions or not has_periods(load_dataset(source)):
        return []
    return wait(jobs.run, _news, source, _period(state))


def main_changes(state: PageState) -> Node:
    found = news_in(state)

    def one(news: News) -> Node:
        is_pattern = news.topic == "pattern"
        more = state.link("/changes", tab="patterns" if is_pattern else None)
        links = [tag("a", "See more" if is_pattern else "See what changed", href=more)]
        if news.audience:
            who = state.link("/audiences", who=news.audience.token(), by=None, period=news.period)
            links.append(tag("a", "Make an audience", href=who))
        return tag(
            "article.card.headline",
            tag("header", tag("span.eyebrow", news.title), pin_of(news)),
            tag("h2", tag("strong", news.figure), f" {news.claim}"),
            tag("p", news.detail),
            tag("div.row", *links[news.topic == "lost" :]),
        )

    cards = static(tag("section.columns.news", *map(one, found), aria_label="What changed"))
    return html.Div(cards) if found else None
