"""Rules in plain words, the same on screen and in the terminal."""

import math
from decimal import ROUND_FLOOR, Decimal, localcontext

from sushi.insights.rules.completion import READ_AS_CLOSED
from sushi.insights.rules.rules import Flaw, Rules
from sushi.sales.catalog import Catalog
from sushi.wording import counted, percent, plural, times

FLAW_WORDS = {
    Flaw.RESTATING: "only restates the hierarchy or another column",
    Flaw.REDUNDANT: "a simpler rule says as much",
    Flaw.INSIGNIFICANT: "may be chance",
    Flaw.VOLUME: "big baskets explain it",
}
HIDDEN_WORDS = {
    Flaw.RESTATING: "restating a hierarchy or column",
    Flaw.REDUNDANT: "redundant",
    Flaw.INSIGNIFICANT: "possibly chance",
    Flaw.VOLUME: "explained by big baskets",
}


def side_words(catalog: Catalog, items: list[int]) -> str:
    """As in "tea + jam". Names often hold an "and" or a comma of their own. Goods need no heading."""
    return " + ".join(catalog.label(item).removeprefix("Buys: ") for item in items)


def sentences(rules: Rules) -> list[str]:
    """As in "Of 1,240 baskets with tea, 38% also have jam: 2.1 times as likely as on average."."""
    catalog, unit, measures = rules.itemsets.catalog, rules.itemsets.unit, rules.measures
    written = []
    for rule, (count, confidence, lift) in enumerate(
        zip(measures.first.tolist(), measures.confidence, measures.lift, strict=True)
    ):
        antecedent, consequent = (side_words(catalog, side) for side in rules.sides(rule))
        opening = f"Of {counted(count, unit)} with {antecedent}, {percent(confidence)} also have {consequent}"
        written.append(opening + ("." if math.isnan(lift) else f": {likelihood(lift)} as on average."))
    return written


def likelihood(lift: float) -> str:
    """As in "2.1 times as likely". Near 1, the second decimal is all there is to see."""
    return f"{lift:.2f} times as likely" if lift < 1.15 else f"{times(lift)} as likely"


def caveats(rules: Rules) -> list[str]:
    """Per rule, its flaws in words. A rule that is no likelier than average is not short of data."""
    return [
        "; ".join(
            "no likelier than average" if flaw is Flaw.INSIGNIFICANT and lift <= 1 else FLAW_WORDS[flaw]
            for flaw in Flaw(flaws)
        )
        for flaws, lift in zip(rules.flaws.tolist(), rules.measures.lift, strict=True)
    ]


def hidden_words(rules: Rules) -> str:
    """As in "1,204 hidden: 1,100 redundant, 104 possibly chance"; empty if none is."""
    parts = ", ".join(f"{count:,} {HIDDEN_WORDS[flaw]}" for flaw, count in rules.hidden)
    return parts and f"{sum(count for _, count in rules.hidden):,} hidden: {parts}"


def why_none(rules: Rules) -> str:
    """What to say in place of an empty list."""
    if rules.hidden:
        return f"No rule is left to show, with {hidden_words(rules)}."
    if rules.found:
        return f"None of the {counted(rules.found, 'rule')} passes the filter."
    if rules.highest_confidence:
        asked = f"{rules.min_confidence * 100:.6g}%"
        return f"No rule reaches {asked} confidence. The highest is {highest_reached(rules)}."
    if rules.unjudged:
        return "No rule can be made from this list."
    return "There are no rules, as no frequent pattern has two items. Lower the minimum support."


def limitations(rules: Rules) -> list[str]:
    """What the source of the itemsets keeps these rules from saying."""
    itemsets = rules.itemsets
    notes = [note for note in itemsets.notes if note == READ_AS_CLOSED]
    if rules.unjudged:
        notes.append(
            f"The list lacks the counts of parts of {counted(rules.unjudged, 'pattern')}, so some rules are "
            "missing. A list of all frequent itemsets, or of the closed ones, gives every rule."
        )
    if not itemsets.total_known:
        notes.append(
            f"Lift and the test against chance need the number of {plural(itemsets.unit)}, "
            "which the file does not give."
        )
    return notes


def highest_reached(rules: Rules) -> str:
    """Rounded down, so that it works as a threshold."""
    with localcontext(prec=3, rounding=ROUND_FLOOR):
        return f"{(+Decimal(f'{rules.highest_confidence * 100:.12g}')).normalize():f}%"
