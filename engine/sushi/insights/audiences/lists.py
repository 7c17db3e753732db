"""The list that is sent out: members with their own ids, the contact rules, arms, and nobody twice."""

import pkgutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sushi import wording
from sushi.compiled.arrays import Flags, Positions
from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.insights.audiences import emails
from sushi.insights.audiences.columns import columns_of, gather, unused
from sushi.insights.audiences.contact import ContactRules, Removed, people_of, rules_named
from sushi.insights.audiences.definition import Audience
from sushi.insights.audiences.overlap import distinct_titles, members_of_each
from sushi.insights.sampling import draw
from sushi.sales.dataset import Dataset
from sushi.sales.membership import unpack
from sushi.sources.coded import places_among
from sushi.sources.text import as_text

BATCH_ROWS = 20_000
MAX_TREATMENTS = 8
TARGET, CONTROL, ARM = "target", "control", "group"
"""The usual names of the arms, and of their column."""
NO_RULES = ContactRules()


class NobodyToList(SushiError):
    """For a download this is a refusal. A delivery empties its target instead."""


class ListSettings(Frozen):
    columns: tuple[str, ...] = ()
    control: float = 0.0
    """Each member's chance of being held back, so that the campaign's effect can be measured."""
    treatments: tuple[str, ...] = (TARGET,)
    """The others are shared out evenly among these."""
    seed: int = 1
    hashed_for: emails.PlatformName | None = None
    """Only hashed e-mail addresses, without the control group, in place of ids and columns."""
    email_column: str | None = None
    part: int | None = None
    """Of several audiences, only what the one at this position keeps."""


@dataclass(frozen=True, eq=False)
class CustomerList:
    """Entry i of `rows` and of `labels` is row i of the file. The rows themselves are made batch by batch."""

    data: Dataset
    settings: ListSettings
    rows: Positions
    labels: pl.DataFrame
    """What the file says beside the ids and the data's columns: an audience, an offer, an arm."""
    people: pl.DataFrame
    """Everyone's id and arm, once; also of a control group that the file leaves out."""
    addresses: pl.Series | None
    removed: tuple[Removed, ...]
    """By each contact rule in force. Someone whom several rules bar counts under the first."""
    size: str
    """As in "1,240 customers" or "980 hashed addresses"."""
    summary: str
    """What is in the file, and who was left out of it and why."""

    def __len__(self) -> int:
        return len(self.rows)

    def batches(self) -> Iterator[pl.DataFrame]:
        for start in range(0, len(self), BATCH_ROWS):
            yield self._batch(slice(start, start + BATCH_ROWS))

    def to_frame(self) -> pl.DataFrame:
        return pl.concat(self.batches())

    def _batch(self, span: slice) -> pl.DataFrame:
        if self.addresses is not None:
            return emails.hashed(self.addresses[span]).to_frame()
        return rows_of(self.data, self.rows[span], self.settings, self.labels[span])


@dataclass(frozen=True)
class Tally:
    """How many a list holds and leaves out. Those of a cluster's parts add up."""

    removed: tuple[Removed, ...]
    people: int
    rows: int
    held: int

    def __add__(self, other: "Tally") -> "Tally":
        both = zip(self.removed, other.removed, strict=True)
        removed = tuple(Removed(ours.reason, ours.people + theirs.people) for ours, theirs in both)
        return Tally(removed, self.people + other.people, self.rows + other.rows, self.held + other.held)

    def words(self, unit: str, fates: Counter[str | None] | None, gone: int = 0) -> tuple[str, str]:
        """The size and the summary; a hashed list has `fates`. It refuses a list of nobody."""
        missing = f"{gone:,} {'is' if gone == 1 else 'are'} not in the data." if gone else ""
        remarks = "".join(f" {remark}" for remark in (removals(self.removed), missing) if remark)
        if not self.rows:
            raise NobodyToList(f"Nobody is left to list.{remarks}")
        if fates is None:
            size = summary = wording.counted(self.people, unit)
            summary += f" in {self.rows:,} rows" * (self.rows > self.people)
            summary += f", of which {self.held:,} are marked as the control group" * bool(self.held)
            return size, f"{summary}.{remarks}"
        left_out = "; ".join(f"{wording.counted(fates[f], unit)} {f}" for f in sorted(filter(None, fates)))
        if not fates[None]:
            raise SushiError(f"No address is left to hash: {left_out}.")
        size = wording.counted(fates[None], "hashed address")
        return size, f"{size}.{f' Left out: {left_out}.' * bool(left_out)}{remarks}"


