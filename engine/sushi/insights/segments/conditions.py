"""Segments as conditions of audiences. A condition carries all that it takes to find them again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from sushi.errors import SushiError
from sushi.insights.audiences.computed import Offered
from sushi.insights.audiences.conditions import Computed
from sushi.insights.segments.purchases import baskets_of, customers_of, goods_of
from sushi.insights.segments.segmentation import Recipe, Segmentation, find_segmentation
from sushi.insights.segments.stages import STAGES, has_stages, last_day, limits_at, stages_at
from sushi.memory import remembered
from sushi.sales.dataset import Dataset
from sushi.sales.lines import date_of, day_in_words
from sushi.sales.scope import Period

BY = "segments"
USUAL = "Segment, of ten found now"
QUICK_LINES = 3_000_000
"""With more, the builder does not wait for tastes to be found: they come from their own page."""


def taste_condition(
    how: Segmentation | Recipe, names: Sequence[str], segment: int, until: int | None = None
) -> Computed:
    """With `until`, by what they had bought up to that day, whatever period the audience is looked at in."""
    options = how.model_dump(exclude_none=True) if isinstance(how, Recipe) else {"whole": how.to_json()}
    options |= {"names": json.dumps(names, ensure_ascii=False)} | _on(until)
    return Computed(by=BY, title=_title("Segment", until), options=options, values=(names[segment],))


def stage_condition(stage: int, day: int | None = None, limits_day: int | None = None) -> Computed:
    """Without a day it moves on with the data, so that a saved list of those at risk is always today's."""
    options = _on(day) | ({} if limits_day is None else {"limits": date_of(limits_day).isoformat()})
    return Computed(by=BY, title=_title("Stage", day), options=options, values=(STAGES[stage],))


def up_to(data: Dataset, day: int) -> Dataset:
    """The customers with all that they had bought by the end of a day."""
    if data.sales is None or data.sales.span is None:
        raise SushiError(f"{data.name} has no dates.")
    return data.by("customer", Period(min(data.sales.span.first, day), day))


def taste_labels(people: Dataset, found: Segmentation) -> np.ndarray:
    return found.labels(people, baskets_of(people, found.recipe.level))


def values(data: Dataset, options: dict[str, Any]) -> pl.DataFrame:
    day, limits_day = (
        Period.parse(options.pop(name)).last if name in options else None for name in ("on", "limits")
    )
    if "names" not in options:
        latest, sales = last_day(data), data.sales
        assert sales is not None and sales.customers is not None
        stages = stages_at(sales, day or latest, limits_at(sales, limits_day or day or latest))
        unseen = None if day else "Lapsed"
        return pl.DataFrame({"id": sales.customers, "stage": pl.Series([*STAGES, unseen]).gather(stages)})
    names = _names(options.pop("names"))
    if "whole" in options:
        found = Segmentation.from_json(str(options["whole"]))
    else:
        found = find_segmentation(data, Recipe(**options))
    if len(names) != len(found.names):
        raise SushiError("This condition's segments do not fit their names. Choose the segment again.")
    people = data if day is None else up_to(data, day)
    return pl.DataFrame({"id": people.ids, "segment": pl.Series(names).gather(taste_labels(people, found))})


@remembered()
def offered(data: Dataset) -> list[Offered]:
    usual = [Offered(stage_condition(STAGES.index("At risk")), STAGES)] if has_stages(data) else []
    people, lines = customers_of(data), len(data.sales.lines.day) if data.sales else 0
    if goods_of(data) is not None and people.is_people and 0 < lines <= QUICK_LINES:
        with suppress(SushiError):  # Nothing was bought in this period.
            found = find_segmentation(people, Recipe())
            # Under a title of its own, or the builder would offer these names for other segmentations too.
            tastes = taste_condition(found.recipe, found.names, 0).changed(title=USUAL)
            usual.append(Offered(tastes, found.names))
    return usual


def _on(day: int | None) -> dict[str, Any]:
    return {} if day is None else {"on": date_of(day).isoformat()}


def _title(word: str, day: int | None) -> str:
    return word if day is None else f"{word} on {day_in_words(day)}"


def _names(text: Any) -> list[str]:
    try:
        return [str(name) for name in json.loads(text)]
    except (ValueError, TypeError):
        return []
