"""What the audiences page shows, and the audiences that its address names."""

from collections.abc import Callable
from typing import ClassVar, Literal, TypeVar

from sushi.insights.audiences.conditions import Computed
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.members import example_audience
from sushi.sales.dataset import Dataset
from sushi_dashboard.components.list_form import ControlledListState
from sushi_dashboard.components.page import Page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.lists import referred as referred
from sushi_dashboard.services.lists import saved_audiences
from sushi_dashboard.services.sources import SourceRef, load_dataset, tallied
from sushi_dashboard.services.waiting import wait

T = TypeVar("T")
OVERLAPPED_AT_FIRST = 4


class AudienceState(ControlledListState):
    who: str | None = None
    tab: Literal["list", "profile", "overlap"] = "list"
    # The condition whose form is open: a key of `editor.subjects`, or a position
    new: str | None = None
    edit: int | None = None
    # The download
    part: int | None = None
    listed: tuple[str, ...] = ()
    """In a download's address: the audiences as the page described them, whatever was saved since."""
    # The profile
    against: str | None = None
    against_period: str | None = None
    every: bool = False
    sort: str = ""
    page: int = 1
    # The overlap, in order of priority
    among: tuple[str, ...] = ()

    counts = "customers"
    fleeting: ClassVar[dict[str, tuple[str, ...]]] = {"new": (), "edit": ()}

    def dataset(self) -> Dataset:
        return load_dataset(self.source_ref())

    def audience(self) -> Audience:
        return referred(self.who) if self.who else tallied(_example, self.source_ref())

    def saved(self) -> dict[str, Audience]:
        return saved_audiences(self.source_ref())

    def overlapped(self) -> tuple[str, ...]:
        """Until some are chosen: the audience being built and the latest saved ones."""
        if self.among:
            return self.among
        saved = self.saved()
        building = [self.who] if self.who and self.audience() not in saved.values() else []
        return (*building, *saved)[:OVERLAPPED_AT_FIRST]


page = Page("/audiences", "Audiences", AudienceState, icon="target")


def worked_out(function: Callable[..., T], state: AudienceState, *audiences: Audience) -> T:
    """function(source, *audiences): always as a job where a score or a segment must be computed."""
    if any(isinstance(c, Computed) for audience in audiences for c in audience.every_condition()):
        return wait(jobs.run, function, state.source_ref(), *audiences)
    return tallied(function, state.source_ref(), *audiences)


def _example(source: SourceRef) -> Audience:
    return example_audience(load_dataset(source))