class Draft(NamedTuple):
    """All rows of a list, before any is taken out. A cluster makes one for each of its parts."""

    labels: list[pl.Series]
    arms: pl.Series
    flags: pl.DataFrame
    """Whether each row is `barred`, of the `control` group, and `kept` for this file."""
    tally: Tally


def customer_list(
    data: Dataset, audiences: Sequence[Audience], settings: ListSettings, rules: ContactRules = NO_RULES
) -> CustomerList:
    """The members of one audience or several. Someone who is in several goes to the first of them."""
    data = data.people()
    rows, _, labels, wanted = shared_out(data, audiences, settings.part)
    check_members(len(rows), int(wanted.sum()))
    return _finished(data, rows, labels, wanted, settings, rules)


def shared_out(
    data: Dataset, audiences: Sequence[Audience], part: int | None
) -> tuple[Positions, Positions, list[pl.Series], Flags]:
    """The members by audience; the position and name of each one's; and whether they are in the `part`."""
    if part is not None and not 0 <= part < len(audiences):
        raise SushiError(f"There is no audience number {part + 1} among these {len(audiences)}.")
    owner = np.full(len(data), -1, np.int32)
    for place, bits in reversed(list(enumerate(members_of_each(data, audiences)))):
        owner[unpack(bits, len(data))] = place
    rows = np.flatnonzero(owner >= 0).astype(np.int32)
    rows = rows[np.argsort(owner[rows], kind="stable")]
    wanted = np.ones(len(rows), np.bool_) if part is None else owner[rows] == part
    names = pl.Series("audience", distinct_titles(data, audiences)).gather(owner[rows])
    return rows, owner[rows], [names] * (len(audiences) > 1), wanted


def check_members(members: int, wanted: int) -> None:
    if not wanted:
        why = "all its members are in an earlier one" if members else "nobody meets all its conditions"
        raise NobodyToList(f"This audience is empty: {why}. There is no list to download.")


def rows_of(
    data: Dataset, rows: Positions, settings: ListSettings, labels: Iterable[pl.Series]
) -> pl.DataFrame:
    offered = columns_of(data)
    frame = gather(data, rows, {name: offered[name] for name in settings.columns})
    for label in labels:
        frame = frame.with_columns(label.alias(unused(label.name, frame.columns, "list")))
    return frame


def table_list(
    data: Dataset, table: pl.DataFrame, settings: ListSettings, rules: ContactRules = NO_RULES
) -> CustomerList:
    """Any table whose first column holds ids, such as offers or scores, with any number of rows for each."""
    data, places = located(data, table.to_series())
    if (is_known := places.is_not_null()).sum() == 0:
        raise SushiError(f"There is nobody of {data.name} in this list, so there is nothing to download.")
    rows = places.drop_nulls().to_numpy().astype(np.int32)
    gone = table.to_series().filter(~is_known).n_unique()
    labels = table.filter(is_known).get_columns()[1:]
    return _finished(data, rows, labels, np.ones(len(rows), np.bool_), settings, rules, gone=gone)


def arm_list(
    data: Dataset,
    people: pl.DataFrame,
    arm: str | None,
    control: str | None,
    settings: ListSettings,
    rules: ContactRules = NO_RULES,
) -> CustomerList:
    """Of ids and arms that were drawn before: one arm, or all of them."""
    data, places = located(data, people.to_series(0))
    is_known, arms = places.is_not_null(), people.to_series(1).alias(ARM)
    is_wanted = arms.is_not_null() if arm is None else arms == arm
    if not (is_wanted & is_known).any():
        raise SushiError(f"Nobody of {'this campaign' if arm is None else f'“{arm}”'} is in {data.name}.")
    rows, wanted = places.drop_nulls().to_numpy().astype(np.int32), is_wanted.filter(is_known).to_numpy()
    gone = int((is_wanted & ~is_known).sum())
    return _finished(data, rows, [], wanted, settings, rules, (arms.filter(is_known), control), gone)


