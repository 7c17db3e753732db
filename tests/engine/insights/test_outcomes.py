from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import sushi
from benchmarks.outcome_lift import lifts, raw_table
from sushi.errors import SushiError
from sushi.insights.audiences.naming import find_named
from sushi.insights.outcomes.groups import find_outcomes
from sushi.insights.outcomes.halves import split
from sushi.insights.outcomes.target import target_of
from sushi.insights.sampling import draw
from sushi.sales.membership import membership_of, positions
from tests.engine.insights.described import described
from tests.made_up import from_baskets
from tests.naive import audiences as naive

DESCRIPTION = """
id = "id"
[outcomes.bought]
column = "bought"
[measures.revenue]
columns = ["units", "price"]
[features.price_band]
column = "price"
bins = 4
[features.age]
column = "age"
bins = [30, 40, 50, 60]
"""


def campaign(rows=8000, **extra):
    """App users of 50 and over buy, the west does not, and gold members spend."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "id": [f"c{n}" for n in range(rows)],
            "age": rng.integers(20, 70, rows),
            "channel": rng.choice(["app", "mail", "till"], rows),
            "region": rng.choice(["north", "south", "east", "west", "centre"], rows),
            "tier": rng.choice(["gold", "plain", "new"], rows),
            "price": rng.lognormal(3, 0.3, rows).round(2),
            "luck": rng.random(rows),
            "noise": rng.random(rows),
        }
    )
    keen, west = (pl.col("age") >= 50) & (pl.col("channel") == "app"), pl.col("region") == "west"
    return frame.with_columns(
        bought=pl.col("luck") < pl.when(keen).then(0.45).when(west).then(0.03).otherwise(0.15),
        units=pl.when(tier="gold").then(5).otherwise(4) + (pl.col("noise") * 8).floor(),
    ).with_columns(**extra)


def load(frame, *more):
    return described(DESCRIPTION, frame, ["channel", "region", "tier", *more])


def features_in(found):
    conditions = (condition for group in found.groups for condition in group.audience.conditions)
    return {trait.feature for condition in conditions for (trait,) in condition.any_of}


@pytest.fixture(scope="module")
def data():
    return load(campaign())


def test_planted_groups_are_found_quoted_in_full_and_checked_on_the_other_half(data):
    found = find_outcomes(data, "bought")
    (high,) = [group for group in found.groups if group.direction == "high"]
    low = next(group for group in found.groups if group.direction == "low")
    keen = campaign().filter(pl.col("age") >= 50, channel="app")
    assert set(data.ids.gather(naive.members(data, high.audience))) == set(keen["id"])
    assert "Region: west" in low.label

    held_out = keen.filter(draw(keen["id"], "outcomes", 1) >= 0.5)["bought"]
    assert (high.size, high.mean) == (len(keen), pytest.approx(keen["bought"].mean()))
    assert (high.checked, high.checked_mean) == (len(held_out), pytest.approx(held_out.mean()))
    assert (found.overall, high.without) == (
        pytest.approx(campaign()["bought"].mean()),
        (~keen["bought"]).sum(),
    )
    assert high.low < 0.45 < high.high
    assert high.lift == pytest.approx(high.mean / found.overall)
    assert found.together.size == high.size


def test_the_held_out_half_has_no_say_in_which_groups_are_chosen(data):
    held_out = pl.Series(draw(data.ids, "outcomes", 1) >= 0.5)
    gold = pl.Series(data.transactions.any(data.catalog.under([find_named(data.catalog, "gold")])))
    bent = replace(data, details=data.details.with_columns(pl.col("bought") | (held_out & gold)))
    assert "tier" not in features_in(find_outcomes(bent, "bought", beforehand=["tier"]))


def test_row_order_changes_nothing(data):
    shuffled = load(campaign().sample(fraction=1, shuffle=True, seed=3))
    assert find_outcomes(shuffled, "bought").groups == find_outcomes(data, "bought").groups


@pytest.mark.parametrize("name", ["bought", "revenue"])
def test_a_shuffled_target_gives_no_groups(data, name):
    for seed in range(20):
        shuffled = replace(data, details=data.details.with_columns(pl.col(name).shuffle(seed)))
        found = find_outcomes(shuffled, name)
        assert (found.groups, found.left_out) == ((), ())
    assert "chance" in found.why_empty()


def test_nothing_made_from_a_measure_explains_it(data):
    found = find_outcomes(data, "revenue", beforehand=["price_band"])
    assert found.derived == ("price_band",)
    assert features_in(found) == {"tier"}
    assert found.groups[0].label == "Tier: gold"


@pytest.mark.parametrize(
    "leak",
    [
        pl.when(pl.col("bought") ^ (pl.col("noise") < 0.1)).then(pl.lit("long")).otherwise(pl.lit("short")),
        pl.when("bought").then(pl.col("tier")),
        pl.when("bought", pl.col("noise") < 0.1).then(pl.lit("refunded")).otherwise(pl.lit("no")),
    ],
    ids=["strong", "blank unless yes", "one certain value"],
)
def test_what_is_known_only_afterwards_is_left_out_until_brought_back(leak):
    data = load(campaign(call=leak), "call")
    found = find_outcomes(data, "bought")
    assert found.left_out == ("call",)
    assert "call" not in features_in(found)
    assert "call" in features_in(find_outcomes(data, "bought", beforehand=["call"]))
    assert not {"call", "channel"} & features_in(find_outcomes(data, "bought", afterwards=["channel"]))


def test_unknown_outcomes_count_in_sizes_but_not_in_rates():
    frame = campaign(bought=pl.when(pl.col("noise") < 0.5).then("bought"))
    data = load(frame)
    found, apps = find_outcomes(data, "bought"), frame.filter(channel="app")["bought"]
    assert found.chosen_on + found.checked_on == frame["bought"].count()
    target, who = target_of(data, "bought"), membership_of(data)
    assert target.mean(who.item(find_named(data.catalog, "app"))) == pytest.approx(apps.mean())
    assert found.overall == pytest.approx(frame["bought"].mean())
    assert np.isnan(target.mean(who.itemset([0, 1])))


def test_an_item_as_the_outcome_is_not_explained_by_its_own_category():
    lines = ["green bun"] * 150 + ["bun"] * 50 + ["green"] * 30 + ["black"] * 100 + [""] * 400
    data = from_baskets(
        "|".join(f"{line} cola" for line in lines),
        {"green": "Tea", "black": "Tea", "cola": "Soda", "bun": "Bakery"},
    )
    found = find_outcomes(data, "green")
    assert found.groups[0].label == "bun"
    assert not any("Tea" in group.label or "green" in group.label for group in found.groups)


def test_on_bank_marketing_duration_is_caught_and_the_groups_match_a_decision_tree(shared):
    path = shared / "bank-marketing" / "bank-full.csv.gz"
    data, raw = sushi.load(path), raw_table(path)
    assert find_outcomes(data, "y", k=1).left_out == ("duration", "campaign")
    reach, lift, tree_lift = np.mean([lifts(data, raw, seed)[-1] for seed in range(3)], axis=0)
    assert reach > 0.05
    assert lift >= tree_lift


def test_refusals(data):
    with pytest.raises(SushiError, match="“bought” is no for every customer"):
        find_outcomes(load(campaign(200, bought=pl.lit(False))), "bought")
    with pytest.raises(SushiError, match="Too few to tell"):
        find_outcomes(load(campaign(40)), "bought")
    with pytest.raises(SushiError, match="outcomes and measures are: bought, revenue"):
        find_outcomes(data, "churned")
    with pytest.raises(SushiError, match="no feature “duration”"):
        find_outcomes(data, "bought", afterwards=["duration"])


def shoppers(seed=0, customers=1200):
    """Lines of customers who differ only in how often they come. The mailing went to the regulars."""
    rng = np.random.default_rng(seed)
    visits = rng.geometric(0.2, customers)
    customer = np.repeat(np.arange(customers), visits)
    order = np.repeat(np.arange(len(customer)), 3)
    is_regular = visits > 6
    return pl.DataFrame(
        {
            "order": order,
            "customer": customer[order],
            "product": [f"good {letter}" for letter in rng.choice(list("abcdefghijklmnopqrst"), len(order))],
            "amount": rng.lognormal(2, 0.3, len(order)),
            "campaign": np.where(is_regular, "spring", "none")[customer[order]],
            "age": np.where(is_regular, rng.choice(["young", "old"], customers), None)[
                customer[order]
            ].tolist(),
            "area": rng.choice(list("ABCDEFGH"), customers)[customer[order]],
        }
    )


def sold(lines, *traits):
    toml = """id = "order"
        sales = {order = "order", customer = "customer", product = "product", amount = "amount"}"""
    return replace(described(toml, lines, ["product", *traits]), unit="order")


def test_neither_volume_nor_targeting_is_a_driver_of_revenue():
    data = sold(shoppers(), "campaign")
    found = find_outcomes(data, data.revenue)
    assert (found.unit, found.transactions) == ("customer", 1200)
    assert (found.groups, found.left_out, found.targeting) == ((), ("campaign",), ("campaign",))
    assert find_outcomes(data, data.revenue, beforehand=["campaign"]).groups[0].label == "Campaign: spring"


def test_a_product_that_matters_beyond_volume_is_found_with_its_peers():
    lines = shoppers().with_columns(pl.col("amount") * pl.when(product="good a").then(20).otherwise(1))
    data = sold(lines)
    (high,) = [
        group for group in find_outcomes(data.by("order"), data.revenue).groups if group.direction == "high"
    ]
    orders = lines.group_by("order").agg(pl.col("amount").sum(), has=(pl.col("product") == "good a").any())
    assert (high.label, high.mean) == ("good a", pytest.approx(orders.filter("has")["amount"].mean()))


def test_a_trait_that_is_known_only_of_regulars_is_no_driver():
    data = sold(
        shoppers().with_columns(home=pl.when(pl.col("age").is_not_null()).then("area")), "age", "home"
    )
    assert find_outcomes(data, data.revenue).groups == ()


def test_a_mailing_sent_at_random_may_explain():
    frame = campaign(treatment=pl.when(pl.col("noise") < 0.5).then(pl.lit("mail")).otherwise(pl.lit("none")))
    frame = frame.with_columns(bought=pl.col("luck") < pl.when(treatment="mail").then(0.2).otherwise(0.1))
    assert find_outcomes(load(frame, "treatment"), "bought").groups[0].label == "Treatment: mail"


def test_orders_of_a_few_customers_make_no_group():
    """Each customer has a price level of their own, so their orders agree without any trait mattering."""
    wrong = 0
    for seed in range(20):
        lines, level = shoppers(seed, 150), np.random.default_rng(seed).lognormal(0, 1, 150)
        data = sold(lines.with_columns(pl.col("amount") * level[lines["customer"]]), "area")
        wrong += bool(find_outcomes(data.by("order"), data.revenue).groups)
    assert wrong <= 2
    halves = split(data, target_of(data, data.revenue))
    choosing, checking = (set(data.customer_ids().gather(positions(half))) for half in halves[:2])
    assert choosing.isdisjoint(checking)
