"""Any unit and period of one import, against a plain count of the lines."""

import datetime as dt
import math
import random
from collections import Counter, defaultdict
from dataclasses import replace
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sushi
from sushi.errors import SushiError
from sushi.sales.build import build_dataset
from sushi.sales.scope import Period
from sushi.sales.stored import open_dataset, save_dataset
from sushi.sources.description_file import from_toml

SHOP = """
unit = "{unit}"
file = "lines"
id = "{unit}"
date = "day"
keep = ["store"]
sales = {{ customer = "customer", order = "order", product = "product", quantity = "quantity", price = "price", unit_cost = "cost", status = "status", unpaid = "failed" }}
files.visits = {{ of = "customer" }}
hierarchies.goods.levels = ["product", "category"]
features.buys = {{ column = "product", hierarchy = "goods" }}
features.store.column = "store"
features.likes = {{ file = "visits", column = "place" }}
measures.pieces.column = "quantity"
"""  # noqa: E501
START = dt.date(2026, 1, 20)


def random_lines(seed, orders=25):
    rng, rows = random.Random(seed), []
    for order in range(orders):
        customer, day = rng.choice([None, *"abcdef"]), START + dt.timedelta(rng.randrange(80))
        head = {"order": order, "customer": customer, "store": rng.choice("NS")}
        status = "failed" if order and rng.random() < 0.1 else "paid"
        for line in range(rng.randint(1, 5)):
            product, quantity = rng.randrange(6), rng.choice([1, 1, 2, 3, 0, -1]) if order else 1
            goods = {"product": f"p{product}", "category": f"c{product % 2}", "cost": 0.5}
            later = dt.timedelta(30 * (quantity < 0 and line % 2))
            money = {"quantity": quantity, "price": rng.randrange(1, 900) / 100, "status": status}
            rows.append(head | goods | money | {"day": day + later})
    return sorted(rows, key=lambda row: row["day"]) if seed % 2 else rows


def built(rows, unit="order"):
    known = sorted({row["customer"] for row in rows} - {None})
    visits = pl.DataFrame({"customer": known or ["nobody"]}).with_columns(place="park " + pl.col("customer"))
    tables = {"lines": pl.DataFrame(rows, infer_schema_length=None), "visits": visits}
    return build_dataset(from_toml(SHOP.format(unit=unit)), tables)


def paid_in(rows, period):
    days = [dt.date(1970, 1, 1) + dt.timedelta(n) for n in Period.parse(period or "2000..2090")]
    return [row for row in rows if row["status"] == "paid" and days[0] <= row["day"] <= days[1]]


def items_of(data):
    return {id_: set(data.catalog.values.gather(data.transactions.row(t))) for t, id_ in enumerate(data.ids)}


PERIODS = st.sampled_from([None, "2026-Q1", "2026-02", "2026-03-01..2026-04-10", "2026-05", "2031"])
UNITS = st.sampled_from(["order", "customer"])


@given(st.integers(0, 10**6), UNITS, UNITS, PERIODS, st.sampled_from([3, 10**6]), st.booleans())
def test_any_scope_equals_a_plain_count_of_the_lines(seed, imported_as, unit, period, batch, is_sorted):
    rows = sorted(random_lines(seed), key=lambda row: is_sorted and row["day"])
    with patch.multiple("sushi.sales.gathering", _BATCH=batch, _LINES_PER_THREAD=batch):
        data, lines = replace(built(rows, imported_as).by(unit, period)), paid_in(rows, period)
    items, revenue, pieces, first = defaultdict(set), Counter(), Counter(), {}
    for line in lines:
        if line[unit] is not None:
            owner = str(line[unit])
            revenue[owner] += line["quantity"] * line["price"]
            pieces[owner] += line["quantity"]
            if line["quantity"] > 0:
                likes = {f"park {line['customer']}"} if line["customer"] else set()
                items[owner] |= {line["product"], line["store"], *likes}
                first[owner] = min(first.get(owner, line["day"]), line["day"])
    assert items_of(data) == items
    assert data.details[data.revenue].to_list() == pytest.approx([revenue[id_] for id_ in data.ids])
    assert data.details["pieces"].to_list() == [pieces[id_] for id_ in data.ids]
    assert data.details[data.margin].to_list() == pytest.approx(
        [revenue[i] - pieces[i] / 2 for i in data.ids]
    )
    assert data.details["day"].dt.date().to_list() == [first[id_] for id_ in data.ids]


@given(st.integers(0, 10**6), PERIODS)
def test_the_overview_and_any_worth_equal_a_plain_count(seed, period):
    rows = random_lines(seed)
    data, lines = built(rows).by(period=period), paid_in(rows, period)

    def totals(some):
        bought = [line for line in some if line["quantity"] > 0]
        revenue = pytest.approx(sum(line["quantity"] * line["price"] for line in some), abs=1e-6)
        return (
            revenue,
            len({line["order"] for line in bought}),
            len({line["customer"] for line in bought} - {None}),
        )

    found = sushi.overview(data)
    assert (found.revenue, found.orders, found.customers) == totals(lines)
    assert (found.guest_revenue, found.guest_orders, 0) == totals(
        [line for line in lines if not line["customer"]]
    )
    for month, *figures in found.months.select("month", "revenue", "orders", "customers").iter_rows():
        assert tuple(figures) == totals([line for line in lines if f"{line['day']:%Y-%m}" == month])
    assert found.months["revenue"].sum() == pytest.approx(found.revenue)
    category, store = rows[0]["category"], rows[0]["store"]
    if {category, store} <= set(data.catalog.values):
        own = [line for line in lines if line["category"] == category]
        assert sushi.worth(data, category) == totals(own)[0]
        having = {line["order"] for line in own if line["quantity"] > 0 and line["store"] == store}
        assert (
            sushi.worth(data, category, store) == totals([line for line in own if line["order"] in having])[0]
        )


