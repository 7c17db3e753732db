"""The personas page's state, and the page itself."""

from typing import ClassVar

from sushi.insights.audiences.definition import Audience
from sushi_dashboard.components.page import Page
from sushi_dashboard.components.personas import PersonaState
from sushi_dashboard.components.summary_settings import SUMMARY_FIELDS


class PersonasState(PersonaState):
    within: tuple[str, ...] = ()
    """The way down: each step is an audience's token, and narrows the one before it."""
    renaming: int | None = None

    shares = SUMMARY_FIELDS
    fleeting: ClassVar[dict[str, tuple[str, ...]]] = {"renaming": ()}

    def groups(self) -> list[Audience]:
        return [Audience.from_token(token) for token in self.within]

    def group(self) -> Audience:
        """Without its name, which changes nothing that is computed."""
        return Audience.from_token(self.within[-1]).named("") if self.within else Audience()


page = Page("/personas", "Who are they?", PersonasState, icon="people")
