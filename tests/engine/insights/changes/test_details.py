"""Where a change comes from, who moved, and who keeps coming, against plain counts."""

import datetime as dt
from collections import Counter

import polars as pl
import pytest

import sushi
from sushi.errors import SushiError
from sushi.insights.audiences.members import audience_size
from sushi.insights.changes.news import news_of
from sushi.insights.changes.sources import splitting_features
from sushi.sales.build import build_dataset
from sushi.sources.description_file import from_toml
from tests import small_shop
from tests.naive import segments as naive

MONTH = pl.col("day").dt.strftime("%Y-%m")


@pytest.fixture(scope="module")
def found():
    return sushi.changes(small_shop.shop())


@pytest.mark.parametrize(("feature", "levels"), [("buys", 3), ("store", 2), ("age", 1)])
def test_every_level_adds_up_to_the_one_above(found, feature, levels):
    sources, lines = found.sources(feature), small_shop.lines()

    def check(item, before, after, depth):
        parts = sources.within(item)
        assert [round(sum(part[side] for part in parts), 2) for side in (3, 4)] == [before, after]
        for part in parts:
            if part.level in lines.columns:
                own = lines.filter(pl.col(part.level) == part.name)
                sums = [
                    own.filter(month == MONTH)["amount"].sum()
                    for month in (pl.lit("2026-11"), pl.lit("2026-12"))
                ]
                assert [part.before, part.after] == pytest.approx(sums, abs=0.011)
        return max(check(p.item, p.before, p.after, depth + 1) if p.has_parts else depth for p in parts)

    assert check(-1, found.before, found.after, 1) == levels


def test_the_entry_that_made_the_change_is_named_at_its_own_level():
    dearer = pl.when(pl.lit("2026-12") == MONTH, pl.col("product") == "rusks").then(5000.0).otherwise("price")
    drivers = (
        sushi.changes(small_shop.shop(lambda lines: lines.with_columns(price=dearer))).sources().drivers()
    )
    assert [(entry.name, entry.level) for entry in drivers] == [("rusks", "product")]


def test_a_rise_is_explained_by_what_rose_and_by_no_bare_code():
    description = from_toml("""
    file = "lines"
    id = "order"
    date = "day"
    sales = { order = "order", product = "code", amount = "paid", rates = { GBP = 1 } }
    features.buys = { column = "code", hierarchy = "goods" }
    hierarchies.goods = { file = "lines", levels = ["code", "kind"] }
    """)
    goods = {"code": ["61001", "61002", "61003"] * 2, "kind": ["fuel", "fruit", "soup"] * 2}
    days = {"day": ["2026-01-01"] * 3 + ["2026-02-28"] * 3, "paid": [100, 10, 10, 20, 80, 60]}
    data = build_dataset(description, {"lines": pl.DataFrame({"order": range(6), **goods, **days})})
    assert [entry.name for entry in sushi.changes(data).sources().drivers()] == ["fuel", "fruit", "soup"]
    assert "up 33%. fruit rose most (+GBP 70.00)." in news_of(data)[0].detail


def test_a_refund_counts_for_its_orders_place_and_tags_split_nothing():
    description = from_toml("""
    file = "lines"
    id = "order"
    date = "day"
    sales = { order = "order", product = "item", amount = "paid", refund = "back", refund_date = "on" }
    features = { buys.column = "item", shop.column = "shop", tag = { column = "tags", tags = ";" } }
    """)
    rows = [
        (1, "tea", "N", "a;b", "2026-01-01", 10, 4, "2026-02-03"),
        (2, "jam", "S", "a", "2026-02-28", 7, None, None),
    ]
    lines = pl.DataFrame(rows, ["order", "item", "shop", "tags", "day", "paid", "back", "on"], orient="row")
    found = sushi.changes(build_dataset(description, {"lines": lines}))
    assert [feature.name for feature in splitting_features(found.sales)] == ["buys", "shop"]
    assert [(e.name, e.before, e.after) for e in found.sources("shop").within()] == [
        ("N", 10, -4),
        ("S", 0, 7),
    ]
    assert found.bridge["other"] == -7
    with pytest.raises(SushiError, match="Choose from: buys, shop"):
        found.sources("tag")


def test_each_bar_is_an_audience_of_its_customers(found):
    for bar in ("new", "back", "lost", "kept"):
        assert audience_size(found.data.people(), found.audience(bar)) == found.split.bars[bar].customers > 0


def test_moves_equal_a_plain_count_and_open_as_audiences(found):
    limits, lines = sushi.segments(found.data, kind="stage").limits, small_shop.lines().to_dicts()
    was, now = (naive.stages(lines, day, *limits) for day in (dt.date(2026, 11, 30), dt.date(2026, 12, 31)))
    expected = Counter((was.get(customer, "Not yet a customer"), stage) for customer, stage in now.items())
    assert {(a, b): n for a, b, n in found.moves().to_frame().rows()} == expected
    tastes = found.moves("taste")
    assert tastes.counts.sum(axis=0).tolist() == [s.count for s in sushi.segments(found.data).segments]
    for moves, cells in ((found.moves(), [(1, 2), (3, 4), (5, 0)]), (tastes, [(0, 0), (10, 0), (10, 1)])):
        for cell in cells:
            assert audience_size(found.data.people(), moves.audience(*cell)) == moves.counts[cell]


def test_retention_equals_a_plain_count_of_whole_months():
    cut = pl.col("day") < dt.date(2026, 3, 10)
    found = sushi.changes(small_shop.shop(lambda lines: lines.filter(cut))).retention()
    bought = (
        small_shop.lines()
        .filter(pl.col("day") < dt.date(2026, 3, 1), pl.col("quantity") > 0)
        .drop_nulls("customer")
    )
    number = pl.col("day").dt.year() * 12 + pl.col("day").dt.month()
    counts = bought.group_by(
        cohort=MONTH.min().over("customer"), later=number - number.min().over("customer")
    )
    expected = {(cohort, later): n for cohort, later, n in counts.agg(pl.n_unique("customer")).rows()}
    assert {(c, later): n for c, _, later, n, _ in found.rows() if n} == expected
    assert found.filter(months_later=0)["share"].to_list() == [1] * 14


def test_a_mistyped_date_does_not_become_the_last_month():
    typo = pl.when(pl.int_range(pl.len()) == 5).then(dt.date(2062, 1, 1)).otherwise("day")
    assert (
        sushi.changes(small_shop.shop(lambda lines: lines.with_columns(day=typo))).periods.after.name
        == "2026-12"
    )
