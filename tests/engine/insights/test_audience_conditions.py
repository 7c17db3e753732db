"""Conditions on people, against a plain count of the lines."""

import base64
import datetime as dt
import json
import random
import sys
import zlib
from collections import defaultdict
from types import SimpleNamespace

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sushi
from sushi.cli.app import run
from sushi.errors import SushiError
from sushi.insights.audiences import computed
from sushi.insights.audiences.conditions import Bounds, Computed
from sushi.insights.audiences.definition import Among, Audience
from sushi.insights.audiences.describing import describe
from sushi.insights.audiences.members import funnel, members
from sushi.insights.audiences.typed import purchase_from
from sushi.sales.build import build_dataset
from sushi.sales.membership import positions
from sushi.sources.description_file import from_toml
from tests.engine.data.test_scopes import built, paid_in, random_lines
from tests.engine.insights.described import described

seeds = st.integers(0, 10**6)
PEOPLE = pl.DataFrame(
    {
        "id": list("abcdef"),
        "age": [22, 30, 37, 45, None, 61],
        "spent": [10.0, 500, 500, 80, 900, None],
        "left": ["yes", "no", "no", None, "yes", "no"],
        "country": ["France", "FRANCE", "Spain", None, "Peru", "Spain"],
    }
)
SURVEY = """
id = "id"
keep = ["country"]
features.{age} = {{ column = "age", bins = [40] }}
measures.{spent}.column = "spent"
outcomes.{left}.column = "left"
"""


def survey(age="Age", spent="Spent", left="Left"):
    return described(SURVEY.format(age=age, spent=spent, left=left), PEOPLE)


def ids(data, audience):
    assert Audience.from_token(audience.token()) == Audience(**audience.model_dump()) == audience
    return set(data.ids.gather(positions(members(data, audience))))


def holds(line, item):
    return item is None or item in (line["product"], line["category"], line["store"])


@settings(max_examples=30)
@given(seeds, st.sampled_from(["order", "customer"]), st.sampled_from([None, "2026-02"]))
def test_purchases_equal_a_count_of_the_lines(seed, imported_as, period):
    rows, rng = random_lines(seed, 40), random.Random(seed)
    data = built(rows, imported_as).by("customer", period)
    item, orders, spend = rng.choice([None, "p1", "c0", "N"]), rng.choice([None, 2]), rng.choice([None, 9])
    days, named = rng.choice([(None, None), (20, None), (None, "2026-03")])
    last = max(line["day"] for line in paid_in(rows, None))
    last = min(last, dt.date(2026, 2, 28)) if period else last
    window = f"{last - dt.timedelta(days - 1)}..{last}" if days else named or period
    placed, spent = defaultdict(set), defaultdict(float)
    for line in paid_in(rows, window):
        if holds(line, item):
            spent[line["customer"]] += line["quantity"] * line["price"]
            placed[line["customer"]] |= {line["order"]} if line["quantity"] > 0 else set()
    expected = {
        c for c in data.ids if len(placed[c]) >= (orders or 1) and (not spend or round(spent[c], 2) > spend)
    }
    asked = {"days": days, "period": named, "orders": orders, "spend": spend and f">{spend}"}
    audience = sushi.bought(data, item or (), **asked)
    assert ids(data, audience) == ids(data.favourites(), audience) == expected
    assert ids(data, sushi.bought(data, item or (), **asked, exclude=True)) == set(data.ids) - expected
    by_order = data.by("order")
    assert ids(by_order, audience) == set(by_order.ids.filter(by_order.customer_ids().is_in(list(expected))))


def first_version(*conditions):
    packed = zlib.compress(json.dumps({"conditions": conditions}).encode())
    return Audience.from_token(base64.urlsafe_b64encode(packed).decode())


