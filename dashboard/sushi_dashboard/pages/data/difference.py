"""What a change to a stored data set would do, shown before it is saved."""

from sushi import wording
from sushi.sales.scope import Period
from sushi_dashboard.components.blocks import notice
from sushi_dashboard.components.markup import Node
from sushi_dashboard.components.tables import Column, table
from sushi_dashboard.services import store
from sushi_dashboard.services.storage.totals import Totals

TITLE = "What changes"
_NAMES = {"revenue": "Net revenue", "orders": "Orders", "customers": "Customers", "rows": "Rows"}


def overtaken(draft: store.Draft, stored: store.StoredDataset) -> Node:
    """A warning, if somebody has saved since the draft began."""
    newer = f"There is a version {stored.number} by now ({stored.note}; {stored.author}). Start again."
    return notice(newer, "warning") if stored.number != draft.base else None


def difference(before: Totals, after: Totals, then: str) -> Node:
    """The totals now and `then`, and the months that differ."""

    def figure(value: float | None, is_money: bool) -> str:
        return wording.money(value or 0, after.currency, cents=True) if is_money else f"{value or 0:,.0f}"

    def row(what: str, old: float | None, new: float | None, is_money: bool) -> dict[str, str]:
        change = round((new or 0) - (old or 0), 2)
        written = ("+" if change > 0 else "−") + figure(abs(change), is_money) if change else "–"
        return {"what": what, "old": figure(old, is_money), "new": figure(new, is_money), "change": written}

    rows = [
        row(title, getattr(before, name), getattr(after, name), name == "revenue")
        for name, title in _NAMES.items()
        if getattr(after, name) is not None
    ]
    measure, is_money = rows[0]["what"], after.revenue is not None
    months = {
        month: (before.months.get(month, 0), after.months.get(month, 0))
        for month in sorted(before.months | after.months)
    }
    rows += [
        row(f"{measure} in {Period.parse(month).title}", old, new, is_money)
        for month, (old, new) in months.items()
        if abs(new - old) >= 0.005
    ]
    figures = Column("Now", "old", str), Column(then, "new", str), Column("Change", "change", str)
    return table(rows, [Column("Total", "what"), *figures], TITLE)