@given(st.integers(0, 10**6))
def test_favourites_follow_their_rule(seed):
    rng = random.Random(seed)
    rows = [
        row | {"product": f"p{(ord(row['customer'] or 'z') if rng.random() < 0.6 else rng.randrange(9)) % 9}"}
        for row in random_lines(seed, orders=60)
    ]
    rows = [row | {"category": "all"} for row in rows]
    bought = {(r["customer"], r["order"], r["product"]) for r in paid_in(rows, None) if r["quantity"] > 0}
    counts = Counter((customer, product) for customer, _, product in bought if customer)
    least = 3 if 3 * sum(n > 1 for n in counts.values()) >= len(counts) else 1
    expected = defaultdict(set)
    for (customer, product), count in counts.items():
        own, sold = (
            sum(n for key, n in counts.items() if key[k] == v) for k, v in enumerate((customer, product))
        )
        usual = own * sold / counts.total()
        if count >= max(2 * usual, usual + 2 * math.sqrt(usual), least) - 1e-9:
            expected[customer].add(product)
    data = built(rows).favourites()
    assert data.catalog.features[0].name == "favourite"
    for customer, items in items_of(data).items():
        assert {item for item in items if len(item) == 2} == expected[customer]
        assert f"park {customer}" in items


def test_what_is_about_people_counts_customers_unless_orders_are_asked_for():
    data = built(random_lines(1))
    assert (data.unit, data.people().unit, data.by("order").people().unit) == ("order", "customer", "order")
    assert data.by(period="2026-02").people().by(period="all") is data.people()
    with pytest.raises(SushiError, match="“order” or by “customer”"):
        data.by("shop")
    with pytest.raises(SushiError, match="does not say which customer"):
        sushi.load("example:pizzeria").by("customer")
    with pytest.raises(SushiError, match="no date column"):
        sushi.load("example:pizzeria").by(period="2026")


def test_stored_sales_give_every_scope_again(tmp_path):
    data = built(random_lines(4))
    save_dataset(data.by("customer", "2026-02"), tmp_path)
    again = open_dataset(tmp_path)
    for scope in ((None, None), ("customer", None), ("order", "2026-03")):
        assert items_of(again.by(*scope)) == items_of(data.by(*scope))
        assert again.by(*scope).details.equals(data.by(*scope).details)


def test_a_product_is_its_code_under_its_commonest_recent_name(build):
    lines = "order,code,name,day\n" + "".join(
        f"{n},{code},{name},{day}\n"
        for n, (code, name, day) in enumerate(
            [("1", "old tea", "2025-01-01")] * 3
            + [("1", "tea", "2026-01-01")] * 2
            + [("1", "typo", "2026-01-02"), ("2", "jam", "2026-01-01"), ("3", "jam", "2026-01-01")]
        )
    )
    data = build('id = "order"\ndate = "day"\nfeatures.buys = { column = "code", label = "name" }', lines)
    assert dict(zip(data.catalog.codes, data.catalog.values, strict=True)) == {
        "1": "tea",
        "2": "jam (2)",
        "3": "jam (3)",
    }


def test_a_refund_counts_at_its_own_date_and_currencies_are_never_added(build):
    roles = 'order = "order", product = "item", amount = "paid", refund = "back", refund_date = "on"'
    described = f'id = "order"\ndate = "day"\nfeatures.buys.column = "item"\nsales = {{ {roles} }}'
    lines = "order,item,day,paid,back,on\n1,tea,2026-01-05,$10,4,2026-02-01\n2,jam,2026-01-06,{}7,1,\n"
    found = sushi.overview(build(described, lines.format("$")))
    assert (found.revenue, found.currency, found.months["revenue"].to_list()) == (12, "$", [16, -4])
    assert sushi.worth(build(described, lines.format("$")), "tea") == 6
    mixed = build(described, lines.format("€"))
    found = sushi.overview(mixed)
    assert (found.revenue, found.revenue_by_currency, mixed.measures) == (None, {"$": 6, "€": 6}, ())
    converted = build(described.replace(" }", ', rates = { "$" = 1, "€" = 1.5 } }'), lines.format("€"))
    assert sushi.overview(converted).revenue == 15


@pytest.mark.parametrize(
    ("text", "name", "title"),
    [
        ("2024-01..2024-03", "2024-Q1", "Q1 2024"),
        ("2024-02", "2024-02", "February 2024"),
        ("2024-02-03..2024-06", "2024-02-03..2024-Q2", "3 February 2024 to 30 June 2024"),
    ],
)
def test_a_period_has_a_shortest_name_and_a_title(text, name, title):
    assert (Period.parse(text).name, Period.parse(text).title) == (name, title)


def test_online_retail_reconciles(shared):
    data = sushi.load(shared / "online-retail" / "online_retail.csv.gz")
    for period, figures in {
        "all": (9_747_747.93, 20_728, 4_339),
        "2011-Q2": (1_907_663.75, 4_625, 1_991),
        "2011-Q3": (2_383_668.24, 4_845, 2_161),
    }.items():
        found = sushi.overview(data.by(period=period))
        assert (found.revenue, found.orders, found.customers) == figures
        assert (len(data.by("order", period)), len(data.by("customer", period))) == figures[1:]
    people = data.people()
    assert people.details[people.revenue].filter(people.ids == "12346").item() == 0
