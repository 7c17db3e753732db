"""Where in a summary someone is. The treemap, the graph and the table share it."""

from dataclasses import dataclass

import numpy as np

from sushi.errors import SushiError
from sushi.insights.echoes import without_echoes
from sushi.lattice.filters import find_in
from sushi.mining.itemsets import Itemsets
from sushi.summaries.cut import Cut
from sushi.summaries.hsummary import HSummary
from sushi.summaries.navigation import OVERVIEW, Navigator, owner_and_page
from sushi.summaries.traits import differences
from sushi_dashboard.components.marks import items_text, pattern_text
from sushi_dashboard.components.state import named_items
from sushi_dashboard.pages.explore.state import ExploreState
from sushi_dashboard.services.results import summary_of
from sushi_dashboard.services.waiting import wait

CRUMB_TRAITS = 2


@dataclass(frozen=True)
class Place:
    navigator: Navigator
    path: list[int]
    """From the overview down to the group that is zoomed into."""
    selected: int
    """The group whose details are shown."""
    missing: str | None = None
    """Why the pattern that a link asks for is not there."""

    @property
    def focus(self) -> int:
        return self.path[-1]

    @property
    def hsummary(self) -> Cut:
        return self.navigator.hsummary

    @property
    def itemsets(self) -> Itemsets:
        return self.hsummary.itemsets

    def short_name(self, group: int, above: int) -> str:
        """What it adds to the group above it, rarest first, or else what it drops."""
        if group < 0:
            return self.name(group)
        itemsets, lattice = self.itemsets, self.hsummary.lattice
        own, sign = self.navigator.representative(group), ""
        items = itemsets.items.row(own).tolist()
        if (owner := owner_and_page(above)[0]) >= 0:
            added, dropped = differences(lattice, self.navigator.representative(owner), np.array([own]))
            if added or dropped:
                items, sign = [item for item, _ in added or dropped], "+ " if added else "− "
        items = without_echoes(itemsets, items)
        items.sort(key=lambda item: itemsets.item_counts[item])
        more = f" +{len(items) - CRUMB_TRAITS}" * (len(items) > CRUMB_TRAITS)
        return sign + items_text(itemsets.catalog, items[:CRUMB_TRAITS]) + more

    def name(self, group: int) -> str:
        if group < 0:
            return "Overview" if group == OVERVIEW else "Other"
        return pattern_text(self.itemsets, self.navigator.representative(group))


def summary_for(state: ExploreState) -> HSummary:
    return wait(summary_of, state.request(), state.settings(), state.k)


def place_in(hsummary: HSummary, state: ExploreState) -> Place:
    """Without a focus, the way to the selection is open; without a selection, the focus is selected."""
    navigator, selected, missing = Navigator(hsummary), state.selected, None
    if not all(
        navigator.exists(group) for group in (state.focus, selected, *state.open) if group is not None
    ):
        raise SushiError(
            "This link names a cluster that is not in the summary. The data may have changed since."
        )
    if state.pattern and selected is None:
        selected, missing = _leaf_of_pattern(navigator, state.pattern)
    if state.focus is not None:
        path = navigator.path_to(state.focus)
        selected = state.focus if selected is None else selected
    else:
        selected = OVERVIEW if selected is None else selected
        path = [
            group for group in navigator.path_to(selected) if group != selected or group in state.open
        ] or [OVERVIEW]
    return Place(navigator, [group for group in path if navigator.can_open(group)], selected, missing)


def _leaf_of_pattern(navigator: Navigator, tokens: tuple[str, ...]) -> tuple[int | None, str | None]:
    lattice = navigator.hsummary.lattice
    catalog = lattice.itemsets.catalog
    items = [find_in(catalog, item) for item in named_items(tokens)]
    if (position := lattice.find(items)) < 0:
        return (
            None,
            f"“{catalog.pattern(items)}” is not among these patterns. A smaller group size may bring it in.",
        )
    if (leaf := navigator.leaf_of(position)) is None:
        return None, f"The filter leaves out “{catalog.pattern(items)}”."
    return leaf, None
