"""The columns and values that would make no good patterns, each with its reason."""

import numpy as np

from sushi.inference import names
from sushi.inference.columns import Column
from sushi.inference.dependencies import Dependencies
from sushi.inference.hierarchies import is_answer
from sushi.inference.privacy import singles_out
from sushi.sources.values.flags import parse_flags
from sushi.sources.values.spellings import respelled
from sushi.wording import percent

ENOUGH_ROWS = 30
"""In fewer, any column may look near-unique or lopsided."""

# Whole names only, since a "baby carriage" and a "shipping box" are goods, and so is a "course fee".
_CARRIAGE = (
    r"postage|carriage|shipping|freight|delivery|handling|packing|versand|porto|livraison"
    r"|frais de port|envío|frete"
    r"|spedizione|verzending|frakt|dostawa|kargo|доставка|运费|送料"
)
_CHARGE = (
    rf"(?i)^(?:(?:(?:standard|express|free|next day) )?(?:{_CARRIAGE})(?: (?:and|&) (?:{_CARRIAGE}))?"
    r"(?: ?(?:fee|charge|cost|kosten)s?)?|\w+ postage"
    r"|(?:bank|card|payment|service|amazon|ebay|etsy|paypal) (?:fee|charge)s?"
    r"|discount|manual(?: adjustment)?|(?:\w+ )?(?:bad debt|commission))$"
)


def why_useless(column: Column, found: Dependencies) -> str | None:
    if column.kind == "empty":
        return "empty"
    if column.distinct == 1 and column.filled > 0.95 * len(column.codes) and column.filled > 1:
        return "the same in every row"
    if names.COORDINATE(column.name) and column.kind == "number":
        return "coordinates"
    if column.is_code and (
        column.distinct > ENOUGH_ROWS or (names.ID(column.name) and column.kind == "number")
    ):
        return "ids or codes"
    is_reference = column.kind == "category" and column.looks_coded and names.ID(column.name)
    if is_reference and column.distinct > max(0.7 * len(found.cells(column)), 3):
        return "ids or codes"
    if (column.kind == "category" and _is_near_unique(column, found)) or singles_out(column, found):
        return "different in nearly every row"
    return None


def _is_near_unique(column: Column, found: Dependencies) -> bool:
    cells = len(found.cells(column))
    return cells >= ENOUGH_ROWS and column.distinct > 0.7 * cells


def why_bland(column: Column, transaction: Column | None, limit: float) -> str | None:
    """A value that nearly everyone has joins every pattern, doubling their number and telling nothing."""
    holds = column.codes == column.counts.argmax()
    if transaction:
        holders = np.bincount(transaction.codes[holds] + 1, minlength=transaction.distinct + 1)[1:]
        holds = holders > 0
    if len(holds) < ENOUGH_ROWS or holds.mean() < limit:
        return None
    return f"“{column.commonest}” in {percent(holds.mean())} of cases"


def find_charges(item: Column, label: Column | None) -> dict[str, str]:
    """Postage and fees add to an order's total, but nobody can be offered them. Each code, with its name."""
    text = label or item
    rows = np.flatnonzero(np.append(text.values.str.contains(_CHARGE).to_numpy(), False)[text.codes])
    rows = rows[item.codes[rows] >= 0]
    codes, firsts, counts = np.unique(item.codes[rows], return_index=True, return_counts=True)
    mostly = 2 * counts > item.counts[codes]
    charges = dict(
        sorted(zip(item.values.gather(codes[mostly]), text.cells.gather(rows[firsts[mostly]]), strict=True))
    )
    return charges if len(charges) < item.distinct / 2 else {}


def find_echoes(columns: list[Column]) -> dict[Column, tuple[str, Column]]:
    """Answers such as "No phone service", each with the other column that it only repeats."""
    answers = [c for c in columns if c.kind == "category" and c.distinct == 3 and is_answer(c)]
    sources: dict[bytes, Column] = {}
    for column in (c for c in columns if answers and c.distinct <= 10 and c not in answers):
        sources |= {np.packbits(column.codes == code).tobytes(): column for code in range(column.distinct)}
    echoes = {}
    for column in answers:
        for code in parse_flags(column.values).is_null().arg_true():
            if source := sources.get(np.packbits(column.codes == code).tobytes()):
                echoes[column] = column.values[code], source
    return echoes


def two_spellings(column: Column) -> str | None:
    """Of a value that was typed by hand. In a code or a single letter, case may mean something."""
    if column.kind not in ("category", "flag") or column.looks_coded:
        return None
    if column.values.str.to_lowercase().str.strip_suffix(".").n_unique() == column.distinct:
        return None
    words = column.values.filter(column.values.str.contains(r"\p{L}{2}")).sort()
    usual = respelled(words)
    odd = (words != usual).arg_true()
    return f"“{usual[odd[0]]}” and “{words[odd[0]]}”" if len(odd) else None
