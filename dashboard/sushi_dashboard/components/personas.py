"""What the start page, the personas page and the report share: their settings, jobs and saved names."""

from typing import Any, ClassVar

import dash_mantine_components as dmc

from sushi import wording
from sushi.insights.findings.findings import Findings, FindingsSettings, find_findings
from sushi.insights.personas.finding import PersonaSettings, find_personas
from sushi.insights.personas.personas import Personas
from sushi.mining.threshold import as_arguments
from sushi.surprise.calendar import calendar_features
from sushi.surprise.information import branch_names
from sushi_dashboard.components.controls import THRESHOLDS, bound, slider, switch
from sushi_dashboard.components.markup import Node, sets, static, tag, widget
from sushi_dashboard.components.names import Names
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services import jobs
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

NAMES = Names("persona")


class PersonaState(PageState):
    k: int = 10
    branch: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    beforehand: tuple[str, ...] = ()
    calendar: bool = False

    counts: ClassVar = "customers"
    has_patterns: ClassVar[bool] = True

    def persona_settings(self, **more: Any) -> PersonaSettings:
        threshold = as_arguments(self.mining().threshold)
        return PersonaSettings(
            k=self.k,
            branches=self.branch,
            without=self.without,
            beforehand=self.beforehand,
            calendar=self.calendar,
            **threshold,
            **more,
        )

    def persona_link(self, path: str, **parameters: Any) -> str:
        """The address of one of the three pages, with the same personas on it."""
        own = PersonaState.model_fields
        kept = {name: getattr(self, name) for name in own if getattr(self, name) != own[name].default}
        return self.link(path, **kept | parameters)


def personas_of(state: PersonaState, **settings: Any) -> Personas:
    source = state.source_ref()
    return wait(jobs.run, _personas, source, state.persona_settings(**settings)).renamed(NAMES.given(source))


def findings_of(state: PersonaState, **settings: Any) -> Findings:
    source, personas = state.source_ref(), state.persona_settings()
    asked = FindingsSettings(personas=personas, beforehand=state.beforehand, **settings)
    return wait(jobs.run, _findings, source, asked).renamed(NAMES.given(source))


def _personas(source: SourceRef, settings: PersonaSettings) -> Personas:
    return find_personas(load_dataset(source), settings)


def _findings(source: SourceRef, settings: FindingsSettings) -> Findings:
    return find_findings(
        load_dataset(source), settings, jobs.cached(_personas, source, settings.for_personas())
    )


def persona_controls(state: PersonaState) -> list[Node]:
    data = load_dataset(state.source_ref())
    features, when = data.catalog.features, calendar_features(data)
    other_branches: Any = [
        {"value": f"{feature.name}:{level}", "label": f"{feature.title} by {wording.spoken(level)}"}
        for feature in features
        for level in branch_names(feature)[1:]
    ]
    branches = dmc.MultiSelect(label="Group another way", placeholder="As usual", data=other_branches)
    return [
        slider(state, "k", "Most personas", range(1, 31)),
        feature_picker(state, "without", "Leave out", "Nothing") if len(features) > 1 else None,
        feature_picker(state, "beforehand", "Known beforehand, however strong", "None")
        if len(features) > 1
        else None,
        switch(state, "calendar", f"Also group by {wording.listed(map(wording.spoken, when))}")
        if when
        else None,
        bound(state, "branch", branches) if other_branches else None,
    ]


def smallest_persona(state: PageState, found: Personas) -> list[Node]:
    """What goes into the place that `threshold_control` leaves."""
    share, label = wording.percent(found.min_count / max(found.transactions, 1)), "Smallest group, as a share"
    automatic = tag("button.link", "Automatic", **sets(threshold=None)) if state.threshold else None
    return [
        widget("Slider", field="threshold", label=label, steps=THRESHOLDS, fallback=share, bare=True),
        static(tag("p.hint", f"A persona has at least {found.support(found.min_count)}. ", automatic)),
    ]


def feature_picker(state: PersonaState, field: str, label: str, placeholder: str) -> Node:
    features = load_dataset(state.source_ref().whole()).catalog.features
    data: Any = [{"value": feature.name, "label": feature.title} for feature in features]
    return bound(
        state, field, dmc.MultiSelect(label=label, placeholder=placeholder, data=data, searchable=True)
    )
