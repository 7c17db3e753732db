"""Columns that are stacked or sampled without spelling out each cell, against doing just that."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sushi.inference import sampling
from sushi.schema.description import FileSpec
from sushi.sources.coded import Coded
from sushi.sources.text import as_text


@given(st.lists(st.lists(st.sampled_from([None, *"abcdef"]), max_size=8), min_size=1, max_size=4))
def test_stacking_is_coding_the_cells_one_below_the_other(parts):
    columns = [pl.Series("cell", part, pl.String) for part in parts]
    stacked, plain = Coded.stacked([Coded.of(column) for column in columns]), Coded.of(pl.concat(columns))
    assert (stacked.values.name, stacked.values.to_list()) == ("cell", plain.values.to_list())
    assert stacked.codes.dtype == np.int32 and stacked.codes.tolist() == plain.codes.tolist()


@pytest.mark.parametrize("kept", [["order_id", "price", "day"], ["price", "day", "pieces"], ["pieces"]])
def test_a_typed_table_gives_the_sample_of_its_text(monkeypatch, kept):
    """Drawn by a key, by the whole row, and by the place."""
    monkeypatch.setattr(sampling, "MAX_ROWS", 500)
    rng, n = np.random.default_rng(0), 6000
    typed = pl.DataFrame(
        {
            "order_id": np.arange(n) // 3,
            "price": rng.choice([1.0, 2.5, 1e30, np.nan], n),
            "day": [
                dt.datetime(2026, 1, 1) + dt.timedelta(hours=12 * int(k)) for k in rng.integers(900, size=n)
            ],
            "pieces": rng.integers(4, size=n),
        }
    ).select(kept)
    ours, plain = (
        sampling.take_sample(table, "lines", FileSpec())
        for table in (typed, pl.DataFrame([*map(as_text, typed)]))
    )
    assert 100 < len(ours) <= 500 and ours.frame.equals(plain.frame)
    assert (ours.rows, ours.blanks, ours.rare) == (n, plain.blanks, plain.rare)
