"""Which numbers say how many were bought, what they came to and what they cost.

The values are asked first: whether a column is the product of two others, whether it grows with the
quantity or stays the same for a product, and whether an order's lines share it. Names settle the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, Literal

import numpy as np

from sushi.inference import names
from sushi.inference.columns import Column
from sushi.inference.dependencies import Dependencies
from sushi.inference.keys import Keys
from sushi.inference.plan import Plan
from sushi.inference.platforms import Settled
from sushi.sources.values.numbers import CURRENCY, currency_signs
from sushi.wording import listed

Per = Literal["piece", "line"]

_ROLES = ["quantity", "price", "amount", "total", "currency", "discount", "discount_rate", "refund"]
_ROLES += ["refund_date", "cost", "unit_cost", "profit"]
_ROWS = 3_000
_MOST_COLUMNS = 16
_NO_MONEY = (names.COORDINATE, names.CONTACT, names.PERSONAL, names.AGE, names.BIRTH)
_MONEY = (names.REVENUE, names.UNIT_PRICE, names.COST, names.PROFIT, names.REFUND, names.DISCOUNT)


@dataclass
class MoneyFinder:
    plan: Plan
    columns: list[Column]
    """Of the main table and its lookups, without the keys."""
    keys: Keys
    product: Column | None
    found: Dependencies
    settled: Settled
    order_fields: list[Column]

    def assign(self) -> None:
        for role in _ROLES:
            if column := self.settled.column(role):
                self.plan.give(role, column, self.settled.why(role))
        steps = [self._currency, self._quantity, self._refund, self._revenue]
        for step in [
            *steps,
            self._converted,
            self._discount,
            self._cost,
            self._refund_date,
            self._other_total,
        ]:
            step()
        if revenue := self._revenue_column:
            has_signs = currency_signs(revenue.values).drop_nulls().n_unique() > 1
            self.plan.mixes_currencies = has_signs or any(column.distinct > 1 for column in self._currencies)
        for role in () if revenue else set(_ROLES) - {"quantity"}:
            self.plan.take_back(role)

    # What there is to choose from.

    @cached_property
    def _numbers(self) -> list[Column]:
        def is_able(column: Column) -> bool:
            is_named = any(hint(column.name) for hint in (names.QUANTITY, *_MONEY))
            if column.kind not in ("number", "flag") or column.is_code or column.share(r"\d") < 0.9:
                return False
            if is_named:
                return not names.PERSONAL(column.name)
            is_other = any(hint(column.name) for hint in (*_NO_MONEY, names.TIME_PART))
            is_other |= column.share(r"^\d{9,}$") > 0.9
            return column.kind == "number" and column.file == self.plan.main and not is_other

        able = sorted(filter(is_able, self.columns), key=lambda column: not column.is_amount)
        return able[: 4 * _MOST_COLUMNS]

    def _free(self, hint: names.Hint | None = None) -> list[Column]:
        taken = self.plan.roles.values()
        return [c for c in self._numbers if c not in taken and (hint is None or hint(c.name))]

    def _is_open(self, *roles: str) -> bool:
        return not any(role in self.settled or role in self.plan.roles for role in roles)

    @property
    def _revenue_column(self) -> Column | None:
        return next((self.plan.roles[r] for r in ("amount", "price", "total") if r in self.plan.roles), None)

    def is_of_order(self, column: Column) -> bool:
        """Whether it is the same on all lines of an order."""
        order = self.keys.order
        if not (order and order.repeats) or column in self.order_fields:
            return column in self.order_fields
        link = self.found.of(order.column, column)
        is_named = link.pairs > 0 and "order" in names.spaced(column.name)
        return link.is_exact and (link.evidence >= 12 or is_named)

    def _of_customer(self, column: Column) -> bool:
        """As their spend so far is, in a table of its own."""
        order = self.keys.order
        is_of_orders = order is not None and self.plan.keyed_by.get(column.file) is order.column
        return column.file != self.plan.main and not is_of_orders

    # The evidence.

    @cached_property
    def _triples(self) -> list[tuple[Column, Column, Column]]:
        """Quantity × price = amount, in most rows with more than one piece."""
        given, numbers = self.plan.roles.get("quantity"), self._numbers[:_MOST_COLUMNS]
        counts = [given] if given else [c for c in numbers if _could_count(c) or names.QUANTITY(c.name)]
        found = []
        for count in counts:
            rows = np.flatnonzero((np.abs(count.figures) > 0) & (count.figures != 1))[:_ROWS]
            for price, amount in permutations([c for c in numbers if c is not count], 2):
                whole, each = np.abs(amount.figures[rows]), np.abs(price.figures[rows])
                pieces, is_known = np.abs(count.figures[rows]), (whole > 0) & (each > 0) & (each != 1)
                fits = is_known & (np.abs(pieces * each - whole) <= 0.006 * pieces + 0.005)
                if fits.sum() >= max(2, 0.6 * is_known.sum(), 0.3 * len(rows)):
                    found.append((count, price, amount))
        return sorted(found, key=lambda t: (not names.QUANTITY(t[0].name), np.nanmedian(t[0].figures)))

    @property
    def is_evident(self) -> bool:
        """Whether the values leave no doubt that there is money."""
        return bool(
            self._triples or (self._numbers and (self._currencies or any(map(_has_signs, self._numbers))))
        )

    def _per(self, money: Column, quantity: Column, exactly: bool = False) -> Per | None:
        """Take two lines of one product in different quantities: is the money the same, or in proportion?"""
        rows = np.arange(len(money.codes) - 1)
        first, second = self.found.alike(self.product) if self.product else (rows, rows + 1)
        with np.errstate(all="ignore"):
            more, dearer = (np.log(c.figures[first] / c.figures[second]) for c in (quantity, money))
        differ = np.isfinite(more) & np.isfinite(dearer) & (more != 0)
        currency = self.plan.roles.get("currency")
        if currency := currency or (Column(currency_signs(money.cells)) if _has_signs(money) else None):
            differ &= currency.codes[first] == currency.codes[second]
        more, dearer = more[differ], dearer[differ]
        same, in_step = ((np.abs(dearer - power * more) < 0.005).sum() for power in (0, 1))
        if self.product and same >= max(3, 0.6 * len(more), 4 * in_step):
            return "piece"
        if in_step >= max(3, 0.3 * len(more), 4 * same):
            return "line"
        if exactly or len(more) < 10:
            return None
        slope = more @ dearer / (more @ more)
        doubt = 3 * np.std(dearer - slope * more) / np.sqrt(more @ more)
        return "line" if slope - doubt > 0.4 and slope > 0.6 else "piece" if slope + doubt < 0.6 else None

    # The roles, one after the other.

    def _quantity(self) -> None:
        if not self._is_open("quantity"):
            return
        own = [c for c in self._free() if c.file == self.plan.main]
        if self._triples and (count := self._triples[0][0]) in own:
            _, price, amount = self._triples[0]
            self.plan.give("quantity", count, f"times “{price.name}”, it gives “{amount.name}”")
        elif named := [column for column in own if names.QUANTITY(column.name)]:
            self.plan.give("quantity", max(named, key=lambda c: not self.is_of_order(c)), "by its name")
        else:
            self._unnamed_quantity([c for c in own if _could_count(c) and not self.is_of_order(c)])

    def _unnamed_quantity(self, counts: list[Column]) -> None:
        money = [c for c in self._free() if c not in counts and not names.BESIDE_REVENUE(c.name)]
        for count in counts:
            if grows := next((c for c in money if self._per(c, count) == "line"), None):
                self.plan.give("quantity", count, f"“{grows.name}” grows in step with it")
                return
        if len(money) != 1 or names.REVENUE(money[0].name) or not self.product:
            return
        for count in counts:
            is_other = count.is_amount and not names.spaced(count.name).startswith("amount")
            varies = not self.found.of(self.product, count).is_exact and not names.LINE(count.name)
            if varies and not is_other and self._per(money[0], count) == "piece":
                self.plan.give("quantity", count, "small whole numbers beside a price")
                answers = {"It is": {"quantity": count.ref}, "It is not": {"quantity": ""}}
                self.plan.ask(
                    f"Is “{count.name}” the quantity? “{money[0].name}” is multiplied by it.", answers
                )
                return

    def _revenue(self) -> None:
        if self.plan.roles.keys() & {"amount", "price"} or all(
            r in self.settled for r in ("amount", "price")
        ):
            return
        quantity, lines = (
            self.plan.roles.get("quantity"),
            [c for c in self._free() if not self.is_of_order(c)],
        )
        products = {amount: price for count, price, amount in self._triples if count is quantity}
        products = {
            c: price for c, price in products.items() if c in lines and not names.BESIDE_REVENUE(c.name)
        }
        able = [c for c in lines if not names.BESIDE_REVENUE(c.name) and c not in products.values()]
        amounts = [c for c in able if (names.REVENUE(c.name) or c in products) and not self._of_customer(c)]
        prices = [column for column in able if names.UNIT_PRICE(column.name)]
        totals = [c for c in self._free(names.REVENUE) if c not in lines and not names.BESIDE_REVENUE(c.name)]
        no_amount, no_price = map(self.settled.is_refused, ("amount", "price"))
        if not no_amount and (balanced := self._cost_and_profit_add_up_to(able)):
            self.plan.give("amount", balanced, "its cost and its profit add up to it")
        elif amounts and not no_amount:
            self._take_amount(max(amounts, key=lambda c: (*_net_first(c), c in products)), products, able)
        elif prices and not no_price:
            own_first = max(
                prices, key=lambda c: (c.file == self.plan.main, not names.LIST_PRICE(c.name), _net_first(c))
            )
            self._take_price(own_first)
        elif "total" in self.plan.roles or no_amount or no_price:
            return
        elif totals and self._is_open("total"):
            self.plan.give("total", max(totals, key=_net_first), "the same on every line of an order")
        elif quantity and (costs := [c for c in lines if names.COST(c.name)]):
            self._take_price(costs[0])
        else:
            self._unnamed_revenue([c for c in self._free() if not names.BESIDE_REVENUE(c.name)])

    def _cost_and_profit_add_up_to(self, able: list[Column]) -> Column | None:
        sums = [c.figures + p.figures for c in self._free(names.COST) for p in self._free(names.PROFIT)]
        fits = (c for c in able for total in sums if np.nanmedian(np.abs(c.figures - total)) < 0.02)
        return next(fits, None)

    def _take_amount(self, amount: Column, products: dict[Column, Column], able: list[Column]) -> None:
        quantity = self.plan.roles.get("quantity")
        if amount not in products and quantity and self._per(amount, quantity, exactly=True) == "piece":
            self.plan.give("price", amount, "the same for a product, whatever the quantity")
            return
        why = "by its name"
        if quantity and amount in products:
            why = f"“{quantity.name}” times “{products[amount].name}”"
            self.plan.leave_out(products[amount], "the price of one piece")
        rivals = [c for c in able if c is not amount and not _is_named(c) and not _mostly_zero(c)]
        if net := next((column for column in rivals if _is_net_of(column, amount)), None):
            amount, why = net, f"“{amount.name}” less discounts"
        self.plan.give("amount", amount, why)
        if quantity and not net and not names.REVENUE(amount.name):
            self._ask_which(amount, [column for column in rivals if self._per(column, quantity) == "line"])

    def _take_price(self, price: Column) -> None:
        quantity = self.plan.roles.get("quantity")
        per = self._per(price, quantity) if quantity and price.file == self.plan.main else "piece"
        if per == "line":
            self.plan.give("amount", price, "it grows in step with the quantity")
            return
        is_sure = per and quantity and price.file == self.plan.main
        self.plan.give("price", price, "it does not grow with the quantity" if is_sure else "by its name")
        if quantity and not per and not names.EACH(price.name) and (np.abs(quantity.numbers) > 1).any():
            self.plan.ask(
                f"Is “{price.name}” for one piece, or for the whole line? It is multiplied by "
                f"“{quantity.name}”.",
                {"For one piece": {"price": price.ref}, "For the whole line": {"amount": price.ref}},
            )

    def _unnamed_revenue(self, columns: list[Column]) -> None:
        able = [c for c in columns if not c.is_amount and not _mostly_zero(c) and c.file == self.plan.main]
        able = [
            c for c in able if _looks_priced(c) or (not _could_count(c) and not c.is_code and c.distinct > 1)
        ]
        if not able or not (self.keys.date or "quantity" in self.plan.roles or _looks_priced(able[0])):
            return
        best = max(
            able,
            key=lambda c: (_has_signs(c), not self.is_of_order(c), _looks_priced(c), np.nanmean(c.figures)),
        )
        if self.is_of_order(best):
            self.plan.give("total", best, "the same on every line of an order")
        elif "quantity" in self.plan.roles:
            self._take_price(best)
        else:
            self.plan.give("amount", best, "the only column that looks like money")
        if len(able) > 1 or not _looks_priced(best):
            self._ask_which(best, [column for column in able if column is not best], always=True)

    def _other_total(self) -> None:
        """An order's own total may hold shipping and tax. Only the user knows which they call revenue."""
        roles, order = self.plan.roles, self.keys.order
        totals = [c for c in self._free(names.REVENUE) if self.is_of_order(c) and not _is_part(c)]
        if not (order and totals and self._is_open("total")) or not roles.keys() & {"amount", "price"}:
            return
        total, factors = totals[0], ("quantity", "price") if "price" in roles else ("amount",)
        worth = np.prod([np.nan_to_num(roles[role].figures) for role in factors if role in roles], axis=0)
        codes, firsts = np.unique(order.column.codes, return_index=True)
        lines, stated = np.bincount(order.column.codes + 1, worth)[codes + 1], total.figures[firsts]
        is_near = (stated > lines / 2) & (stated < 2 * lines)
        if is_near.mean() > 0.8 and (stated > lines + 0.011).mean() > 0.1:
            text = f"“{total.name}” is often more than an order's lines come to, as with shipping or tax."
            answers = {"Goods only": {"total": ""}, "All that was paid": {"total": total.ref}}
            self.plan.ask(f"{text} Which is your revenue? It is taken from the lines.", answers)

    def _ask_which(self, taken: Column, others: list[Column], always: bool = False) -> None:
        role = next(role for role, column in self.plan.roles.items() if column is taken)
        if others or always:
            answers = {f"“{taken.name}”": {role: taken.ref}}
            answers |= {f"“{column.name}”": {"amount": column.ref} for column in others[:4]}
            text = f"Which column is the revenue? No name says, so it is taken from “{taken.name}”."
            self.plan.ask(text, answers | {"None": {"amount": "", "price": ""}})

    def _currency(self) -> None:
        if self._is_open("currency") and self._currencies:
            self.plan.give("currency", max(self._currencies, key=lambda c: c.distinct), "it holds currencies")

    @cached_property
    def _currencies(self) -> list[Column]:
        return list(filter(is_currency, self.columns))

    def _converted(self) -> None:
        """Beside amounts in several currencies, the same amounts at one rate for each."""
        currency, amount = self.plan.roles.get("currency"), self._revenue_column
        if not (currency and amount) or "currency" in self.settled:
            return
        role = next(role for role, column in self.plan.roles.items() if column is amount)
        is_converted = names.CONVERTED(amount.name)
        for other in [] if is_converted else self._free():
            if rates := _rates(amount, other, currency):
                spreads = {column: _spread(column, currency) for column in (amount, other)}
                if role not in self.settled and (
                    names.CONVERTED(other.name) or spreads[other] < spreads[amount]
                ):
                    self.plan.give(role, other, f"“{amount.name}” in one currency, at {rates} rates")
                is_converted = role not in self.settled or spreads[amount] < spreads[other]
                break
        if is_converted:
            self.plan.take_back("currency")
            singles = [column for column in self._currencies if column.distinct == 1]
            if single := max(singles, key=lambda column: names.CONVERTED(column.name), default=None):
                self.plan.give("currency", single, "the currency of the converted amounts")
            if single is not currency:
                self.plan.leave_out(currency, "the amounts are converted")
            if (refund := self.plan.roles.get("refund")) and not names.CONVERTED(refund.name):
                same = [column for column in self._free(names.REFUND) if names.CONVERTED(column.name)]
                self.plan.give("refund", next(iter(same), refund), "by its name")

    def _refund(self) -> None:
        named = [c for c in self._free(names.REFUND) if c.kind == "number" or names.SUM(c.name)]
        if self._is_open("refund") and named:
            self.plan.give("refund", min(named, key=self.is_of_order), "by its name")

    def _refund_date(self) -> None:
        revenue = self.plan.roles.get("amount") or self.plan.roles.get("total")
        if revenue and self._is_open("refund"):
            for column in self._free():
                if not _is_named(column) and _is_paid_back(column, revenue):
                    self.plan.give("refund", column, f"mostly nothing, and else all of “{revenue.name}”")
                    answers = {"It is": {"refund": column.ref}, "It is not": {"refund": ""}}
                    self.plan.ask(f"Is “{column.name}” what was refunded? It is subtracted.", answers)
                    break
        dates = [column for column in self.columns if column.kind == "date" and names.REFUND(column.name)]
        if "refund" not in self.plan.roles:
            self.plan.take_back("refund_date")
        elif dates and self._is_open("refund_date"):
            self.plan.give("refund_date", dates[0], "by its name")

    def _discount(self) -> None:
        """An amount is mostly net of discounts already. Quantity times price is not."""
        amount, price = self.plan.roles.get("amount"), self.plan.roles.get("price")
        named = [
            c for c in self._free(names.DISCOUNT) if not self._of_customer(c) and np.nanmax(np.abs(c.numbers))
        ]
        if not (named and self._is_open("discount", "discount_rate")) or "total" in self.plan.roles:
            return
        column = min(named, key=self.is_of_order)
        each = price or next((each for _, each, whole in self._triples if whole is amount), None)
        is_list_price = self._is_list_price(each, column) if each else None
        if amount and not (names.GROSS(amount.name) or (is_list_price and self._ignores(amount, column))):
            return
        if not amount and (not price or names.NET(price.name) or is_list_price is False):
            return
        if whole := percent_of(column):
            self.plan.give("discount_rate", column, "a share, between none and all")
            return
        worth = (amount or price or column).figures
        if price and (quantity := self.plan.roles.get("quantity")):
            worth = worth * quantity.figures
        could_be_percent = not names.SUM(column.name) and column.is_whole and np.nanmax(column.numbers) <= 100
        is_percent = could_be_percent and bool(
            ((column.figures > np.abs(worth)).any() and np.nanmedian(column.figures) <= 40)
            or not (column.numbers % 5).any()
        )
        self.plan.give("discount_rate" if is_percent else "discount", column, "by its name")
        if could_be_percent and not whole:
            answers = {"In percent": {"discount_rate": column.ref}, "An amount off": {"discount": column.ref}}
            taken = "in percent" if is_percent else "an amount"
            text = f"Is “{column.name}” in percent, or an amount off? It is taken to be {taken}."
            self.plan.ask(text, answers if is_percent else dict(reversed(answers.items())))

    def _is_list_price(self, price: Column, discount: Column) -> bool | None:
        """Whether a product has the same price with a discount as without, or always has it taken off."""
        if not self.product:
            return None
        first, second = self.found.alike(self.product)
        offs = np.nan_to_num(discount.figures)
        differ = offs[first] != offs[second]
        same = (price.codes[first] == price.codes[second])[differ]
        is_steady = (price.codes[first] == price.codes[second])[~differ].sum() > (~differ).sum() / 2
        return None if len(same) < 5 else True if same.mean() >= 0.5 else False if is_steady else None

    def _ignores(self, amount: Column, discount: Column) -> bool:
        """Whether it is quantity times price even in the rows with a discount."""
        count, price = next(triple[:2] for triple in self._triples if triple[2] is amount)
        rows = np.nan_to_num(discount.figures) != 0
        return bool(np.isclose(count.figures * price.figures, amount.figures, rtol=0.002)[rows].mean() > 0.9)

    def _cost(self) -> None:
        if not self._is_open("cost", "unit_cost", "profit"):
            return
        quantity, revenue = self.plan.roles.get("quantity"), self._revenue_column
        profits = [c for c in self._free(names.PROFIT) if c.share("%") < 0.5 and not self._of_customer(c)]
        costs = [c for c in self._free(names.COST) if not self.is_of_order(c)]
        profits = [
            column
            for column in profits
            if "margin" not in names.spaced(column.name) or not (costs or percent_of(column))
        ]
        if profits:
            self.plan.give("profit", profits[0], "by its name")
        elif costs and revenue:
            pers = {
                c: self._per(c, quantity) if quantity and c.file == self.plan.main else None for c in costs
            }
            cost = max(costs, key=lambda column: (pers[column] == "line", column.file == self.plan.main))
            is_each = names.EACH(cost.name) or cost.file != self.plan.main or "price" in self.plan.roles
            is_each = pers[cost] == "piece" if pers[cost] else is_each
            self.plan.give("unit_cost" if is_each else "cost", cost, "by its name")


