"""What the main table and each related one add to the description."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sushi.inference import names
from sushi.inference.choices import Choices
from sushi.inference.columns import Column
from sushi.inference.consent import find_consent
from sushi.inference.dependencies import Dependencies
from sushi.inference.features import BINS, TableFeatures, add_discount
from sushi.inference.joins import Link, find_link, title_of, widened
from sushi.inference.keys import (
    Key,
    Product,
    find_guests,
    find_keys,
    find_product,
    first_line_fields,
    last_day,
)
from sushi.inference.money import MoneyFinder, describe_money, is_currency, percent_of
from sushi.inference.plan import Plan, quoted
from sushi.inference.platforms import Settled
from sushi.inference.privacy import is_personal
from sushi.inference.sampling import Sample
from sushi.inference.statuses import find_status, is_status, leave_out_undone, only_says_yes
from sushi.inference.transactions import Transaction, choose_transaction
from sushi.schema.description import ITEM
from sushi.sources.layout import missing_column
from sushi.wording import counted, percent, plural

Summaries = dict[str, dict[str, object]]

_FEW_FEATURES = 6


class Describer:
    """Roles are looked for in the main table with its lookups joined on; features in each table alone."""

    def __init__(self, plan: Plan, main: Sample, links: Sequence[Link], choices: Choices) -> None:
        self.plan, self.links, self.choices = plan, links, choices
        self.wide = wide = widened(main, links)
        plan.refs = {(column.file, column.name): column.ref for column in wide}
        ours = {(column.file, column.name): column for column in wide}
        lookups = (link for link in links if link.is_lookup and (link.home.name, link.ours.name) in ours)
        plan.keyed_by = {link.other.name: ours[link.home.name, link.ours.name] for link in lookups}
        self.settled = Settled(wide, choices)
        self.keys = find_keys(wide, self.settled, plan.keyed_by)
        self.transaction: Transaction = choose_transaction(plan, wide, self.keys, links, choices)
        self.summaries: Summaries = {}
        """The recency, frequency and spend features that are on offer."""

    def describe(self) -> None:
        plan, wide, keys, transaction = self.plan, self.wide, self.keys, self.transaction
        if self.settled.export.name:
            plan.say(f"{wide.name} has the columns of {self.settled.export.name}.")
            for name in (wide.name, *wide.spec.more):
                plan.read(name, date_order=wide.spec.date_order or self.settled.export.date_order)
        if keys.date and keys.date.kind == "date":
            plan.today = dt.date(1970, 1, 1) + dt.timedelta(last_day(keys.date))
        order_fields = self._spread_order_fields()
        found = Dependencies(wide, [key.column for key in keys.grouping])
        is_grouped = bool(
            transaction.key and (transaction.key.repeats or transaction.shape in ("lines", "baskets"))
        )
        self._give_keys()
        money = MoneyFinder(plan, self._open(), keys, None, found, self.settled, order_fields)
        are_sales = transaction.shape in ("lines", "rows") and self._holds_sales(money)
        product = self._find_product(found, is_grouped, are_sales)
        if are_sales:
            self._give_sales(replace(money, product=product and product.column), product)
        else:
            self._give_people()
        self._set_keys_aside()
        group = transaction.key.column if transaction.key and is_grouped else None
        customer, is_flags = keys.customer and keys.customer.column, transaction.shape == "flags"
        are_purchases = are_sales or transaction.shape == "baskets"
        features = TableFeatures(
            plan, wide, found, self.links, group, are_purchases, customer, product, is_flags
        )
        self._assign(features)
        for link in self.links:
            self._describe_other(link)
        if transaction.shape == "baskets":
            plan.reasons.setdefault((wide.name, ITEM), "The items of each line.")
        self._describe_time(product, is_grouped)
        find_consent(plan, wide, self.settled)
        plan.write_roles()
        self._join_what_is_used()

    def _open(self) -> list[Column]:
        return [column for column in self.wide if self.plan.is_open(column)]

    def _assign(self, features: TableFeatures) -> None:
        for name in self.choices.words:
            if not self.wide.present([name]):
                raise missing_column(self.wide.name, name, list(self.wide.columns))
        features.words = features.sample.present(self.choices.words)
        features.assign()

    # Roles.

    def _give(self, role: str, column: Column | None, why: str) -> None:
        if column:
            self.plan.give(role, column, self.settled.why(role) if role in self.settled else why)

    def _give_keys(self) -> None:
        keys, plan = self.keys, self.plan
        if self.transaction.shape == "baskets":
            return
        if keys.order:
            self._give(
                "order",
                keys.order.column,
                "its lines belong together" if keys.order.repeats else "by its name",
            )
            plan.keys["sales"]["order"] = [column.ref for column in (keys.order.column, *keys.within)]
        if keys.order and keys.within:
            numbers = keys.order.column.name
            plan.say(
                f"“{numbers}” starts again for each {quoted(keys.within)}, so they make an order together."
            )
        if keys.customer:
            why = "by its name" if names.CUSTOMER(keys.customer.column.name) else "it tells whose a row is"
            self._give("customer", keys.customer.column, why)
        self._give("date", keys.date, "for periods and all that happens over time")
        for column in self.wide.present(self.settled.export.ignored):
            if plan.is_open(column) and column not in self.settled.taken:
                plan.leave_out(column, "about running the shop")

    def _holds_sales(self, money: MoneyFinder) -> bool:
        """Whether its rows are purchases. In a table of people, what they spent so far is a trait."""
        keys, own = self.keys, [column for column in self.wide if column.file == self.wide.name]
        if keys.order or (keys.customer and keys.customer.repeats):
            return True
        if any(map(self.settled.column, ("amount", "price", "total", "product", "quantity"))):
            return True
        numbers = [column.name for column in own if column.kind in ("number", "flag")]
        has_money = any(names.REVENUE(name) or names.UNIT_PRICE(name) for name in numbers)
        has_goods = any(
            names.PRODUCT(c.name) and (c.kind != "number" or c.is_code) and c.kind != "flag" for c in own
        )
        if has_goods and (
            any(map(names.QUANTITY, numbers))
            or (keys.date and has_money)
            or self.transaction.shape == "lines"
        ):
            return True
        if not keys.date or any(
            names.PERSONAL(c.name) or names.OUTCOME(c.name) or names.BIRTH(c.name) for c in own
        ):
            return False
        if keys.customer:
            return has_money and keys.row is not None and keys.row.column is not keys.customer.column
        return money.is_evident or (has_money and not any(map(is_personal, own)))

    def _find_product(self, found: Dependencies, is_grouped: bool, are_sales: bool) -> Product | None:
        given = self.settled.column("product")
        if not (is_grouped or are_sales) or ("product" in self.settled and not given):
            return None
        linked = [link.ours for link in self.links if link.is_lookup and link.home.name == self.wide.name]
        spent = {*self.transaction.key_columns, *self.keys.within, *self.settled.taken} - {given}
        own = [c for c in self._open() if c.file == self.wide.name and c not in spent]
        hints = (names.STORE, names.STAFF, names.DATE)
        others = {
            c for c in own if any(hint(c.name) for hint in hints) or (c not in linked and is_personal(c))
        }
        others |= {c for c in own if is_status(c) or is_currency(c)} if are_sales else set()
        able = [c for c in own if c not in others or (names.PRODUCT(c.name) and not is_personal(c))]
        if not is_grouped or (self.keys.order and not self.keys.order.repeats):
            # A payment's description is often a text of its own, such as "Order 1001".
            able = [c for c in able if c.filled < 30 or c.distinct < 0.9 * c.filled or c in linked]
        product = find_product(able, found, linked, given, is_alone=len(self.wide.columns) == 2)
        if product is None or given or names.PRODUCT(product.column.name) or names.GOODS(product.column.name):
            return product
        # Where a row is a whole order, any of its columns may vary: only a price of its own tells a product.
        has_lines = (
            not are_sales
            or bool(self.keys.order and self.keys.order.repeats)
            or (is_grouped and not self.keys.order)
        )
        prices = [
            column
            for column in own
            if column.kind == "number" and column.distinct > 1 and column is not product.column
        ]
        has_price = any(found.of(product.column, price).is_certain for price in prices[:20])
        return product if has_lines or has_price else None

    def _give_sales(self, money: MoneyFinder, product: Product | None) -> None:
        plan, keys = self.plan, self.keys
        if product:
            self._give("product", product.column, "what a line is about")
            money.columns = [
                c for c in money.columns if c not in (product.column, product.label, *product.twins)
            ]
        money.columns = [c for c in money.columns if c not in (*self.transaction.key_columns, *keys.within)]
        money.assign()
        describe_money(plan)
        for column in find_status(plan, self.wide, self._open(), self.settled):
            if plan.is_open(column):
                plan.leave_out(column, "only tells which rows were returned or cancelled")
        has_money = bool(plan.roles.keys() & {"amount", "price", "total"})
        if (
            keys.row
            and not (keys.order or product or "order" in self.settled)
            and has_money
            and not plan.role_of(keys.row.column)
        ):
            self._give("order", keys.row.column, "each row is one")
        if "order" not in plan.roles and keys.customer and keys.date:
            stores = (c for c in self.wide if c.file == plan.main and names.STORE(c.name) and not c.is_amount)
            store = self.settled.column("store") if "store" in self.settled else next(stores, None)
            plan.keys["sales"]["store"] = store and store.ref
            together = f"of one day{f' and one “{store.name}”' if store else ''}"
            plan.say(f"With no order number, a {keys.customer.unit}'s rows {together} are one order.")
        self._give_guests()
        self._count_order_fields_once(money)
        for role in ("amount", "total", "quantity", "profit", "refund"):
            if (figure := plan.roles.get(role)) and not (role == "amount" and "total" in plan.roles):
                plan.add("measures", [figure.name], plan.main, column=figure.ref)
        if (rate := plan.roles.get("discount_rate")) and percent_of(rate):
            add_discount(plan, rate)
        plan.keys["sales"]["rates"] = self.settled.values.get("rates") or {}

    def _give_people(self) -> None:
        key = self.transaction.key
        if (
            key
            and not self.keys.customer
            and self.plan.keys["unit"] == "customer"
            and "customer" not in self.settled
        ):
            self._give("customer", key.column, "each row is one")

    def _give_guests(self) -> None:
        plan, customer = self.plan, self.keys.customer
        if not customer:
            return
        guests, contact = find_guests(self.wide, customer.column)
        guests = [value for value in self.settled.values.get("guests", guests) if value]
        contact = self.settled.column("guest_id") if "guest_id" in self.settled else contact
        plan.keys["sales"] |= {"guests": guests, "guest_id": contact and contact.ref}
        name, blanks = customer.column.name, self.wide.blanks[customer.column.name]
        told = f"are told apart by “{contact.name}”" if contact else f"stay in, with no {customer.unit}"
        if guests:
            plan.say(f"Rows whose “{name}” is {quoted(guests, 'or')} are guests'. They {told}.")
        if (
            blanks
            and customer.column.file == plan.main
            and name not in plan.keys["files"][plan.main].get("order_fields", ())
        ):
            plan.say(
                f"“{name}” is missing in {counted(blanks, 'row')} ({percent(blanks / self.wide.rows)}). "
                f"They {told}."
            )

    def _spread_order_fields(self) -> list[Column]:
        """Give every line of the sample its order's values, as building will."""
        order = self.keys.order
        if not order or self.keys.within or self.transaction.shape == "baskets":
            return []
        own = [column for column in self.wide if column.file == self.wide.name and column is not order.column]
        own = [
            c
            for c in own
            if c not in map(self.settled.column, ("product", "quantity", "price", "amount", "discount"))
        ]
        once = [column for column in first_line_fields(self.wide, order.column) if column in own]
        # One sparse column proves nothing; one that is filled once in nearly every order shows the layout.
        if any(column.filled >= 0.9 * order.column.distinct for column in once):
            # Orders of one line cannot tell, so a field that only they fill is the order's too.
            is_single = np.append(order.column.counts == 1, False)[order.column.codes]
            of_lines = (names.PRODUCT, names.QUANTITY, names.UNIT_PRICE)
            once += [c for c in own if c not in once and c.filled and is_single[c.codes >= 0].all()]
            once = [
                c
                for c in once
                if c.filled >= 0.9 * order.column.distinct or not any(h(c.name) for h in of_lines)
            ]
            self.plan.say(
                f"Filled on one line of each {order.unit}, and taken for all its lines: {quoted(once)}."
            )
        else:
            once = []
        once += [
            column for column in self.wide.present(self.settled.export.order_fields) if column not in once
        ]
        for column in once:
            column.spread(order.column)
        if once:
            self.plan.read(
                self.wide.name, order=order.column.ref, order_fields=[column.name for column in once]
            )
        return once

    def _count_order_fields_once(self, money: MoneyFinder) -> None:
        order, plan = self.keys.order, self.plan
        if not order or self.keys.within:
            return
        sums = [plan.roles[role] for role in ("total", "refund", "discount") if role in plan.roles]
        sums += [
            c for c in self._open() if c.kind == "number" and (names.MONEY(c.name) or names.REVENUE(c.name))
        ]
        own = (c for c in sums if c.file == plan.main and c not in money.order_fields)
        if repeated := [c for c in own if c is plan.roles.get("total") or money.is_of_order(c)]:
            plan.read(
                plan.main,
                order=order.column.ref,
                order_fields=[c.name for c in money.order_fields + repeated],
            )
            plan.say(f"{quoted(repeated)}: the same on every line of an order, and so counted once.")

    def _set_keys_aside(self) -> None:
        plan, key, customer = self.plan, self.transaction.key, self.keys.customer
        if customer and not (key and key.column is customer.column):
            plan.keys["keep"].append(customer.column.ref)
        numbering = (
            c for c in self.wide if (names.CUSTOMER(c.name) or names.ORDER(c.name)) and names.ID(c.name)
        )
        for column in (*self.transaction.key_columns, *(c for c in numbering if c not in self.keys.within)):
            if plan.is_open(column):
                plan.leave_out(column, "ids or codes")
        date = self.keys.date
        if date and (hung_on := plan.keyed_by.get(date.file)) and plan.is_open(hung_on):
            plan.say(f"The date comes from {date.file}, by “{hung_on.name}”.", [hung_on])
            for column in self.wide:
                if column.file == date.file and plan.is_open(column):
                    plan.leave_out(column, "parts of the date")

    # The other tables.

    def _key_of(self, link: Link) -> tuple[str, Key] | None:
        """Whose rows a table holds, if it hangs on the order, the customer or the transaction."""
        keys = {"customer": self.keys.customer, "order": self.keys.order, "own": self.transaction.key}
        place = link.home.name, link.ours.name
        return next(
            ((of, key) for of, key in keys.items() if key and (key.column.file, key.column.name) == place),
            None,
        )

    def _describe_other(self, link: Link) -> None:
        """A table about the same customers or orders as the main one. Lookups of other columns are done."""
        plan, other, file = self.plan, link.other, link.other.name
        if (whose := self._key_of(link)) is None:
            if not link.is_lookup:
                plan.unused[file] = (
                    f"it has several rows for each “{link.ours.name}”, which is no order or customer"
                )
            return
        (of, key), title = whose, title_of(file) or file
        is_ours, rest = self.transaction.key == key, [c for c in other if c is not link.theirs]
        has_columns = not all(only_says_yes(column) and plan.is_open(column) for column in rest)
        is_outcome = link.coverage < 0.99 and (not has_columns or names.OUTCOME(title))
        if link.is_lookup and has_columns and not is_outcome:
            self._join(link)
        elif not (is_outcome or has_columns):
            return
        else:
            plan.read(file, id=link.theirs.name, of=None if is_ours else of)
        covered = "" if link.coverage > 0.99 else f", for about {percent(link.coverage)} of its rows"
        scope = f" Only those with rows in {plan.main} count." * (
            is_ours and "key" in plan.keys["files"][file]
        )
        plan.say(
            f"{file} is joined to {link.home.name} by “{link.ours.name}”{covered}.{scope}", [link.theirs]
        )
        if is_outcome:
            plan.add("outcomes", [title], file)
            plan.say(f"Being listed in {file} is an outcome.", rest)
        elif link.is_lookup:
            self._assign(
                TableFeatures(plan, other, Dependencies(other), self.links, are_purchases=of == "order")
            )
        else:
            self._describe_history(link)

    def _describe_history(self, link: Link) -> None:
        """Several rows for each, such as a customer's campaigns. It may share the main table's lookups."""
        plan, other = self.plan, link.other
        found, free = Dependencies(other, [link.theirs]), [c for c in other if c is not link.theirs]
        for column in leave_out_undone(plan, free, other.name):
            plan.leave_out(column, "only tells which rows were returned or cancelled")
        if count := next((c for c in free if names.QUANTITY(c.name) and c.kind in ("number", "flag")), None):
            test = {"column": count.name, "file": other.name, "above": 0}
            plan.keys["filters"].append(test | {"reason": "returned or not bought"})
        elsewhere = [each.other for each in self.links if each.is_lookup and each.home is not other]
        shared = (find_link(other, table) for table in elsewhere)
        links = [*self.links, *(each for each in shared if each and each.is_lookup and each.ours in free)]
        linked = [each.ours for each in links if each.home is other]
        able = [
            column
            for column in free
            if plan.is_open(column) and (column in linked or not is_personal(column))
        ]
        product = find_product(able, found, linked, None, is_alone=len(free) == 1)
        self._assign(
            TableFeatures(plan, other, found, links, link.theirs, customer=link.theirs, product=product)
        )

    def _join(self, link: Link) -> None:
        to = None if link.home.name == self.plan.main else link.home.name
        self.plan.read(link.other.name, key=link.theirs.name, matches=link.ours.name, to=to)

    def _join_what_is_used(self) -> None:
        """A lookup that lends a column to the table it hangs on is joined, with all that lie between."""
        plan, hangs = self.plan, {link.other.name: link for link in self.links if link.is_lookup}
        named = {
            *plan.keys["keep"],
            *(test["column"] for test in plan.keys["filters"] if not test.get("file")),
        }
        named |= {name for name in plan.keys["sales"].values() if isinstance(name, str)} | {
            plan.keys.get("date")
        }
        borrowed = [(column.file, plan.main) for column in self.wide if column.ref in named]
        for name, hierarchy in plan.keys["hierarchies"].items():
            if (table := hierarchy.get("file")) in hangs:
                labels = [
                    f.get("label") for f in plan.keys["features"].values() if f.get("hierarchy") == name
                ]
                levels = {*labels, *(level for branch in hierarchy["levels"] for level in branch)}
                borrowed += [
                    (c.file, table) for c in widened(hangs[table].other, self.links) if c.ref in levels
                ]
        for file, top in borrowed:
            while file != top:
                self._join(hangs[file])
                file = hangs[file].home.name

    # Time.

    def _describe_time(self, product: Product | None, is_grouped: bool) -> None:
        plan, date = self.plan, self.keys.date
        if self.transaction.is_customer:
            self._offer_summaries(product)
        features = plan.keys["features"]
        if date and (not features or (not is_grouped and not product and len(features) < _FEW_FEATURES)):
            part = "hour" if date.share(r"\d:\d\d|^\d{10}") > 0.5 and date.distinct > 24 else "month"
            plan.add("features", [part, date.name], plan.main, column=date.ref, dates=part)
            plan.say(f"With few other columns, the {part} of “{date.name}” is mined too.")
        spend = self._spend()
        if spend and not (product or self.transaction.is_customer) and len(features) < _FEW_FEATURES:
            plan.add("features", ["spend"], plan.main, columns=spend, summary="spend", bins=BINS)
            plan.say(
                f"With no products to go by, {plural(plan.keys['unit'])} are also described by their amount."
            )

    def _spend(self) -> list[str]:
        roles = self.plan.roles
        wanted = next(
            (r for r in (["total"], ["amount"], ["quantity", "price"], ["price"]) if roles.keys() >= {*r}), []
        )
        is_addable = (
            not self.plan.mixes_currencies or "currency" not in roles or roles["currency"].distinct == 1
        )
        return [roles[role].ref for role in wanted] if is_addable else []

    def _offer_summaries(self, product: Product | None) -> None:
        """They mostly restate that big buyers buy more, so they are mined only for want of products."""
        plan, date = self.plan, self.keys.date
        visit, spend = plan.roles.get("order") or date, self._spend()
        offers: Summaries = {"recency": {"column": date.ref}} if date else {}
        offers["frequency"] = {"column": visit.ref} if visit else {}
        offers |= {"spend": {"columns": spend}} if spend else {}
        self.summaries = {name: keys | {"summary": name, "bins": BINS} for name, keys in offers.items()}
        if (product and names.PRODUCT(product.column.name)) or not (visit or spend):
            return
        for name, keys in self.summaries.items():
            plan.add("features", [name], plan.main, **keys)
        units = plural(plan.keys["unit"])
        plan.say(f"With no products to go by, {units} are also described by their {', '.join(offers)}.")
