"""What the scores page predicts, and the job that does it."""

from typing import ClassVar

from sushi.insights.forecasts.scores import Question, Scores, questions
from sushi_dashboard.components.list_form import LIST_FIELDS, ControlledListState, serve_list_card
from sushi_dashboard.components.page import Page
from sushi_dashboard.services import jobs
from sushi_dashboard.services.refusals import or_reason
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

BUYING = "Buying again"
MONEY = ("cost", "worth")
TABLE = ("sort", "page", "blank")
LIST = (*LIST_FIELDS, "top")


class ScoreState(ControlledListState):
    outcome: str | None = None
    days: int | None = None
    afterwards: tuple[str, ...] = ()
    beforehand: tuple[str, ...] = ()
    cost: float = 1
    worth: float | None = None
    """Without one, an example at which contacting everyone would about break even."""
    blank: bool = False
    """Whether the table and the list hold only those for whom the outcome is blank."""
    top: int | None = None
    sort: str = "-chance"
    page: int = 1

    counts: ClassVar = "customers only"
    fleeting: ClassVar = {"page": (*MONEY, *LIST)} | dict.fromkeys(
        ("afterwards", "beforehand"), ("afterwards", "beforehand", "period", *MONEY, *TABLE, *LIST)
    )

    def question(self) -> Question:
        usual = next((each for each, _ in questions(load_dataset(self.source_ref()))), Question())
        outcome = None if self.outcome == BUYING else self.outcome or usual.outcome
        if outcome:
            return Question(None, outcome, self.afterwards, self.beforehand)
        return Question(usual.days if self.days is None else self.days)

    def scores(self) -> Scores | str:
        return wait(jobs.run, scored, self.source_ref(), self.question())


page = Page("/scores", "Scores", ScoreState, icon="trend")
serve_list_card(page)


@or_reason
def scored(source: SourceRef, question: Question) -> Scores:
    return question.answer(load_dataset(source))
