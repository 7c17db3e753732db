"""The segments that a team has kept and named, for every page that shows them."""

from typing import Any

from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.segments.conditions import stage_condition, taste_condition
from sushi.insights.segments.purchases import goods_of
from sushi.insights.segments.segmentation import Recipe, distinct
from sushi.insights.segments.segments import Kind, Segments, segments
from sushi.insights.segments.stages import STAGES, has_stages, stage_key
from sushi.wording import percent
from sushi_dashboard.components.blocks import card
from sushi_dashboard.components.groups import facts_table
from sushi_dashboard.components.markup import Node, static, tag
from sushi_dashboard.components.names import Names
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.questions import ask
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

KIND = "segmentation"
NAMES = Names("segment")


def segments_of(source: SourceRef, kind: Kind, recipe: Recipe | None = None) -> Segments:
    """With the team's names. Tastes are by default those that it has kept, or else ten that are found now."""
    recipe = (recipe or kept_recipe(source) or Recipe()) if kind == "taste" else None
    return wait(jobs.run, _segments, source, recipe).renamed(NAMES.given(source))


def _segments(source: SourceRef, recipe: Recipe | None) -> Segments:
    return segments(load_dataset(source), kind="taste" if recipe else "stage", using=recipe)


def segment_mix(source: SourceRef, audience: Audience) -> Node:
    """For a profile: how an audience is spread over the stages and the tastes, where the data has any."""
    source, tables = source.by_customer(), []
    if not has_stages(data := load_dataset(source.whole())):
        return None
    tastes = {} if goods_of(data) is None else {"Taste": kept_recipe(source) or Recipe()}
    for title, recipe in {"Stage": None, **tastes}.items():
        found = wait(jobs.run, _mix, source, recipe, NAMES.given(source), audience)
        rows = [
            (name, "↑↓"[own < others] * differs + f" {percent(own)}", percent(others))
            for name, _, own, others, differs in found
        ]
        tables += [tag("div", facts_table(title, rows))] if rows else []
    note = "Against everyone else. An arrow marks a clear difference."
    return card(static(tag("div.columns.mix", *tables)), title="Segments", note=note) if tables else None


def _mix(source: SourceRef, recipe: Recipe | None, names: dict[str, str], audience: Audience) -> list[Any]:
    """Nothing where there are no segments worth the name, or no audience: the profile says why."""
    data = load_dataset(source)
    try:
        found = jobs.cached(_segments, source, recipe).renamed(names)
        return found.mix(data, audience).rows() if found.are_distinct else []
    except SushiError:
        return []


def kept_recipe(source: SourceRef) -> Recipe | None:
    return next((Recipe(**work.content["recipe"]) for work in store.list_work(KIND, source)), None)


def kept_audiences(source: SourceRef) -> list[Audience]:
    """The stages and the kept tastes under the team's names, without computing anything."""
    given, data = NAMES.given(source), load_dataset(source.whole())
    found = [
        Audience.of(stage_condition(place), name=f"Stage: {given.get(stage_key(stage), stage)}")
        for place, stage in enumerate(STAGES if has_stages(data) else ())
    ]
    for work in store.list_work(KIND, source):
        recipe = Recipe(**work.content["recipe"])
        names = distinct([given.get(*own) for own in zip(recipe.keys, work.content["names"], strict=True)])
        found += [Audience.of(taste_condition(recipe, names, p), name=name) for p, name in enumerate(names)]
    return found


def keep(source: SourceRef, recipe: Recipe) -> None:
    """From now on new customers join these segments, and no new ones are found. Asks before replacing."""
    fields = recipe.model_dump()
    content = {"version": 1, "recipe": fields, "names": wait(jobs.run, _segments, source, recipe).names}

    def kept(earlier: dict[str, Any]) -> dict[str, Any]:
        if earlier.get("recipe", fields) != fields:
            note = "Your team has kept other segments. Audiences that were made from those go on working."
            ask(str(earlier["recipe"]), "Replace the kept segments?", note, "Replace")
        return content | {"link": PageState(source=source.id).link("/segments")}

    store.update_work(KIND, "Kept segments", source, kept)
