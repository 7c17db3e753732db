"""A synthetic grocer's order lines over two years, with tastes, seasons, returns and a finished mailing."""

import datetime as dt
from typing import NamedTuple

import numpy as np
import polars as pl

from sushi.examples.example import Example
from sushi.examples.shop_range import MAILED_TASTE, PAIRS, RANGE, SEASONS, STAPLES, STORES, TASTES
from sushi.sources.description_file import from_keys

CUSTOMERS = 4_000
SEED = 2026
FIRST_DAY, LAST_MONTH, DAYS = dt.date(2025, 1, 1), dt.date(2026, 12, 1), 730
MAILING_DAY, MAILING_DAYS = dt.date(2026, 9, 14), 28
MAILED, HELD_BACK = "mailed", "held back"

_PRODUCTS = pl.DataFrame(
    [
        (product, category, department, price)
        for department, categories in RANGE.items()
        for category, products in categories.items()
        for product, price in products.items()
    ],
    ["product", "category", "department", "price"],
    orient="row",
)
_STORES = pl.DataFrame(
    [(store, region) for region, stores in STORES.items() for store in stores],
    ["store", "region"],
    orient="row",
)


class _People(NamedTuple):
    taste: np.ndarray
    joins: np.ndarray
    leaves: np.ndarray
    """Days from the first."""
    orders_a_day: np.ndarray
    arm: np.ndarray
    """0 for those who were not on the mailing's list, 1 for the mailed, 2 for those held back."""


def shop_tables(seed: int = SEED, customers: int = CUSTOMERS) -> dict[str, pl.DataFrame]:
    """The customers' column `planted` is no part of the data set: it says who was meant to like what."""
    rng = np.random.default_rng(seed)
    people = _people(rng, customers)
    buyers, days = _orders(rng, people)
    orders, products = _baskets(rng, people.taste[buyers], days)
    ids = pl.Series("customer", np.char.add("C", np.char.zfill(np.arange(1, customers + 1).astype(str), 5)))
    usual_store = rng.integers(len(_STORES), size=customers)
    stores = np.where(
        rng.random(len(days)) < 0.9, usual_store[buyers], rng.integers(len(_STORES), size=len(days))
    )
    is_guest = rng.random(len(days)) < 0.03
    prices = _PRODUCTS["price"].to_numpy()
    costs = (prices * rng.uniform(0.5, 0.8, len(prices))).round(2)
    lines = pl.DataFrame(
        {
            "order": 100_001 + orders,
            "day": pl.Series(np.datetime64(FIRST_DAY) + days[orders]),
            "customer": ids.gather(buyers).set(pl.Series(is_guest), None).gather(orders),
            "store": _STORES["store"].gather(stores[orders]),
            "product": _PRODUCTS["product"].gather(products),
            "quantity": rng.geometric(0.7, len(orders)),
            "price": prices[products],
            "unit cost": costs[products],
            "currency": "£",
        }
    )
    returns = lines.filter(rng.random(len(lines)) < 0.015).with_columns(
        -pl.col("quantity"), pl.col("day") + dt.timedelta(5)
    )
    lines = pl.concat([lines, returns.filter(pl.col("day") < FIRST_DAY + dt.timedelta(DAYS))])
    return {
        "lines": lines.sort("day", maintain_order=True),
        "customers": _customers(rng, people, ids),
        "products": _PRODUCTS.drop("price"),
        "stores": _STORES,
    }


def _people(rng: np.random.Generator, size: int) -> _People:
    taste = rng.choice(len(TASTES), size, p=[taste.share for taste in TASTES.values()])
    joins = np.where(rng.random(size) < 0.5, 0, rng.integers(DAYS - 1, size=size))
    leaves = np.minimum(joins + 1 + rng.exponential(900, size).astype(int), DAYS)
    mailing = (MAILING_DAY - FIRST_DAY).days
    is_listed = (joins < mailing - 60) & (leaves > mailing - 120)
    return _People(
        taste, joins, leaves, rng.gamma(2, 1 / 75, size), is_listed * (1 + (rng.random(size) < 0.4))
    )