def is_currency(column: Column) -> bool:
    is_few = column.kind == "category" and column.distinct <= 60 and not names.PLACE(column.name)
    return is_few and column.share(f"(?i)^(?:{CURRENCY})$") >= 0.9


def percent_of(column: Column) -> Literal[1, 100] | None:
    """The number that stands for all, if the column is a rate. Unlike an amount, it never exceeds that."""
    if column.kind != "number" or column.distinct < 2 or np.nanmin(column.numbers) < 0:
        return None
    is_named, most = names.RATE(column.name) or "%" in column.name, np.nanmax(column.numbers)
    if column.share("%") > 0.5 or (is_named and 1 < most <= 100):
        return 100
    return 1 if most <= 1 and (is_named or not names.SUM(column.name)) else None


def revenue_in_words(roles: Mapping[str, Any]) -> str | None:
    """From the column of each role."""
    named = {role: f"“{column}”" for role, column in roles.items() if column}
    factors = ("quantity", "price") if "price" in named else ("amount",)
    revenue = " × ".join(named[role] for role in factors if role in named)
    if "total" in named:
        revenue = f"each order's {named['total']}" + f", shared among its lines by {revenue}" * bool(revenue)
    less = listed(named[role] for role in ("discount", "discount_rate", "refund") if role in named)
    return f"Revenue is {revenue}{f', less {less}' if less else ''}." if revenue else None


