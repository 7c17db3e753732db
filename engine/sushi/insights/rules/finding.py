"""From itemsets to rules, each with its flaws."""

from fractions import Fraction

import numpy as np

from sushi import progress
from sushi.closures.index import index_rows, item_words
from sushi.compiled.arrays import Floats
from sushi.errors import SushiError
from sushi.insights.echoes import echoes
from sushi.insights.rules.beyond_volume import beyond_volume
from sushi.insights.rules.completion import mined_counts, with_sides
from sushi.insights.rules.goods import spend_per_holder
from sushi.insights.rules.measures import Measures
from sushi.insights.rules.redundancy import redundant, restating
from sushi.insights.rules.rules import Flaw, Rules
from sushi.insights.rules.splits import Splits, split_itemsets
from sushi.mining.itemsets import Itemsets
from sushi.stats import ALPHA, patterns_tried

MAX_RULES = 10_000_000
CONFIDENCES = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01)
ENOUGH_RULES = 100


def find_rules(
    itemsets: Itemsets,
    min_confidence: float | str = 0.6,
    max_consequent: int | None = None,
    limit: int = MAX_RULES,
) -> Rules:
    """Every rule that reaches the confidence, flawed or not. `max_consequent` caps the "then" side."""
    confidence = parse_confidence(min_confidence)
    if max_consequent is not None and max_consequent < 1:
        raise SushiError(f"A rule needs at least one item on its “then” side, not {max_consequent}.")
    itemsets = with_sides(itemsets)
    index = index_rows(itemsets.items, item_words(len(itemsets.catalog)))
    splits, highest, unjudged = split_itemsets(itemsets, index, confidence, max_consequent, limit)
    if highest > 1:
        raise SushiError("This list has an itemset that is commoner than a part of it, which cannot be.")
    progress.report("Looking for redundant rules")
    flaws = restating(itemsets, splits) * np.uint8(Flaw.RESTATING)
    flaws |= redundant(itemsets, index, splits) * np.uint8(Flaw.REDUNDANT)
    return tested(itemsets, splits, flaws, _tried(itemsets), float(confidence), highest, unjudged)


def workable_rules(itemsets: Itemsets, max_consequent: int | None = 1, limit: int = MAX_RULES) -> Rules:
    """At the highest of a few round confidences that leaves enough rules without flaws.

    No one figure suits all data: half is common among a survey's answers, and rare among products.
    """
    itemsets = with_sides(itemsets)
    for confidence in CONFIDENCES:
        rules = find_rules(itemsets, confidence, max_consequent, limit)
        if np.count_nonzero(rules.flaws == 0) >= ENOUGH_RULES:
            break
    return rules


def tested(
    itemsets: Itemsets,
    splits: Splits,
    flaws: np.ndarray,
    tried: Floats,
    confidence: float,
    highest: float,
    unjudged: int = 0,
) -> Rules:
    """The rules, with those marked that could be chance, volume or one fact said twice.

    `tried` is, for each length, how many rules a p-value is corrected for.
    """
    progress.report("Testing the rules against chance")
    data = itemsets.parts if itemsets.data is None else itemsets.data
    p_values = Measures.of(itemsets, splits).p_values()
    limits = (ALPHA / tried)[itemsets.items.lengths()][splits.whole]
    flaws = flaws | (p_values > limits) * np.uint8(Flaw.INSIGNIFICANT)
    expected, spend = np.full(len(flaws), np.nan), None
    if data is not None:
        expected, beyond = beyond_volume(data, itemsets, splits)
        flaws |= ((beyond > limits) & (p_values <= limits)) * np.uint8(Flaw.VOLUME)
        mined = mined_counts(itemsets) > 0
        flaws |= itemsets.items.any(echoes(data, mined))[splits.whole] * np.uint8(Flaw.RESTATING)
        spend = spend_per_holder(data)
    return Rules(
        itemsets, splits, flaws, p_values, expected, tried, spend, confidence, len(flaws), highest, unjudged
    )


def _tried(itemsets: Itemsets) -> Floats:
    """Every way to split every pattern of the frequent items, whatever its own count and confidence."""
    frequent = mined_counts(itemsets) >= max(itemsets.min_count, 1)
    frequent[itemsets.items.values] = True
    items, lengths = int(frequent.sum()), range(2, int(itemsets.items.lengths().max(initial=0)) + 1)
    ways = (patterns_tried(items, length) * (2 ** (length - 1) - 1) for length in lengths)
    return np.array([1, 1, *(min(way, 10**300) for way in ways)], np.float64)


def parse_confidence(given: float | str) -> Fraction:
    """The fraction that "60%", "0,6" or a float such as 5 / 6 stands for."""
    text = str(given).strip().replace(",", ".")
    try:
        share = Fraction(float(text.removesuffix("%"))) / (100 if text.endswith("%") else 1)
    except (ValueError, OverflowError):
        raise SushiError(f"“{given}” is not a confidence. Write it as 60% or 0.6.") from None
    if not 0 <= share <= 1:
        hint = f" Did you mean {text}%?" if 1 < share <= 100 and not text.endswith("%") else ""
        raise SushiError(f"A confidence lies between 0% and 100%, so it cannot be {given}.{hint}")
    return share.limit_denominator(10**9)
