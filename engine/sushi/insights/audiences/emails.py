"""E-mail addresses as advertising platforms take them: normalised each its own way, then SHA-256 in hex."""

import hashlib
from collections.abc import Callable
from typing import Literal, NamedTuple

import polars as pl

from sushi.sales.dataset import Dataset

PlatformName = Literal["google", "meta"]

_ADDRESS = r"^[^@\s,;<>]+@[^@\s,;<>]+\.[^@\s,;<>]+$"


def _trimmed(address: pl.Expr) -> pl.Expr:
    return address.str.strip_chars().str.to_lowercase()


def mailbox(address: pl.Expr) -> pl.Expr:
    """Google's rule: no spaces anywhere and, for Gmail alone, no dots or "+suffix" before the @."""
    address = _trimmed(address).str.replace_all(r"\s", "")
    parts = address.str.extract_groups(r"^([^@+]+)[^@]*(@(?:gmail|googlemail)\.com)$")
    gmail = parts.struct["1"].str.replace_all(".", "", literal=True) + parts.struct["2"]
    return pl.coalesce(gmail, address)


class Platform(NamedTuple):
    title: str
    header: str
    normalise: Callable[[pl.Expr], pl.Expr]


PLATFORMS: dict[PlatformName, Platform] = {
    "google": Platform("Google Ads", "Email", mailbox),
    "meta": Platform("Meta", "email", _trimmed),
}


def normalised(platform: PlatformName, cell: pl.Expr) -> pl.Expr:
    """Null where the cell is not one address: its hash would match nobody."""
    address = PLATFORMS[platform].normalise(cell)
    return pl.when(address.str.contains(_ADDRESS)).then(address)


def hashed(addresses: pl.Series) -> pl.Series:
    digests = [hashlib.sha256(address.encode()).hexdigest() for address in addresses.to_list()]
    return pl.Series(addresses.name, digests, pl.String)


def email_columns(data: Dataset) -> dict[str, pl.Series]:
    """The details, and the ids, in which most filled cells are addresses."""
    texts = [*(data.detail(name) for name, kind in data.detail_types.items() if kind == pl.String), data.ids]
    samples = [column.drop_nulls().head(1000).str.strip_chars() for column in texts]
    return {
        column.name: column
        for column, sample in zip(texts, samples, strict=True)
        if 2 * sample.str.contains(_ADDRESS).sum() > len(sample)
    }
