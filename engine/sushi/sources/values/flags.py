"""Cells that say yes or no."""

import polars as pl

YES: tuple[str, ...] = ("1", "yes", "y", "true", "t", "x", "✓", "✔", "ja", "oui", "sí", "si", "wahr", "vrai")
YES += ("sì", "sim", "tak", "evet", "ano", "да", "是", "はい", "verdadero", "verdadeiro", "vero", "waar")
NO: tuple[str, ...] = ("0", "no", "n", "false", "f", "nein", "non", "falsch", "faux")
NO += ("não", "nao", "nee", "nej", "nie", "hayır", "ne", "нет", "否", "いいえ", "falso", "onwaar")
AGREEING = (*YES, "subscribed", "opted in", "opt-in", "opt in", "granted", "given", "consented")
AGREEING += ("opted_in", "opt_in", "accepted", "agreed", "allowed")
DECLINING = (*NO, "unsubscribed", "not subscribed", "not_subscribed", "opted out", "opt-out", "opt out")
DECLINING += ("opted_out", "opt_out", "declined", "denied", "withdrawn", "revoked", "pending", "cleaned")


def parse_flags(text: pl.Series) -> pl.Series:
    """Null where a value is neither."""
    meanings = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
    words = text.str.to_lowercase().str.replace(r"[.,]0*$", "")
    return words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def spelt_out(cells: pl.Series) -> pl.Series:
    """Booleans as "yes" and "no", and any other column as it is."""
    is_flag = cells.dtype == pl.Boolean
    return cells.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String) if is_flag else cells
