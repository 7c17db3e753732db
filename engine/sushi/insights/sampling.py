"""Choices among transactions that come out the same every time."""

import hashlib

import numpy as np
import polars as pl

from sushi.compiled.arrays import Floats


def draw(ids: pl.Series, purpose: str, seed: int) -> Floats:
    """A number in [0, 1) per id: the first 53 bits of SHA-256 of "purpose:seed:id".

    So an id draws the same whatever the order of rows, whoever else is there, and on any machine.
    """
    digests = b"".join(
        hashlib.sha256(f"{purpose}:{seed}:{id_}".encode()).digest()[:8] for id_ in ids.to_list()
    )
    return (np.frombuffer(digests, ">u8") >> 11) / 2.0**53


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the rows, at equal steps."""
    return np.ascontiguousarray(rows[:: -(-max(len(rows), 1) // most)])
