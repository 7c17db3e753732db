import csv

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sushi
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience, Condition, Trait
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.members import audience_size, funnel, members
from sushi.insights.audiences.naming import define_audience, find_named
from sushi.insights.audiences.overlap import overlap
from sushi.sales.build import build_dataset
from sushi.sales.membership import membership_of, positions
from tests.engine.insights.described import described
from tests.made_up import datasets, from_baskets
from tests.naive import audiences as naive

seeds = st.integers(0, 10**6)
DRINKS = {"green": "Tea", "black": "Tea", "cola": "Soda", "bun": "Bakery"}
PLACES = """
[hierarchies.place]
levels = ["city", "state"]
[features.lives]
column = "city"
hierarchy = "place"
"""


def towns(*rows):
    return described(PLACES, pl.DataFrame(rows, ["city", "state"], orient="row"))


@given(datasets, seeds)
def test_members_match_the_definition_and_survive_a_link(data, seed):
    audience = naive.random_audience(data.catalog, seed)
    assert positions(members(data, audience)).tolist() == naive.members(data, audience)
    assert Audience.from_token(audience.token()) == Audience.from_json(audience.model_dump_json()) == audience
    steps = [Audience(conditions=audience.conditions[: n + 1]) for n in range(len(audience.conditions))]
    assert funnel(data, audience) == [len(naive.members(data, step)) for step in steps]


@given(datasets, st.lists(st.lists(seeds, min_size=1, max_size=3), min_size=1, max_size=6))
def test_a_cluster_is_everyone_who_supports_one_of_its_patterns(data, numbers):
    patterns = [[number % len(data.catalog) for number in pattern] for pattern in numbers]
    who = membership_of(data)
    inside, outside = (Audience.from_patterns(data.catalog, patterns, exclude=flag) for flag in (False, True))
    assert (members(data, inside) == who.any_itemset(patterns)).all()
    assert (members(data, outside) == who.everyone & ~who.any_itemset(patterns)).all()


@given(datasets, st.lists(seeds, min_size=1, max_size=5))
def test_overlap_matches_sets(data, numbers):
    audiences = [naive.random_audience(data.catalog, seed) for seed in numbers]
    sets, found = [set(naive.members(data, audience)) for audience in audiences], overlap(data, audiences)
    assert found.reach == len(set().union(*sets))
    assert found.pairs.tolist() == [[len(a & b) for b in sets] for a in sets]
    assert found.in_several == sum(sum(t in s for s in sets) > 1 for t in range(len(data)))
    assert found.to_frame().drop("audience").rows() == [
        (len(s), len(s.difference(*sets[:n], *sets[n + 1 :])), len(s.difference(*sets[:n])))
        for n, s in enumerate(sets)
    ]
    assert len(set(found.names)) == len(audiences)


def test_a_rule_gives_those_who_lack_part_of_its_other_side():
    data = from_baskets("green bun cola | black bun | black | cola", DRINKS)
    tea, bun, cola = (find_named(data.catalog, name) for name in ("Tea", "bun", "cola"))
    audience = Audience.from_rule(data.catalog, [tea], [bun, cola])
    assert positions(members(data, audience)).tolist() == [1, 2]
    assert describe(data.catalog, audience) == "Tea · not (bun and cola)"


def test_a_definition_applies_to_next_months_data():
    audience = define_audience(from_baskets("green | cola bun", DRINKS), has="Tea", none_of=["bun"])
    later = from_baskets("apple | black | green bun | green apple", DRINKS | {"apple": "Fruit"})
    assert positions(members(later, audience)).tolist() == [1, 3]


@pytest.mark.parametrize("role", ["has", "any_of", "none_of"])
def test_an_item_that_has_gone_is_refused_in_any_role(role):
    audience = define_audience(from_baskets("tea | jam"), **{role: ["jam", "tea"]})
    later = from_baskets("tea | rice")
    with pytest.raises(SushiError, match="“jam”, which is no longer in the data"):
        members(later, audience)
    assert "jam" in describe(later.catalog, audience)