def located(data: Dataset, ids: pl.Series) -> tuple[Dataset, pl.Series]:
    """The data over all dates in the unit that these ids are of, and each one's position in it, or null."""
    whole = data.by(period="all")
    is_own = whole.sales is not None and whole.sales.ledger.ids[whole.sales.ledger.default].name == ids.name
    if whole.sales is not None and (is_own or "customer" in whole.units):
        whole = whole.by(whole.sales.ledger.default if is_own else "customer")
    return whole, places_among(whole.ids, as_text(ids))


def customers(
    data: Dataset,
    *audiences: Audience,
    columns: Iterable[str] = (),
    control: float = 0.0,
    treatments: Iterable[str] = (TARGET,),
    seed: int = 1,
    hashed_for: emails.PlatformName | None = None,
    email_column: str | None = None,
    part: int | None = None,
    consent: str | None = None,
    suppress: Iterable[str] | None = None,
) -> pl.DataFrame:
    """The members of the audiences, each under the first that they are in, less those whom the
    contact rules bar. Data on Spark gives a Spark frame.

    Args:
        columns: What to list beside the ids.
        control: The share to mark at random as the control group, in the column "group".
        treatments: The arms among which the others are shared out.
        seed: Another seed draws other arms.
        hashed_for: List only hashed e-mail addresses, as this platform takes them.
        email_column: Where those are, if there are several columns of them.
        part: Of several audiences, list only what the one at this position keeps.
        consent: A further column that must say yes, or "COLUMN=VALUE".
        suppress: Ids or e-mail addresses to leave out.
    """
    settings = ListSettings(
        columns=columns,
        control=control,
        treatments=treatments,
        seed=seed,
        hashed_for=hashed_for,
        email_column=email_column,
        part=part,
    )
    rules = rules_named(data, consent, suppress)
    if not isinstance(data, Dataset):
        return data.customer_list(audiences, settings, rules).to_frame()
    listed = customer_list(data, audiences, settings, rules)
    what = ", ".join(distinct_titles(listed.data, audiences))
    return logged(listed, f"{what} (library)", {"audiences": [a.model_dump() for a in audiences]}).to_frame()


def logged(listed: CustomerList, what: str, definition: dict[str, Any]) -> CustomerList:
    """A list from stored:NAME goes into the export log."""
    if stored := listed.data.stored_as:
        pkgutil.resolve_name("sushi_dashboard.services.campaigns:log_of_stored")(
            stored, listed, what, definition
        )
    return listed


def _finished(
    data: Dataset,
    rows: Positions,
    labels: list[pl.Series],
    wanted: Flags,
    settings: ListSettings,
    rules: ContactRules,
    drawn: tuple[pl.Series, str | None] | None = None,
    gone: int = 0,
) -> CustomerList:
    """The one way out for every list. Rows that are not `wanted` belong to another file of the same list."""
    labels, arms, flags, tally = drafted(data, rows, labels, wanted, settings, rules, drawn)
    kept = is_logged = flags["kept"].to_numpy()
    addresses, fates = None, None
    if settings.hashed_for and tally.rows:
        found = emails.email_columns(data)
        cells = found[email_column(data.name, found, settings.email_column)].gather(rows)
        addresses, kept, fates = reachable(flags.with_columns(cell=cells), settings.hashed_for)
        is_logged = kept | (is_logged & flags["control"].to_numpy())
    size, summary = tally.words(data.unit, fates, gone)
    arms = arms.alias(unused(ARM, [data.ids.name], "list"))
    people = pl.DataFrame([data.ids.gather(rows), arms]).filter(is_logged).unique(maintain_order=True)
    shown = pl.DataFrame([label.filter(kept) for label in labels])
    return CustomerList(data, settings, rows[kept], shown, people, addresses, tally.removed, size, summary)


