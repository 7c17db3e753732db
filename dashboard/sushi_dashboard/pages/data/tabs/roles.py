"""Which column holds what: a control for each role, the statuses that count, and the rates of currencies."""

from sushi.inference.choices import ROLES
from sushi.inference.proposal import ColumnFacts
from sushi.schema.description import Description
from sushi.sources.report import Status, sums
from sushi_dashboard.components.blocks import card
from sushi_dashboard.components.markup import Node, tag
from sushi_dashboard.components.tables import Column, table
from sushi_dashboard.pages.data.forms import choice, entry, form, submit
from sushi_dashboard.pages.data.importing import Import
from sushi_dashboard.pages.data.work import Review

_OF_PEOPLE = ("customer", "date", "opt_in")
_OF_SALES = ("order", "customer", "date", "product", "quantity", "status", "opt_in")
_NAMING = ("order", "customer", "product", "status", "currency", "store", "guest_id", "opt_in", "opt_out")
_MEANINGS = {"paid": "A sale", "unpaid": "Counts nowhere", "returned": "Subtracted"}
_NONE = {"": "None"}


def controls(current: Import) -> Node:
    """The roles that are filled or that most sales have, and folded away the others."""
    description, proposal = current.description, current.proposal
    if not (description and proposal) or proposal.shape == "baskets":
        return None
    columns, sales = [column for column in proposal.columns if column.ref], description.sales
    usual = _OF_SALES + ("amount",) * (not sales.has_amounts) if sales.are_of_purchases else _OF_PEOPLE
    shown = [role for role in ROLES if role in usual or _column_of(description, role)]

    def control(role: str) -> Node:
        now = _column_of(description, role)
        options = (
            _NONE | {str(c.ref): str(c.ref) for c in columns if _fits(c, role)} | ({now: now} if now else {})
        )
        picker = choice("order[]" if role == "order" else role, ROLES[role], options, now)
        why = tag("span.hint", proposal.reasons.get(role, "") if now else "")
        return tag("div", form("set_roles", picker, live=True), why)

    others = [control(role) for role in ROLES if role not in shown]
    refs = _NONE | {str(column.ref): str(column.ref) for column in columns}
    rare = tag("div.role-grid", *others, _guests(description), _restarts(description, refs))
    return card(
        tag("div.role-grid", *map(control, shown)),
        tag("details", tag("summary", "Discounts, refunds, costs and more"), rare),
        title="Which column holds what",
    )


def _column_of(description: Description, role: str) -> str:
    if role == "order":
        return next(iter(description.sales.order), "")
    return getattr(description if role == "date" else description.sales, role) or ""


def _fits(column: ColumnFacts, role: str) -> bool:
    if role in ("date", "refund_date"):
        return column.kind in ("date", "number")
    return column.kind != "empty" if role in _NAMING else column.kind in ("number", "flag")


def _guests(description: Description) -> Node:
    if not description.sales.customer:
        return None
    ids = entry(
        "guests",
        "Ids of guests",
        "; ".join(description.sales.guests),
        placeholder="0; guest",
    )
    return tag("div", form("set_roles", ids, live=True))


def _restarts(description: Description, columns: dict[str, str]) -> Node:
    if not description.sales.order:
        return None
    number, *within = (*description.sales.order, "", "")
    labels = ("Order numbers start again for each", "And for each")
    pickers = [choice("order[]", label, columns, now) for label, now in zip(labels, within, strict=False)]
    return tag("div.wide", form("set_roles", *pickers, live=True, order=[number]))


def statuses(review: Review) -> Node:
    if not review.report.statuses:
        return None
    returned = [value.lower() for value in review.description.sales.returned]

    def picker(status: Status) -> Node:
        now = "unpaid" if not status.counts else "returned" if status.value.lower() in returned else "paid"
        meanings = choice("meaning", f"Rows with the status {status.value}", _MEANINGS, now, hidden=True)
        return form("set_status", meanings, live=True, value=status.value) if status.value else _MEANINGS[now]

    rows = [
        {
            "value": status.value or "(blank)",
            "rows": status.rows,
            "worth": sums(status.money or {}),
            "status": status,
        }
        for status in review.report.statuses
    ]
    columns = [
        Column("Status", "value"),
        Column("Rows", "rows", "{:,}".format),
        *[Column("Worth", "worth", str)] * any(row["worth"] for row in rows),
        Column("Counts as", None, cell=lambda row: picker(row["status"])),
    ]
    note = f"By “{review.description.sales.status}”. Worth is after refunds."
    return card(table(rows, columns, "Statuses"), title="Which rows are sales", note=note)


def rates(review: Review) -> Node:
    given, currencies = review.description.sales.rates, list(review.totals.revenue_by_currency or ())
    if len(given) < 2 and len(currencies) < 2:
        if review.totals.revenue is None or (currencies and not given):
            return None
        name = entry("name", "Currency of the amounts", next(iter(given), None), placeholder="£, $ or EUR")
        return form("set_currency", name, live=True)
    names = list(given) or currencies
    fields = [
        entry("rate[]", f"One {name} is worth", given.get(name), type="number", min=0, step="any")
        for name in names
    ]
    hint = tag("span.hint", "Give 1 for the currency to report in.")
    return form("set_rates", *fields, submit("Convert"), hint, currency=names)
