"""Numbers as people type them into a box or after an option: "2,000", "0,5"."""

import re

from sushi.errors import SushiError

THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3})+"


def plain(text: str) -> str:
    """One number without its comma, which groups thousands where it can and is a decimal mark otherwise."""
    text = text.strip()
    if re.fullmatch(rf"{THOUSANDS}(\.\d*)?|[1-9]\d{{0,2}}([ '’\u00a0\u202f]\d{{3}})+", text):
        return re.sub(r"[^\d.]", "", text)
    return text.replace(",", ".") if re.fullmatch(r"\d*,\d+\s*%?", text) else text


def number(text: str | float, what: str) -> float:
    try:
        return float(plain(str(text)))
    except ValueError:
        raise SushiError(f"{what} must be a number, not “{text}”.") from None


def share(text: str, what: str) -> float:
    """As `number`, with "15%" for 0.15."""
    figure = text.strip()
    return number(figure.removesuffix("%"), what) / (100 if figure.endswith("%") else 1)
