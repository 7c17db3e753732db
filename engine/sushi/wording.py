"""How numbers, days and lists are written, the same on screen, in the terminal and in reports."""

import datetime as dt
import html
import re
from collections.abc import Iterable, Sequence
from typing import Any

PLOTLY_ESCAPES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("%{", "&#37;{"))
"""In this order. The treemap is sent them, since it can escape its labels only once it has wrapped them."""
NOTEBOOK_ROWS = 15

_SHORT = {
    **dict.fromkeys(("mnt", "amt"), "amount"),
    **dict.fromkeys(("num", "nbr", "nb"), "number"),
    "avg": "average",
    "cmp": "campaign",
    "cnt": "count",
    "cust": "customer",
    "dept": "department",
    "desc": "description",
    "pct": "percent",
    "pdays": "days since previous contact",
    "poutcome": "previous outcome",
    "prev": "previous",
    "prods": "products",
    "qty": "quantity",
}
_LEADS = {"mnt": "amount for", "num": "number of", "nbr": "number of", "nb": "number of"}


def spoken(column: str) -> str:
    """A column's name as words in a sentence: "MonthlyCharges" is "monthly charges", and "store_id" "store".

    What a person wrote with spaces keeps its spelling.
    """
    column = column.lower() if column.isupper() and "_" in column else column
    column = re.sub(r"(?<=\w\w)(?:[ _](?i:id)|(?<=[a-z])I[dD])$", "", column)
    if " " in column:
        return column.replace("_", " ")
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z]|\d+$)", "_", column).replace("_", " ").split()
    if len(words) > 1:
        # Among small letters, capitals are an acronym, as in "StreamingTV".
        words = [word if word.isupper() else word.lower() for word in words]
        words[0] = _LEADS.get(words[0], words[0]) if words[1] != "of" else words[0]
    return " ".join(_SHORT.get(word.lower(), word) for word in words) or column


def titled(column: str) -> str:
    """`spoken`, to stand alone or first."""
    words = spoken(column)
    return words[:1].upper() + words[1:]


def plural(noun: str) -> str:
    """The regular English plural of a unit such as "customer", "box" or "delivery"."""
    if noun.endswith(("s", "x", "z", "ch", "sh")):
        return f"{noun}es"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}s"


def counted(count: int, noun: str) -> str:
    """As in "1,240 customers"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def percent(share: float) -> str:
    """As in "38%", "6.2%" or "0.024%". Only all of them is "100%"."""
    value = share * 100
    if 99.5 <= value < 100:
        return f"{min(value, 99.9):.1f}%"
    if value >= 9.95 or value == 0:
        return f"{value:,.0f}%"
    return f"{float(f'{value:.2g}'):f}".rstrip("0").rstrip(".") + "%"


def support(count: int, transactions: int, unit: str) -> str:
    """As in "1,240 customers (6.2%)"."""
    return f"{counted(count, unit)} ({percent(count / transactions if transactions else 0)})"


def money(amount: float, currency: str | None = None, *, cents: bool = False) -> str:
    """As in "£1,240", "−3.50" or "SEK 940.50". Small amounts always have their cents."""
    figure = f"{abs(amount):,.{2 if cents or abs(amount) < 999.995 else 0}f}"
    sign = "−" if amount < 0 and figure.strip("0.") else ""
    return f"{sign}{currency or ''}{' ' * (currency or '')[-1:].isalpha()}{figure}"


def times(ratio: float) -> str:
    """As in "0.03 times", "2.1 times" or "38 times"."""
    return f"{ratio:,.{0 if ratio >= 9.95 else 1 if ratio >= 0.95 else 2}f} times"


def factor(ratio: float) -> str:
    """As in "1.88×": `times` for a column of figures."""
    return f"{ratio:,.2f}×"


def duration(seconds: float) -> str:
    """As in "3.2 s", "45 ms" or "0.81 ms"."""
    if seconds >= 0.9995:
        return f"{seconds:,.1f} s"
    return f"{seconds * 1000:.0f} ms" if seconds >= 0.01 else f"{seconds * 1000:.2g} ms"


def quoted(names: Iterable[object], joint: str = "and") -> str:
    """As in "“tea”, “jam” and “rice”"."""
    return listed((f"“{name}”" for name in names), joint)


def first_few(names: Sequence[object], most: int = 3) -> str:
    """As in "“tea”, “jam”, “rice”, …"."""
    return ", ".join(f"“{name}”" for name in names[:most]) + ", …" * (len(names) > most)


def capitalized(words: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return words[:1].upper() + words[1:]


def day(when: dt.date, short: bool = False) -> str:
    """As in "5 March 2026" or "5 Mar 2026"."""
    return f"{when.day} {when:%b %Y}" if short else f"{when.day} {when:%B %Y}"


def moment(when: dt.datetime) -> str:
    """As in "5 Mar 2026, 14:30 UTC"."""
    return f"{day(when, short=True)}, {when:%H:%M} UTC"


def listed(words: Iterable[str], joint: str = "and") -> str:
    """As in "tea, jam and rice"."""
    *first, last = list(words) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def notebook_table(caption: str, frame: Any, rows: int | None = None) -> str:
    """A result's `_repr_html_`: a sentence above the first rows of a Polars frame, or of so many `rows`.

    The frame's own display would put names in quotes and cut them short.
    """
    shown, rows = frame if len(frame) <= 25 else frame.head(NOTEBOOK_ROWS), rows or len(frame)
    columns = [column for column in shown if column.null_count() < len(column)]
    lines = zip(*([column.name, *_written(column)] for column in columns), strict=True)
    table = html_table(lines, [column.dtype.is_numeric() for column in columns]) if columns else ""
    more = f"<p>The first {len(shown)} of {rows:,} rows.</p>" * (rows > len(shown))
    # Without these classes, a notebook takes the text between two dollar signs for a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(caption)}</p>{table}{more}</div>'


def _written(column: Any) -> list[str]:
    """Large amounts in whole units, small ones and shares with enough digits to tell them apart."""
    largest = column.filter(column.is_finite()).abs().max() or 0 if column.dtype.is_float() else 0
    form = ",.0f" if largest >= 1000 else ",.2f" if largest > 1 else ".3f" if largest >= 0.01 else ".2g"

    def write(cell: Any) -> str:
        if isinstance(cell, list):
            return " + ".join(map(str, cell))
        if type(cell) in (int, float):
            return format(cell, form if isinstance(cell, float) else ",")
        return "" if cell is None else str(cell)

    return [write(cell) for cell in column.to_list()]


def html_table(lines: Iterable[Iterable[str]], are_figures: Sequence[bool] = ()) -> str:
    """The first line has the headings. Unless told otherwise, all columns but the first hold figures."""

    def row(tag: str, texts: Iterable[str]) -> str:
        cells = []
        for place, text in enumerate(texts):
            is_figure = are_figures[place] if are_figures else place > 0
            style = "text-align: right" if is_figure else "text-align: left"
            style += "; white-space: nowrap" * (is_figure and tag == "td")
            cells.append(f'<{tag} style="{style}">{html.escape(text)}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>"

    headings, *body = lines
    rows = "".join(row("td", line) for line in body)
    return f"<table><thead>{row('th', headings)}</thead><tbody>{rows}</tbody></table>"


def plotly_literal(text: str) -> str:
    """Plotly reads markup in labels and hover text, so names from the data go through here.

    Pass them as text or customdata, never as part of a template.
    """
    for sign, entity in PLOTLY_ESCAPES:
        text = text.replace(sign, entity)
    return text