@settings(max_examples=12)
@given(seeds)
def test_the_first_version_asks_one_order_and_excludes_for_all(seed):
    rows = random_lines(seed, 40)
    orders = defaultdict(lambda: defaultdict(set))
    for line in paid_in(rows, None):
        if line["customer"] and line["quantity"] > 0:
            orders[line["customer"]][line["order"]].add(line["product"])
    p0, p1, p2, p3 = (["buys", "product", f"p{n}", [f"c{n % 2}"]] for n in range(4))
    old = first_version({"any_of": [[p0]]}, {"any_of": [[p1]]}, {"any_of": [[p2, p3]], "exclude": True})

    def fitting(baskets):
        return any({"p0", "p1"} <= b for b in baskets) and not any({"p2", "p3"} <= b for b in baskets)

    in_one = {c for c, own in orders.items() if fitting(own.values())}
    in_all = {c for c, own in orders.items() if fitting([set().union(*own.values())])}
    of_orders, of_customers = built(rows).people(), built(rows, "customer")
    assert ids(of_orders, old) == ids(of_orders.favourites(), old) == in_one
    assert ids(of_customers, old.within("order")) == in_one
    assert ids(of_customers, old) == ids(of_orders, old.within(None)) == in_all
    assert funnel(of_orders, old)[-1] == len(in_one)


@settings(max_examples=6)
@given(seeds)
def test_bought_and_favourite_mean_the_same_in_every_scope(seed):
    people = built(random_lines(seed, 40)).people()
    liked, orders = people.favourites(), people.by("order")
    for item in range(len(people.catalog)):
        has, likes = (Audience.from_pattern(d.catalog, [item]) for d in (people, liked))
        assert ids(liked, has) == ids(people, has) >= ids(people, likes) == ids(liked, likes)
        assert ids(orders, likes) <= set(
            orders.ids.filter(orders.customer_ids().is_in(list(ids(liked, likes))))
        )


def test_numbers_outcomes_and_kept_columns():
    data = survey()
    cases = [
        ({"ranges": {"spent": ">80"}}, "bce", "Spent: over 80"),
        ({"ranges": {"Spent": "<=80"}}, "ad", "Spent: at most 80"),
        ({"ranges": {"Age": "30..45"}}, "bcd", "Age: 30 to 45"),
        ({"top": (1, "Age")}, "f", "Age: among the highest 1"),
        ({"outcomes": {"Left": True}}, "ae", "Left: yes"),
        ({"outcomes": {"Left": False}}, "bcdf", "Left: no"),
        ({"values": {"country": ["france", ""]}}, "abd", "Country: france or blank"),
        ({"top": (2, "Spent")}, "be", "Spent: among the highest 2"),
        ({"top": (2, "Spent"), "outcomes": {"Left": False}}, "bc", "Left: no · Spent: among the highest 2"),
    ]
    renamed = survey("Years", "Paid", "Gone")
    for asked, expected, words in cases:
        audience = sushi.define_audience(data, **asked)
        assert ids(data, audience) == ids(renamed, audience) == set(expected)
        assert describe(data.catalog, audience) == words
    assert ids(renamed, sushi.define_audience(data, "under 40")) == set("abc")
    with pytest.raises(SushiError, match="no number “height”"):
        sushi.define_audience(data, ranges={"height": 3})


@pytest.mark.parametrize("text", ["", "..", "5..1", ">x", "nan", ">inf"])
def test_a_range_that_holds_nothing_is_refused(text):
    with pytest.raises(SushiError, match="range"):
        Bounds.parse(text)


def test_a_column_that_tells_people_apart_is_no_condition():
    frame = pl.DataFrame({"mail": [f"p{n}@example.com" for n in range(200)], "plan": "a"})
    data = described(
        'keep = ["mail", "phone"]', frame.with_columns(phone=pl.int_range(200) + 10**9), ["plan"]
    )
    for asked in ({"values": {"mail": "p1@example.com"}}, {"ranges": {"phone": "=1000000001"}}):
        with pytest.raises(SushiError, match="The data has no"):
            sushi.define_audience(data, **asked)


def test_a_renamed_product_is_found_by_its_code():
    def shop(*rows):
        toml = 'file = "t"\nid = "id"\nfeatures.buys = { column = "code", label = "name" }'
        return build_dataset(from_toml(toml), {"t": pl.DataFrame(rows, ["id", "code", "name"], orient="row")})

    tea = sushi.define_audience(shop(("1", "A", "Tea"), ("2", "B", "Jam")), "Tea")
    later = shop(("1", "A", "Green tea"), ("2", "B", "Tea"))
    assert ids(later, tea) == {"1"}
    assert describe(later.catalog, tea) == "Green tea"
    with pytest.raises(SushiError, match="no longer in the data"):
        members(shop(("2", "B", "Tea")), tea)


