"""A short name for each persona, made from its most telling traits."""

import re
from collections.abc import Sequence

from sushi import wording
from sushi.compiled.arrays import Counts
from sushi.sales.catalog import Catalog

MOST_TRAITS = 3
MOST_LETTERS = 50
YES, NO = {"yes", "y", "true"}, {"no", "n", "false", "none", "0"}
VAGUE = {"others", "unknown", "medium", "middle", "success", "failure", "primary", "secondary", "tertiary"}


def name_personas(catalog: Catalog, counts: Counts, patterns: Sequence[Sequence[int]]) -> list[str]:
    """Rarest traits first, as many as fit; more where the name would suit another persona too. A name that
    leaves traits out says how many, or it would pass for a much larger group."""
    names = []
    for pattern in patterns:
        ranked = sorted(pattern, key=lambda item: (counts[item], item))
        length = (
            MOST_TRAITS if len(name_of(catalog, ranked[:MOST_TRAITS])) <= MOST_LETTERS else MOST_TRAITS - 1
        )
        while length < len(ranked) and sum(set(ranked[:length]) <= set(other) for other in patterns) > 1:
            length += 1
        more = f", and {len(ranked) - length} more" if length < len(ranked) else ""
        names.append(name_of(catalog, ranked[:length]) + more)
    ranges = [_range(catalog, pattern) for pattern in patterns]
    return [
        short if short and len(name) > MOST_LETTERS * 0.7 and ranges.count(short) == 1 else name
        for name, short in zip(names, ranges, strict=True)
    ]


def _range(catalog: Catalog, items: Sequence[int]) -> str | None:
    """Products of one line share words: "red Bakelike clock" and "green Bakelike clock" are one range."""
    first, *others = (catalog.values[item].split() for item in items)
    shared = " ".join(word for word in first if all(word in other for other in others)).strip(",-–:")
    is_range = others and len(shared) >= 5 and len(set(catalog.feature[list(items)])) == 1
    return f"{wording.capitalized(shared)} range, {len(items)} products" if is_range else None


def name_of(catalog: Catalog, items: Sequence[int]) -> str:
    by_feature: dict[int, list[str]] = {}
    for item in items:
        by_feature.setdefault(catalog.feature[item], []).append(catalog.values[item])
    phrases = [_phrase(catalog, feature, values) for feature, values in by_feature.items()]
    name = ", ".join(sorted(phrases, key=lambda phrase: phrase.startswith(("with ", "no "))))
    return wording.capitalized(name)


def _phrase(catalog: Catalog, position: int, values: list[str]) -> str:
    """A value alone where it speaks for itself ("student"), otherwise with its feature ("age 18-24")."""
    feature, text = catalog.features[position], " + ".join(values)
    heading, plain = wording.spoken(feature.name), text.lower()
    if len(catalog.features) == 1:
        return text
    if feature.is_ticks:
        return f"with {' + '.join(map(wording.spoken, values))}"
    if plain in YES | NO:
        return f"{'with' if plain in YES else 'no'} {heading}"
    is_word = len(text) > 5 and not re.search(r"\d", text) and plain not in VAGUE
    is_shared = catalog.frame.filter(value=text)["feature"].n_unique() > 1 or any(
        other is not feature and other.branches == feature.branches for other in catalog.features
    )
    return text if heading.lower() in plain or (is_word and not is_shared) else f"{heading} {text}"
