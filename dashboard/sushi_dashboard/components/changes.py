"""What the start page and the changes page share: the jobs, and the main changes as cards."""

from dash import html

from sushi.errors import SushiError
from sushi.export.report.pins import Pin
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import audience_size
from sushi.insights.changes.bridge import Bridge
from sushi.insights.changes.changes import Changes, changes
from sushi.insights.changes.news import News, main_news
from sushi.insights.changes.patterns import ChangedPatterns
from sushi.insights.changes.periods import Periods, has_periods
from sushi_dashboard.components.blocks import aria
from sushi_dashboard.components.groups import Group, group_card
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.pins import pin_button
from sushi_dashboard.components.scope import ALL_DATES
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import jobs
from sushi_dashboard.services.refusals import PASSING
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait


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
    except PASSING:
        raise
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
        href = state.link("/changes", tab="patterns" if is_pattern else None)
        more = tag("a", "See what changed" if news.topic == "total" else "See more", href=href)
        detail = tag("p", news.detail, " ", more)
        title = [tag("strong", news.figure), f" {news.claim}"]
        if news.audience is None:
            heading = tag("header", tag("span.eyebrow", news.title), pin_of(news))
            return static(tag("article.card.headline", heading, tag("h2", title), detail))
        source = state.source_ref().whole().people().within(news.period)
        group = Group(news.audience, source, Pin.of(news), wait(jobs.run, _size, source, news.audience))
        return group_card(state, group, detail, kind=news.title, title=title, look="headline")

    cards = list(map(one, found))
    return html.Section(cards, className="columns news", **aria(label="What changed")) if cards else None


def _size(source: SourceRef, audience: Audience) -> int:
    return audience_size(load_dataset(source), audience)
