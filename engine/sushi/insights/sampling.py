"""Choices among transactions that come out the same every time."""

from hashlib import sha256

import numpy as np
import polars as pl

from sushi.compiled.arrays import Floats

_BATCH = 10_000


def draw(ids: pl.Series, purpose: str, seed: int) -> Floats:
    """A number in [0, 1) per id: the first 53 bits of SHA-256 of "purpose:seed:id".

    So an id draws the same whatever the order of rows, whoever else is there, and on any machine.
    """
    texts = (f"{purpose}:{seed}:" + ids.cast(pl.String).fill_null("None")).cast(pl.Binary)
    drawn = np.empty(len(ids))
    for start in range(0, len(ids), _BATCH):
        digests = b"".join([sha256(text).digest() for text in texts.slice(start, _BATCH).to_list()])
        drawn[start : start + _BATCH] = np.frombuffer(digests, ">u8")[::4] >> 11
    return drawn / 2.0**53


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, at equal steps."""
    return np.ascontiguousarray(rows[:: -(-max(len(rows), 1) // most)])