def drafted(
    data: Dataset,
    rows: Positions,
    labels: list[pl.Series],
    wanted: Flags,
    settings: ListSettings,
    rules: ContactRules,
    drawn: tuple[pl.Series, str | None] | None = None,
) -> Draft:
    _check(data, settings)
    allowed, removed = np.ones(len(rows), np.bool_), []
    for reason, barred in rules.barred(data).items():
        removed.append(Removed(reason, _n_people(rows[wanted & allowed & barred[rows]])))
        allowed &= ~barred[rows]
    # By customer, so that nobody has one order in the target group and another in the control group.
    arms, control = drawn or (_drawn(people_of(data).gather(rows), settings), CONTROL)
    kept, is_control = wanted & allowed, arms.eq_missing(control).to_numpy()
    if drawn or settings.control or len(settings.treatments) > 1:
        labels = [*labels, arms.alias(unused(ARM, [label.name for label in labels], "list"))]
    people, held = (_n_people(rows[among]) for among in (kept, kept & is_control))
    flags = pl.DataFrame({"barred": ~allowed, "control": is_control, "kept": kept})
    return Draft(labels, arms, flags, Tally(tuple(removed), people, int(kept.sum()), held))


def _n_people(rows: Positions) -> int:
    """NumPy's `unique` would take a second for a million."""
    return int(np.count_nonzero(np.bincount(rows)))


def _drawn(people: pl.Series, settings: ListSettings) -> pl.Series:
    arms = np.ones(len(people), np.int32)
    if settings.control or len(settings.treatments) > 1:
        steps = np.linspace(settings.control, 1, len(settings.treatments), endpoint=False)
        arms = np.searchsorted(steps, draw(people, "control", settings.seed), "right").astype(np.int32)
    return pl.Series(ARM, [CONTROL, *settings.treatments]).gather(arms)


def removals(removed: Sequence[Removed]) -> str:
    by_rules = "; ".join(f"{people:,} {reason}" for reason, people in removed)
    return f"Removed by the contact rules: {by_rules}." if removed else ""


def _check(data: Dataset, settings: ListSettings) -> None:
    if not 0 <= settings.control < 1:
        raise SushiError("The control group must be a share from 0% to under 100%, such as 10%.")
    names = {name.strip().lower() for name in settings.treatments} - {"", CONTROL}
    if not 0 < len(names) == len(settings.treatments) <= MAX_TREATMENTS:
        raise SushiError(f"Name 1 to {MAX_TREATMENTS} treatments, each differently, and none “{CONTROL}”.")
    offered = columns_of(data)
    if missing := [name for name in settings.columns if name not in offered]:
        raise SushiError(f"The data has no column “{missing[0]}”. It has: {', '.join(offered)}.")


def email_column(data_name: str, found: Collection[str], name: str | None) -> str:
    if not found:
        raise SushiError(f"{data_name} has no column of e-mail addresses. Keep one when you import the data.")
    if name in found or (name is None and len(found) == 1):
        return name or next(iter(found))
    raise SushiError(f"Say which column holds the e-mail addresses to use: {' or '.join(found)}.")


def reachable(
    flags: pl.DataFrame, platform: emails.PlatformName
) -> tuple[pl.Series, Flags, Counter[str | None]]:
    """Of a draft's flags with each row's `cell`: the addresses that go out, their rows, and how many do not.

    An advertisement reaches an address, not an id. So an address goes out once, in the first audience
    that has it, and not at all if one of its owners is barred or in the control group."""
    address, cell = pl.col("address"), pl.col("cell")
    frame = flags.with_columns(address=emails.normalised(platform, cell), mailbox=emails.mailbox(cell))
    fates = frame.select(
        pl.when(address.is_null())
        .then(pl.lit("without a valid address"))
        .when(pl.col("control").any().over("mailbox"))
        .then(pl.lit("held back as the control group"))
        .when(pl.col("barred").any().over("mailbox"))
        .then(pl.lit("with the address of someone who is barred"))
        .when(~address.is_first_distinct())
        .then(pl.lit("with an address that is already listed"))
        .alias("fate")
    )["fate"]
    kept = (flags["kept"] & fates.is_null()).to_numpy()
    counts = Counter(dict(fates.filter(flags["kept"]).value_counts().iter_rows()))
    return frame["address"].filter(kept).alias(emails.PLATFORMS[platform].header), kept, counts