def _orders(rng: np.random.Generator, people: _People) -> tuple[np.ndarray, np.ndarray]:
    """Each order's customer and day, in order of time."""
    everyone, mailing = np.arange(len(people.taste)), (MAILING_DAY - FIRST_DAY).days
    buyers = np.repeat(everyone, rng.poisson(people.orders_a_day * (people.leaves - people.joins)))
    days = rng.integers(people.joins[buyers], people.leaves[buyers])
    newcomers = np.flatnonzero(people.joins > 0)
    pull = np.where(people.taste == list(TASTES).index(MAILED_TASTE), 1.0, 0.12)
    tempted = np.repeat(everyone, rng.poisson(pull * (people.arm == 1) * (people.leaves > mailing)))
    buyers = np.concatenate([buyers, newcomers, tempted])
    days = np.concatenate(
        [days, people.joins[newcomers], mailing + rng.integers(MAILING_DAYS, size=len(tempted))]
    )
    order = np.argsort(days, kind="stable")
    return buyers[order], days[order]


def _baskets(rng: np.random.Generator, tastes: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's order and product."""
    categories, names = _PRODUCTS["category"], _PRODUCTS["product"].to_list()
    is_niche = _PRODUCTS["department"].eq("Baby") | categories.str.contains("^(Cat|Sports) ")
    appeal = rng.uniform(0.6, 1.4, len(names)) * np.select(
        [categories.is_in(STAPLES), is_niche], [2.5, 0.1], 1
    )
    liked = np.array([categories.is_in(taste.categories) for taste in TASTES.values()])
    weights = np.where(liked, 6 * rng.uniform(0.6, 1.4, len(names)), appeal)[:, None, :].repeat(12, axis=1)
    for category, (peak, strength) in SEASONS.items():
        swing = np.exp(strength * np.cos((np.arange(1, 13) - peak) * np.pi / 6))
        weights[:, :, (categories == category).to_numpy()] *= swing[:, None]
    months = (np.datetime64(FIRST_DAY) + days).astype("datetime64[M]").astype(int) % 12
    orders = np.repeat(np.arange(len(days)), 1 + rng.poisson(np.where(months == 11, 4.4, 3.6)))
    # One search serves all tastes and months: row r of the cumulated weights runs from r to r + 1.
    steps = (weights / weights.sum(axis=2, keepdims=True)).cumsum()
    drawn = (12 * tastes + months)[orders] + rng.uniform(1e-9, 1 - 1e-9, len(orders))
    products = np.searchsorted(steps, drawn) % len(names)
    for (first, second), chances in PAIRS.items():
        having = orders[products == names.index(first)]
        chance = np.where(days[having] < (LAST_MONTH - FIRST_DAY).days, *chances)
        added = having[rng.random(len(having)) < chance]
        orders, products = (
            np.append(orders, added),
            np.append(products, np.full(len(added), names.index(second))),
        )
    return np.divmod(pl.Series(orders * len(names) + products).unique().sort().to_numpy(), len(names))


def _customers(rng: np.random.Generator, people: _People, ids: pl.Series) -> pl.DataFrame:
    ages = np.array([taste.age for taste in TASTES.values()])[people.taste]
    return pl.DataFrame(
        {
            "customer": ids,
            "age": rng.normal(ages, 9).clip(18, 90).astype(int),
            "email": ids.str.to_lowercase() + "@example.com",
            "consent": np.where((rng.random(len(ids)) < 0.8) | (people.arm > 0), "yes", "no"),
            "autumn mailing": pl.Series([None, MAILED, HELD_BACK]).gather(people.arm),
            "planted": pl.Series(list(TASTES)).gather(people.taste),
        }
    )


_ROLES = {role: role for role in ("customer", "order", "product", "quantity", "price")}
SHOP = Example(
    "Shop (synthetic)",
    "A made-up grocer: two years of orders, with planted tastes, seasons, changes and a finished mailing",
    from_keys(
        {
            "name": "Shop (synthetic)",
            "unit": "order",
            "file": "lines",
            "id": "order",
            "date": "day",
            "keep": ["customer", "email", "consent", "autumn mailing"],
            "sales": _ROLES | {"unit_cost": "unit cost", "currency": "currency", "opt_in": "consent"},
            "files": {"customers": {"key": "customer"}},
            "hierarchies": {
                "product": {"file": "products", "levels": ["product", "category", "department"]},
                "place": {"file": "stores", "levels": ["store", "region"]},
            },
            "features": {
                "buys": {"column": "product", "hierarchy": "product"},
                "store": {"column": "store", "hierarchy": "place"},
                "age": {"file": "customers", "column": "age", "bins": [30, 45, 60]},
            },
        }
    ),
    shop_tables,
)
