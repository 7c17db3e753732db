"""Scores as colours for patterns and segments."""

from functools import partial

import numpy as np

from sushi import wording
from sushi.errors import SushiError
from sushi.insights.forecasts.scores import Question, questions
from sushi.sales.dataset import Dataset
from sushi.sources.coded import places_among
from sushi_dashboard.components.colouring import Shade, offer_shade
from sushi_dashboard.pages.scores.state import scored
from sushi_dashboard.services import jobs
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.waiting import wait

TITLES = {
    "score:buying": "Chance of buying again",
    "score:expected_spend": "Expected spend",
    "score:value_at_risk": "Value at risk",
    "score:outcome": "Predicted chance of the outcome",
}


def _asked(data: Dataset) -> dict[str, tuple[Question, str]]:
    """By the keys of TITLES. Of several outcomes, the first."""
    return {
        "score:" + ("outcome" if question.outcome else figure.replace("chance", "buying")): (question, figure)
        for question, figure in reversed(questions(data))
    }


def _applies(key: str, data: Dataset) -> bool:
    return key in _asked(data)


def score_titles(data: Dataset) -> dict[str, str]:
    return {key: title for key, title in TITLES.items() if _applies(key, data)}


def score_shade(key: str, source: SourceRef, _: object = None) -> Shade:
    """An order has its customer's score."""
    data = load_dataset(source)
    question, figure = _asked(data)[key]
    if isinstance(found := wait(jobs.run, scored, source.by_customer(), question), str):
        raise SushiError(found)
    owners = data.customer_ids() if "customer" in data.units else data.ids
    assert owners is not None
    values = found.figures[figure].gather(places_among(found.ids, owners)).to_numpy().astype(np.float64)
    write = wording.percent if figure == "chance" else partial(wording.money, currency=found.currency)
    return Shade(question.title(figure), values, write)


def offer_score_shades() -> None:
    for key, title in TITLES.items():
        offer_shade(key, title, partial(_applies, key), partial(score_shade, key))
