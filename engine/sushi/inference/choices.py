"""What the user may settle beforehand, and what they are asked where the files cannot tell."""

import shlex
from collections.abc import Collection, Mapping
from typing import Any, Literal, NamedTuple, Self

from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.schema.description import FileSpec, Roles
from sushi.wording import listed

SHEET = " › "
"""Between a workbook's name and a sheet's."""

Shape = Literal["lines", "rows", "baskets", "flags"]

SHAPES: dict[Shape, str] = {
    "lines": "One row per order line",
    "rows": "One row per customer",
    "baskets": "One basket per line",
    "flags": "A 0/1 column per item",
}
ROLES = {
    "order": "Order number",
    "customer": "Customer",
    "date": "Date",
    "product": "Product",
    "quantity": "Quantity",
    "price": "Price of one piece",
    "amount": "Amount of the line",
    "total": "Total of the order",
    "status": "Status",
    "currency": "Currency",
    "discount": "Amount off",
    "discount_rate": "Rate of discount",
    "refund": "Amount refunded",
    "refund_date": "Date of the refund",
    "unit_cost": "Cost of one piece",
    "cost": "Cost of the line",
    "profit": "Profit",
    "store": "Store",
    "guest_id": "Tells guests apart",
    "opt_in": "Agreed to marketing",
    "opt_out": "Opted out",
}
"""The roles that a column can have, with the words for them."""
_ALTERNATIVES = (("amount", "price"), ("cost", "unit_cost", "profit"), ("discount", "discount_rate"))
_DEPENDENT = {"amount": ("total",), "price": ("total",), "status": ("paid", "unpaid", "returned")}
_DEPENDENT |= {"customer": ("guests",)}


def displaced_by(role: str) -> set[str]:
    """The roles that no longer hold once another column has this one."""
    return {*_DEPENDENT.get(role, ()), *(r for group in _ALTERNATIVES if role in group for r in group)} - {
        role
    }


class Join(NamedTuple):
    column: str
    matches: str
    to: str | None = None
    """The table that has the column `matches`; by default the main one."""


class Choices(Frozen):
    main: str | None = None
    """The table that the others are joined to."""
    shape: Shape | None = None
    id: str | None = None
    """The main table's column whose rows together form one transaction."""
    files: dict[str, FileSpec] = {}  # noqa: RUF012
    """How to read a table, where that is not to be worked out."""
    joins: dict[str, Join | None] = {}  # noqa: RUF012
    """How another table fits. With None it is not used."""
    roles: dict[str, Any] = {}  # noqa: RUF012
    """Keys of a description's [sales], and "date". An empty text says that no column has the role."""
    stored: dict[str, Any] = {}  # noqa: RUF012
    """The roles of an earlier description. They hold as far as their columns are still there."""
    words: tuple[str, ...] = ()
    """The columns of free text whose words are to be mined."""

    def with_roles(self, roles: Mapping[str, Any]) -> Self:
        """The later choice holds, and takes back what it contradicts."""
        displaced = {other for role, column in roles.items() if column for other in displaced_by(role)}
        columns = [column for role, column in roles.items() if column and role in ROLES]
        kept = {r: value for r, value in self.roles.items() if r not in displaced and value not in columns}
        return self.model_copy(update={"roles": kept | dict(roles)})

    def checked(self, files: Collection[str]) -> Self:
        """For choices that were typed, where a slip must not pass for no choice."""
        named = [self.main, *self.joins, *(join.to for join in self.joins.values() if join)]
        for table in filter(None, named):
            if table.partition(SHEET)[0] not in files:
                raise SushiError(
                    f"There is no table {table}. The files are {listed(files)}; a sheet is "
                    f"“book.xlsx{SHEET}Orders”."
                )
        if unknown := self.roles.keys() - {*ROLES, *Roles.model_fields}:
            raise SushiError(f"There is no role “{min(unknown)}”. The roles are {listed(ROLES)}.")
        return self


def parse_join(text: str) -> tuple[str, Join | None]:
    """ "products.csv:id=orders.csv:product". The second table may be left out; "weather.csv:" is not used."""
    theirs, _, ours = text.partition("=")
    (table, colon, column), (to, _, matches) = theirs.rpartition(":"), ours.rpartition(":")
    if not colon or bool(column) != bool(matches):
        raise SushiError(f"“{text}” is no join. Write it as products.csv:id=orders.csv:product.")
    return table, Join(column, matches, to or None) if column else None


class Question(NamedTuple):
    """Something that changes a total and that the files cannot settle. Meanwhile the first answer holds."""

    text: str
    answers: dict[str, dict[str, Any]]
    """For each answer, the roles that it sets."""

    def sentence(self) -> str:
        ways = (
            f"{_options(roles)} ({answer[0].lower()}{answer[1:]})" for answer, roles in self.answers.items()
        )
        return f"Check: {self.text}" + f" Settle it with {' or '.join(ways)}." * bool(self.answers)


def _options(roles: dict[str, Any]) -> str:
    pairs = [
        (role, value)
        for role, given in roles.items()
        for value in ([given] if isinstance(given, str) else given or [""])
    ]
    return " ".join(f"--{role.replace('_', '-')} {shlex.quote(value)}" for role, value in pairs)