def test_a_name_that_now_means_something_else_is_refused():
    audience = define_audience(towns(("Springfield", "Ohio"), ("Salem", "Oregon")), "Springfield")
    with pytest.raises(
        SushiError, match=r"could now mean “Springfield \(Ohio\)” or “Springfield \(Oregon\)”"
    ):
        members(towns(("Springfield", "Ohio"), ("Springfield", "Oregon")), audience)
    with pytest.raises(SushiError, match=r"was under Ohio .* now under Oregon"):
        members(towns(("Dayton", "Ohio"), ("Springfield", "Oregon")), audience)
    with pytest.raises(SushiError, match="no longer has city"):
        members(from_baskets("Springfield"), audience)


def test_bins_keep_their_meaning_on_refresh_or_are_refused():
    spend = '[features.spend]\ncolumn = "spend"\nbins = 2'
    first = described(spend, pl.DataFrame({"spend": range(100)}))
    upper = Audience.from_pattern(first.catalog, [len(first.catalog) - 1])
    edge = 100 - audience_size(first, upper)
    later = pl.DataFrame({"spend": range(300)})
    assert audience_size(build_dataset(first.description, {"table": later}), upper) == 300 - edge
    with pytest.raises(SushiError, match="no longer in the data"):
        members(described(spend, later), upper)


def test_neighbouring_bins_read_as_one_range():
    data = described(
        '[features.age]\ncolumn = "age"\nbins = [30, 40, 50]', pl.DataFrame({"age": [25, 35, 45, 55]})
    )
    words = {
        (0, 1): "under 40",
        (1, 2): "30 to under 50",
        (1, 2, 3): "30 and over",
        (0, 2, 3): "under 30 or 40 and over",
        (0, 1, 2, 3): "under 50 or 50 and over",
    }
    for items, expected in words.items():
        assert describe(data.catalog, Audience(conditions=[Condition.of(data.catalog, items)])) == expected
    ends = Audience(conditions=[Condition.of(data.catalog, [0, 3], exclude=True)])
    assert describe(data.catalog, ends) == "neither under 30 nor 50 and over"


def test_typed_names_are_found_or_explained():
    data = described(
        '[features.loan]\ncolumn = "loan"\n[features.own_home]\ncolumn = "home"',
        pl.DataFrame({"loan": ["yes", "no"], "home": ["yes", "rented"]}),
    )
    for typed in ("Own home: yes", "own_home: yes", " OWN HOME: YES "):
        assert data.catalog.label(find_named(data.catalog, typed)) == "Own home: yes"
    with pytest.raises(SushiError, match="could mean “Loan: yes” or “Own home: yes”"):
        find_named(data.catalog, "yes")
    with pytest.raises(SushiError, match="Did you mean “Own home: rented”"):
        find_named(data.catalog, "rent")


def test_damaged_definitions_get_a_message():
    token = Audience(conditions=(Condition(any_of=((Trait("a", "b", "c"),),)),)).token()
    for damaged in (token[:-9], token[3:], "é", ""):
        with pytest.raises(SushiError, match="damaged"):
            Audience.from_token(damaged)
    for text in (
        "[",
        '{"version": 3}',
        '{"conditions": [{"any_of": []}]}',
        '{"conditions": [{"any_of": [[]]}]}',
    ):
        with pytest.raises(SushiError, match="not an audience's definition"):
            Audience.from_json(text)


def test_groceries_audience_equals_a_count_from_the_raw_files(shared):
    folder = shared / "groceries"
    with (folder / "products.csv").open() as products, (folder / "baskets.csv").open() as lines:
        category = {row["product"]: row["category"] for row in csv.DictReader(products)}
        baskets = {}
        for row in csv.DictReader(lines):
            baskets.setdefault(row["basket_id"], set()).add(row["product"])
    expected = {
        basket
        for basket, bought in baskets.items()
        if "fruit" in map(category.get, bought) and bought & {"yogurt", "curd"} and "whole milk" not in bought
    }
    data = sushi.load(folder / "dataset.toml")
    audience = define_audience(data, "category: fruit", ["yogurt", "curd"], "whole milk")
    listed = sushi.customers(data, audience).to_series().to_list()
    assert audience_size(data, audience) == len(listed) == len(expected) > 100
    assert set(listed) == expected
