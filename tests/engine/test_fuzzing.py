"""Whatever is typed or uploaded, a parser gives a result or a SushiError, and nothing else."""

import base64
import json
import tomllib
import zlib
from contextlib import suppress
from functools import partial

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sushi
from sushi.errors import SushiError
from sushi.evaluation.ranges import expand
from sushi.evaluation.synthetic import Synthetic
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.naming import find_named
from sushi.insights.rules.finding import parse_confidence
from sushi.mining.threshold import as_arguments, given_count
from sushi.sales.build import build_dataset
from sushi.sources.description_file import from_keys, from_toml
from sushi.sources.values.dates import parse_dates
from sushi.sources.values.numbers import parse_numbers

ORDERS = """order,product,kind,units,price,day
1,green,Tea,2,3.50,2026-03-14
1,bun,Bakery,1,"1,200.5",2026-03-14
2,green,Tea,1,3.10,2026-04-15
2,bun,Bakery,2,1.20,2026-04-15
3,cola,Soda,1,1.80,2026-05-16
"""
DESCRIPTION = """file = "orders.csv"
id = "order"
date = "day"
since = 2026-01-01
files."orders.csv" = { header_row = 1, separator = ",", encoding = "utf-8" }
hierarchies.goods.levels = ["product", "kind"]
features.buys = { column = "product", hierarchy = "goods", groups = { Drinks = ["Tea", "Soda"] } }
features.price = { column = "price", bins = 2 }
features.units = { column = "units", bins = [1, 2] }
features.day = { column = "day", dates = "month" }
measures.revenue.columns = ["units", "price"]
filters = [{ column = "units", above = 0 }]
"""
FILES = {
    "orders.csv": ORDERS,
    "baskets.dat": "tea jam\ntea jam bun\nrice\n",
    "mlxtend.csv": "support,itemsets\n0.6,frozenset({'a'})\n0.8,frozenset({'b'})\n"
    "0.4,\"frozenset({'a', 'b'})\"\n",
    "arules.csv": 'items,support,count\n{a},0.5,5\n"{b=[1,2)}",0.4,4\n"{a,b=[1,2)}",0.3,3\n',
    "arules.txt": '"items" "support" "count"\n"1" "{a}" 0.5 5\n"2" "{b}" 0.4 4\n"3" "{a,b}" 0.3 3\n',
    "spmf.txt": "@ITEM=1=tea\n1 #SUP: 5\n2 #SUP: 4\n1 2 #SUP: 3\n",
}
PIECES = [
    *"\n\r\t\0 ,;.:%-+=\"'\\#{}[]()/eé²٣0129",
    *["", "..", "1e999", "1e-999", "9" * 30, "9" * 5000, "nan", "inf", "null", "true", "Total", "[]", "{}"],
]
pieces = st.sampled_from(PIECES)


@st.composite
def damaged(draw, *texts):
    """One of the texts, with a few stretches replaced, and sometimes cut off."""
    text, chance = draw(st.sampled_from(texts)), draw(st.randoms(use_true_random=True))
    for piece in draw(st.lists(pieces, min_size=1, max_size=3)):
        start = chance.randint(0, len(text))
        text = text[:start] + piece + text[start + chance.choice([0, 1, 1, 3, 10, len(text)]) :]
    return text


def values_swapped(document):
    """A JSON document with one value replaced by another of any type."""
    if not (isinstance(document, dict | list) and document):
        return st.sampled_from([None, True, -1, 0, 1, 7, 1.5, 2**70, "", "x", [], [[]], [9], ["x"], {}])
    keys = list(document) if isinstance(document, dict) else range(len(document))

    def put(key, value):
        copy = document.copy()
        copy[key] = value
        return copy

    return st.sampled_from(keys).flatmap(
        lambda key: (values_swapped(document[key]) | values_swapped(None)).map(partial(put, key))
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def tables(folder):
    (folder / "clean.csv").write_text(ORDERS)
    return {"orders.csv": folder / "clean.csv"}


@pytest.fixture(scope="module")
def shop(tables):
    return build_dataset(from_toml(DESCRIPTION), tables)


def use(path, text):
    path.write_bytes(text.encode())
    with suppress(SushiError):
        itemsets = sushi.mine(sushi.load(path), max_length=2)
        assert (itemsets.counts <= itemsets.transactions).all()
        sushi.write_itemsets(itemsets, path.with_name("out.json"))


@pytest.mark.parametrize("name", FILES)
@given(st.data())
def test_files(folder, name, data):
    use(folder / name, data.draw(damaged(FILES[name])))


@given(st.data())
def test_our_own_itemset_files(folder, shop, data):
    path = folder / data.draw(st.sampled_from(["own.json", "own.csv"]))
    sushi.write_itemsets(sushi.mine(shop, min_count=2, features=["buys"]), path)
    text = path.read_text("utf-8")
    swapped = values_swapped(json.loads(text)).map(json.dumps) if path.suffix == ".json" else damaged(text)
    use(path, data.draw(swapped))


@given(damaged(DESCRIPTION))
def test_descriptions_as_text(tables, text):
    with suppress(SushiError):
        assert len(build_dataset(from_toml(text), tables)) <= 5


@given(values_swapped(tomllib.loads(DESCRIPTION)))
def test_descriptions_as_keys(tables, keys):
    with suppress(SushiError):
        assert len(build_dataset(from_keys(keys), tables)) <= 5


@given(
    st.lists(damaged("1,234.50", "(12 €)", "15%", "2026-03-14 17:41:00", "3/4/26 5:00 pm", "Mar 14, 2026"))
)
def test_numbers_and_dates(cells):
    text = pl.Series(cells, dtype=pl.String)
    assert all(parse_numbers(text, mark).drop_nulls().is_finite().all() for mark in ".,")
    assert len(parse_dates(text, serials=True).to_list()) == len(cells)


TYPED = {
    "threshold": (lambda _, text: given_count(**as_arguments(text), transactions=9), "5%", "0.05", "40"),
    "confidence": (lambda _, text: parse_confidence(text), "60%", "0.6"),
    "range": (lambda _, text: expand(text, "k"), "10, 20", "0:0.6:0.1", "5% to 20% by 5%"),
    "period": (lambda shop, text: shop.by(period=text), "2026", "2026-Q3..2026-12-31"),
    "item": (lambda shop, text: find_named(shop.catalog, text), "Tea", "buys: green"),
    "synthetic": (lambda _, text: Synthetic.parse(text), "synthetic:depth=4,itemsets=50"),
}


@pytest.mark.parametrize("kind", TYPED)
@given(st.data())
def test_what_is_typed(shop, kind, data):
    parse, *examples = TYPED[kind]
    with suppress(SushiError):
        assert parse(shop, data.draw(damaged(*examples))) is not None


@given(st.data())
def test_audiences(shop, data):
    audience = sushi.define_audience(shop, has="Tea", none_of="cola")
    keys = values_swapped(json.loads(audience.model_dump_json()))
    packed = keys.map(
        lambda keys: base64.urlsafe_b64encode(zlib.compress(json.dumps(keys).encode())).decode()
    )
    with suppress(SushiError):
        assert describe(shop.catalog, Audience.from_token(data.draw(packed | damaged(audience.token()))))
