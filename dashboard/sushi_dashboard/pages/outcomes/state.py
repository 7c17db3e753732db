"""What the outcomes page explains, and the answers given about its features."""

from typing import ClassVar

from sushi.insights.outcomes.target import default_target
from sushi.sales.dataset import Dataset
from sushi_dashboard.components.page import Page
from sushi_dashboard.components.state import PageState, named_items

ANSWERS = ("afterwards", "beforehand", "k")


class OutcomeState(PageState):
    outcome: str | None = None
    trait: str | None = None
    """An item to explain, in place of an outcome."""
    afterwards: tuple[str, ...] = ()
    beforehand: tuple[str, ...] = ()
    k: int = 5
    everyone: bool = False
    """Whether a list keeps those who already have the outcome."""

    counts: ClassVar = "customers"
    # What is known beforehand depends on what is explained.
    fleeting: ClassVar = dict.fromkeys(
        ("outcome", "trait", "afterwards", "beforehand"), (*ANSWERS, "everyone", "by", "period")
    )

    def target(self, data: Dataset) -> str:
        if self.trait:
            return data.catalog.label(data.catalog.find(*named_items([self.trait])))
        return self.outcome or default_target(data)


page = Page("/outcomes", "Who responds or leaves?", OutcomeState, icon="trend")