def describe_money(plan: Plan) -> None:
    """In a sentence, and with the keys that go with the roles."""
    if rate := plan.roles.get("discount_rate"):
        plan.keys["sales"]["percent_of"] = percent_of(rate) or (100 if np.nanmax(rate.numbers) > 1 else 1)
    if sentence := revenue_in_words({role: column.name for role, column in plan.roles.items()}):
        plan.say(sentence)
    if (quantity := plan.roles.get("quantity")) and (quantity.numbers <= 0).any():
        plan.say(
            f"Rows where “{quantity.name}” is zero or less are returns: they give no items, and "
            "are subtracted."
            if (quantity.numbers < 0).any()
            else f"Rows where “{quantity.name}” is zero are no purchases, and give no items."
        )


def _is_named(column: Column) -> bool:
    return column.is_amount or names.BESIDE_REVENUE(column.name)


def _is_part(column: Column) -> bool:
    return names.BESIDE_REVENUE(column.name) or names.GROSS(column.name)


def _net_first(column: Column) -> tuple[bool, ...]:
    name = column.name
    return names.CONVERTED(name), names.REVENUE(name), names.NET(name), not names.GROSS(name)


def _could_count(column: Column) -> bool:
    numbers = column.figures[~np.isnan(column.figures)]
    is_whole = column.distinct > 1 and (numbers % 1 == 0).all() and not _has_signs(column)
    return bool(is_whole and 1 <= np.median(numbers) <= 12 and np.abs(numbers[numbers != 0]).min() <= 2)


