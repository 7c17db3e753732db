"""Columns' names are read as words, and programs still know an item by the column's own name."""

import polars as pl
import pytest

import sushi
from sushi.insights.audiences.describing import describe
from sushi.schema.description import Description
from sushi.wording import titled

WORDS = {
    "MonthlyCharges": "Monthly charges",
    "StreamingTV": "Streaming TV",
    "STORE_ID": "Store",
    "Product ID": "Product",
    "MntWines": "Amount for wines",
    "num_of_orders": "Number of orders",
    "AcceptedCmp1": "Accepted campaign 1",
    "Anzahl Kinder": "Anzahl Kinder",
    "paid": "Paid",
    "id": "Id",
    "_": "_",
}


@pytest.mark.parametrize("column", WORDS)
def test_a_column_is_read_as_words(column):
    assert titled(column) == WORDS[column]


def test_labels_are_words_and_keys_stay():
    columns = ["PaymentMethod", "store", "store_id"]
    table = pl.DataFrame({name: ["a", "b"] for name in columns} | {"SeniorCitizen": ["yes", "no"]})
    features = {name: {"column": name} for name in columns} | {"has": {"flags": ["SeniorCitizen"]}}
    data = sushi.load(Description(file="t", features=features), tables={"t": table})
    labels = {"Payment method: a", "Store: a", "Store id: a", "Senior citizen: yes"}
    assert labels < set(data.catalog.frame["label"])
    keys = ["PaymentMethod: a", "Has: SeniorCitizen"]
    assert set(keys) in map(set, sushi.mine(data, min_count=1).to_frame()["itemsets"].to_list())
    by_key, by_label = (
        sushi.define_audience(data, none_of=[name]) for name in (keys[1], "Senior citizen: yes")
    )
    assert by_key == by_label and describe(data.catalog, by_key) == "Senior citizen: no"
