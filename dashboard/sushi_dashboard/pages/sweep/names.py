"""The settings of a sweep in words."""

from collections.abc import Iterable
from typing import Any

from sushi import wording
from sushi.evaluation.sweep import Point
from sushi.summaries.strategies import STRATEGIES

TITLES = {
    "strategy": "Strategy",
    "lambda": "λ",
    "k": "k",
    "threshold": "Smallest group",
    "level_weight": "Each finer level",
}


def title_of(column: str) -> str:
    return TITLES.get(column) or wording.capitalized(column)


def value_text(column: str, value: Any) -> str:
    if column == "strategy":
        return STRATEGIES[value].short_title
    return f"{value:g}" if isinstance(value, float) else str(value)


def settings_text(point: Point, columns: Iterable[str]) -> str:
    """As in "Medoid, λ = 0.3, k = 20"."""
    return ", ".join(
        ("" if column == "strategy" else f"{TITLES.get(column, column).lower()} = ")
        + value_text(column, point[column])
        for column in dict.fromkeys(columns)
    )