def _has_signs(column: Column) -> bool:
    return currency_signs(column.taste).count() > len(column.taste) / 2


def _looks_priced(column: Column) -> bool:
    return column.share(r"[.,]\d\d?\D*$") > 0.3 or _has_signs(column)


def _mostly_zero(column: Column) -> bool:
    return bool(np.nan_to_num(column.figures).astype(bool).mean() < 0.5)


def _is_net_of(net: Column, gross: Column) -> bool:
    """Often the same, and else a little less."""
    with np.errstate(all="ignore"):
        shares = net.figures / gross.figures
    shares = shares[np.isfinite(shares)]
    return bool(len(shares) and 0.2 <= (shares == 1).mean() < 1 and shares.max() <= 1 and shares.min() > 0.2)


def _is_paid_back(column: Column, revenue: Column) -> bool:
    rows = np.flatnonzero(np.nan_to_num(column.figures))
    paid_back, paid = np.abs(column.figures[rows]), revenue.figures[rows]
    return (
        _mostly_zero(column)
        and len(rows) >= 2
        and (paid_back <= paid).all()
        and (paid_back == paid).mean() >= 0.5
    )


def _by_currency(numbers: np.ndarray, currency: Column) -> list[np.ndarray]:
    groups = (numbers[np.isfinite(numbers) & (currency.codes == code)] for code in range(currency.distinct))
    return [group for group in groups if len(group)]


def _rates(first: Column, second: Column, currency: Column) -> int:
    """How many rates turn one column into the other, if that takes one for each currency."""
    with np.errstate(all="ignore"):
        groups = _by_currency(np.log(second.figures / first.figures), currency)
    are_steady = len(groups) > 1 and all(np.std(group) < 0.06 for group in groups)
    return len(groups) if are_steady and np.ptp([np.mean(group) for group in groups]) > 0.03 else 0


def _spread(column: Column, currency: Column) -> float:
    """How far the usual amounts of the currencies lie apart. Once converted, they lie close."""
    with np.errstate(all="ignore"):
        return float(np.ptp([np.mean(group) for group in _by_currency(np.log(column.figures), currency)]))
