"""The segments page's state, and the page itself."""

from typing import ClassVar

from sushi.insights.segments.segmentation import Recipe, checked_k
from sushi.insights.segments.segments import Kind, Segments, usual_kind
from sushi_dashboard.components.page import Page
from sushi_dashboard.components.segments import kept_recipe, segments_of
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services.sources import load_dataset


class SegmentsState(PageState):
    kind: Kind | None = None
    k: int | None = None
    level: str | None = None
    """With either of these two, segments are found anew, whatever the team has kept."""
    colour: str | None = None
    """A score that colours the bars."""
    renaming: int | None = None

    counts: ClassVar = "customers only"
    fleeting: ClassVar[dict[str, tuple[str, ...]]] = {"renaming": ()}

    def chosen_kind(self) -> Kind:
        return self.kind or usual_kind(load_dataset(self.source_ref().whole()))

    def segments(self) -> Segments:
        source, fresh = self.source_ref(), None
        if self.k is not None or self.level:
            usual = kept_recipe(source) or Recipe()
            fresh = Recipe(
                k=usual.k if self.k is None else checked_k(self.k), level=self.level or usual.level
            )
        return segments_of(source, self.chosen_kind(), fresh)


page = Page("/segments", "How to split them?", SegmentsState, icon="pie")
