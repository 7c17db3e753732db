"""The changes page's state, and the page itself."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, TypeVar

from sushi.insights.audiences.definition import Audience
from sushi.insights.changes.changes import Changes
from sushi.insights.segments.segments import Kind
from sushi_dashboard.components.changes import changes_of
from sushi_dashboard.components.page import Page
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import jobs
from sushi_dashboard.services.waiting import wait

T = TypeVar("T")

PREVIOUS = "previous"
PLACE = ("focus", "selected", "open")


class ChangesState(PageState):
    against: str | None = None
    """A period, or "year"; by default the one before."""
    tab: Literal["revenue", "patterns", "customers"] = "revenue"
    # Where the change comes from
    split: str | None = None
    inside: str | None = None
    """An item's token."""
    # The patterns
    view: Literal["treemap", "graph"] = "treemap"
    focus: int | None = None
    selected: int | None = None
    open: tuple[int, ...] = ()
    # The moves
    kind: Kind = "stage"
    sort: str = ""
    page: int = 1

    counts: ClassVar = "customers only"
    has_period: ClassVar[bool] = False
    fleeting: ClassVar = {
        **dict.fromkeys(PLACE, (*PLACE, "view", "sort", "page")),
        "inside": ("period", "against", "sort", "page"),
        "sort": ("period", "against", "inside", "page", "view", *PLACE),
        "page": ("view",),
    }

    def changes(self) -> Changes:
        return changes_of(self, None if self.against == PREVIOUS else self.against)

    def computed(self, job: Callable[..., T], found: Changes, *arguments: Any) -> T:
        """What job(source, periods, *arguments) gives."""
        return wait(jobs.run, job, self.source_ref().whole(), found.periods, *arguments)

    def audience_link(self, audience: Audience, period: str | None = None) -> str:
        """By default over all dates, since the lost are in no list of the period's customers."""
        return self.link("/audiences", who=audience.token(), by=None, period=period)


page = Page("/changes", "Changes", ChangesState, icon="bridge")