def test_other_audiences_are_followed_but_never_in_a_circle():
    data = survey()
    saved = {"1": sushi.define_audience(data, "under 40", name="Young")}
    saved["2"] = Audience.of(Among(audience=saved["1"], saved="1", exclude=True), name="Others")
    assert ids(data, saved["2"]) == set("def")
    saved["1"] = sushi.define_audience(data, outcomes={"Left": True}, name="Gone")
    assert ids(data, saved["2"].refreshed(saved.get)) == set("bcdf")
    assert describe(data.catalog, saved["2"].refreshed(saved.get)) == "Not in “Gone”"
    assert ids(data, saved["2"].refreshed({}.get)) == set("def")
    with pytest.raises(SushiError, match="“Gone” would be part of its own definition"):
        Audience.of(Among(audience=saved["2"], saved="2")).refreshed(saved.get, ("1",))


def test_an_analysis_can_supply_a_number_or_a_label(monkeypatch):
    def values(data, options):
        return pl.DataFrame({"id": ["f", "a", "c"], "value": json.loads(options["of"])})

    monkeypatch.setitem(sys.modules, "made_up_scores", SimpleNamespace(values=values))
    monkeypatch.setitem(computed.PROVIDERS, "made up", "made_up_scores")
    data, score = (
        survey(),
        Computed(by="made up", title="Chance", options={"of": "[0.9, 0.5, 0.2]"}, unit="share"),
    )
    likely = Audience.of(score.changed(bounds=Bounds.parse("50%")))
    assert (ids(data, likely), describe(data.catalog, likely)) == ({"a", "f"}, "Chance: at least 50%")
    best, young = Audience.of(score.changed(top=2)), sushi.define_audience(data, "under 40")
    assert (ids(data, young & best), ids(data, best & young)) == ({"a", "c"}, {"a"})
    stage = Computed(by="made up", title="Stage", options={"of": '["new", "lapsed", "new"]'}, values=["new"])
    assert ids(data, Audience.of(stage)) == {"c", "f"}
    with pytest.raises(SushiError, match="cannot work out “Stage”"):
        members(data, Audience.of(stage.changed(by="other")))


def test_purchases_in_words():
    data = built(random_lines(1))
    audience = sushi.bought(data, "c0", days=90, spend=">200") & sushi.bought(data, days=30, exclude=True)
    words = "Spent over £200 on c0 in the last 90 days · Bought nothing in the last 30 days"
    assert describe(data.catalog, audience, "£") == words
    with pytest.raises(SushiError, match="no date column"):
        members(survey(), sushi.bought(data, days=30))


def test_the_command_reads_typed_conditions(tmp_path):
    def listed(*options):
        with pytest.raises(SystemExit) as end:
            run(["audience", str(tmp_path / "dataset.toml"), *options, "--out", str(tmp_path / "list.csv")])
        return "".join(pl.read_csv(tmp_path / "list.csv")["id"]) if not end.value.code else None

    PEOPLE.write_csv(tmp_path / "people.csv")
    (tmp_path / "dataset.toml").write_text(
        'file = "people.csv"' + SURVEY.format(age="Age", spent="Spent", left="Left")
    )
    assert (
        listed("--where", "age=30..45", "--where", "Left=no", "--save", str(tmp_path / "stay.json")) == "bcd"
    )
    assert listed("--not-in", str(tmp_path / "stay.json"), "--where", "country != spain|peru") == "a"
    assert listed("--top", "2:Spent", "--where", "Spent<900") == "bc"
    for wrong in ("Left>1", "Left=perhaps", "height>3", "age", "age=old"):
        assert listed("--where", wrong) is None
    data = built(random_lines(1))
    assert purchase_from(data, "p1|c0; days=90; spend>200; orders=2..3") == sushi.bought(
        data, ["p1", "c0"], days=90, spend=">200", orders="2..3"
    )
    assert purchase_from(data, "anything; period=2026-02", True) == sushi.bought(
        data, period="2026-02", exclude=True
    )
