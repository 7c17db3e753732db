"""What the sizes and colours of Explore's pictures stand for."""

from functools import partial

import numpy as np

from sushi import wording
from sushi.compiled.arrays import Floats
from sushi.compiled.ragged import Ragged
from sushi.errors import SushiError
from sushi.sales.dataset import Dataset
from sushi.summaries.relations import Relation, relations
from sushi.summaries.strategies import STRATEGIES
from sushi.summaries.traits import supporters_totals
from sushi_dashboard.components.colouring import Colouring, by_shade, by_trait, shaded
from sushi_dashboard.components.marks import Marks
from sushi_dashboard.components.treemap import Area
from sushi_dashboard.pages.explore.place import Place
from sushi_dashboard.pages.explore.state import ExploreState
from sushi_dashboard.services.results import MiningRequest, lattice_of
from sushi_dashboard.services.sources import SourceRef, load_dataset, load_source, tallied

BY_TRAIT = "traits"


def transactions_of(state: ExploreState) -> Dataset | None:
    data = load_source(state.source_ref())
    return data if isinstance(data, Dataset) else None


def area_choices(state: ExploreState) -> dict[str, str]:
    data = load_source(state.source_ref().all_bought())
    choices = {"support": wording.plural(data.unit).capitalize(), "patterns": "Patterns"}
    return choices | ({"revenue": "Revenue"} if isinstance(data, Dataset) and data.revenue else {})


def area_kind(state: ExploreState) -> str:
    """The paper's strategies condense patterns, and telling describes customers."""
    return state.area or ("support" if STRATEGIES[state.chosen_strategy()].lead else "patterns")


def area_of(place: Place, state: ExploreState, tiles: Marks) -> Area | None:
    kind, itemsets, positions = area_kind(state), place.itemsets, np.maximum(tiles.representative, 0)
    units = wording.plural(itemsets.unit)
    if kind == "patterns":
        return None
    if kind == "support":
        return Area(f"{units}, which can be in several tiles", itemsets.counts[positions])
    data = load_dataset(state.source_ref())
    if not data.revenue:
        raise SushiError(f"{data.name} has no amounts, so its tiles cannot be sized by revenue.")
    sums = tallied(_revenues, state.source_ref(), itemsets.items.take(positions))
    money = partial(wording.money, currency=data.sales.currency if data.sales else None)
    return Area(
        f"all revenue from those {units}", np.maximum(sums, 0), [f"{money(value)} in all" for value in sums]
    )


def colour_key(state: ExploreState) -> str:
    """Under telling, by default what a group matters for: the first outcome, or else the revenue."""
    data = transactions_of(state)
    telling = data and STRATEGIES[state.chosen_strategy()].lead and next(iter(data.outcomes), data.revenue)
    return state.colour or telling or BY_TRAIT


def colouring_of(place: Place, state: ExploreState, representatives: np.ndarray) -> Colouring:
    itemsets, key = place.itemsets, colour_key(state)
    if key == BY_TRAIT:
        return by_trait(itemsets, place.hsummary.forest.settings.weights, representatives)
    return by_shade(shaded(state.request(), key, representatives))


def related(state: ExploreState, representatives: list[int], of: int | None = None) -> list[Relation]:
    return tallied(_relations, state.source_ref(), state.request(), representatives, of)


def _relations(
    source: SourceRef, request: MiningRequest, representatives: list[int], of: int | None
) -> list[Relation]:
    data = load_dataset(source) if source.has_transactions else None
    return relations(lattice_of(request), representatives, data, of)


def _revenues(source: SourceRef, patterns: Ragged) -> Floats:
    data = load_dataset(source)
    return supporters_totals(data, patterns, data.detail(str(data.revenue)).to_numpy())[0]
