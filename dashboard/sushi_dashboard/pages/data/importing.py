"""An import under way: what has been chosen so far, and the description that follows from it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import PureWindowsPath
from typing import Any, Self

from sushi.errors import SushiError
from sushi.frozen import Frozen
from sushi.inference import Choices, Proposal, revisions
from sushi.inference.choices import SHEET
from sushi.inference.edits import edited
from sushi.inference.proposal import ColumnFacts
from sushi.inference.revisions import (
    ColumnChanges,
    choices_of,
    read_as,
    roles_of,
    with_file_added,
    with_file_renamed,
)
from sushi.schema.description import Description, FileSpec
from sushi_dashboard.pages.data import work
from sushi_dashboard.pages.data.work import Listing, Refusal, Review
from sushi_dashboard.services import jobs, store
from sushi_dashboard.services.waiting import wait

_UNDO_STEPS = 30


class Settings(Frozen):
    choices: Choices = Choices()
    base: Description | None = None
    """A stored or uploaded description, which takes the place of the proposal."""
    considered: tuple[str, ...] = ()
    """The files that `base` has made up its mind about. The proposal decides about any others."""
    edits: tuple[dict[str, Any], ...] = ()
    name: str | None = None
    transactions: int | None = None
    unit: str | None = None
    """These two are for a file of itemsets."""
    refreshing: bool = False
    changes: tuple[ColumnChanges, ...] = ()
    """How the columns of newer files differ from those that `base` was made for."""
    saving: bool = False
    erasing: tuple[str, ...] = ()
    """Ids and addresses, if the draft is there to erase those people."""

    def changed(self, **changes: Any) -> "Settings":
        return Settings(**dict(self) | changes)

    def choosing(self, **changes: Any) -> "Settings":
        return self.changed(choices=Choices(**dict(self.choices) | changes))

    def based_on(self, base: Description) -> "Settings":
        base = revisions.with_roles(base)
        return self.changed(base=base, choices=Choices(files=choices_of(base).files), edits=(), changes=())


@dataclass(frozen=True)
class Import:
    """Its properties wait for their jobs, so each is asked for only when it is needed."""

    draft: store.Draft
    settings: Settings
    earlier: list[dict[str, Any]]

    @classmethod
    def open(cls, draft_id: str | None) -> Self:
        state = store.draft_state(draft_id or "")
        return cls(
            store.get_draft(draft_id or ""), Settings(**state.get("now", {})), state.get("earlier", [])
        )

    def keep(self, settings: Settings, undoable: bool = True) -> None:
        before = _as_json(self.settings.changed(saving=False))
        earlier = [*self.earlier, before][-_UNDO_STEPS:] if undoable else self.earlier
        store.set_draft_state(self.draft.id, {"now": _as_json(settings), "earlier": earlier})

    def start_over(self, settings: Settings) -> None:
        """Earlier settings were about other files, so there is no going back to them."""
        store.set_draft_state(self.draft.id, {"now": _as_json(settings)})

    def undo(self) -> None:
        if self.earlier:
            store.set_draft_state(self.draft.id, {"now": self.earlier[-1], "earlier": self.earlier[:-1]})

    @property
    def files(self) -> list[str]:
        return [file.name for file in self.draft.files]

    @property
    def tables(self) -> list[str]:
        """The files, with the sheets in place of a workbook that has several."""
        if not self.proposal:
            return self.files
        return [name for table in self.proposal.tables for name in (table.name, *table.spec.more)]

    @cached_property
    def found(self) -> Proposal | Refusal | str:
        choices, base = self.settings.choices, self._carried_over
        if isinstance(base, Refusal):
            return base
        if base:
            usual = choices_of(base)
            roles = {role: value for role, value in roles_of(base).items() if role not in self._lost_roles}
            stored = {"main": usual.main, "id": usual.id, "stored": roles}
            choices = choices.model_copy(update=stored | {"joins": usual.joins | choices.joins})
        return wait(jobs.run, work.propose, self.draft, choices)

    @property
    def proposal(self) -> Proposal | None:
        return self.found if isinstance(self.found, Proposal) else None

    def columns(self, file: str) -> list[ColumnFacts]:
        return [column for column in (self.proposal.columns if self.proposal else ()) if column.file == file]

    @cached_property
    def description(self) -> Description | None:
        """Edits that no longer fit, because the files or the transaction have changed, are passed over."""
        if isinstance(base := self._carried_over, Refusal):
            return None
        if base:
            description = self._completed(base)
        elif self.proposal:
            description = self.proposal.description
        else:
            return None
        known = {column.name for column in self.proposal.columns} if self.proposal else set()
        for edit in self.settings.edits:
            if edit.get("file", self.tables[0]) in self.tables and edit.get("column") in {None, *known}:
                with suppress(SushiError):
                    description = edited(description, edit)
        return description

    @cached_property
    def result(self) -> Review | Listing | Refusal:
        if isinstance(self.found, str):
            return wait(jobs.run, work.review_itemsets, self.draft, self.found, *self.listing_settings)
        if self.description is None:
            assert isinstance(self.found, Refusal)
            return self.found
        # The name changes nothing in the data, so typing it starts no job.
        return wait(jobs.run, work.review, self.draft, self.description.model_copy(update={"name": "Data"}))

    @property
    def listing_settings(self) -> tuple[int | None, str | None]:
        return self.settings.transactions, self.settings.unit

    @property
    def name(self) -> str:
        described = self.description.name if self.description else None
        return self.settings.name or described or PureWindowsPath(self.files[0]).stem

    def reading(self, file: str) -> FileSpec:
        if self.description and file in self.description.table_names():
            return self.description.reading(file)
        found = (
            table.spec for table in (self.proposal.tables if self.proposal else ()) if table.name == file
        )
        return next(found, self.chosen_reading(file))

    def chosen_reading(self, file: str) -> FileSpec:
        return self.settings.choices.files.get(file, FileSpec())

    @cached_property
    def _carried_over(self) -> Description | Refusal | None:
        """The stored or uploaded description, for the files as they are now."""
        if not self.settings.base:
            return None
        base = read_as(self.settings.base, self.settings.choices.files)
        # An uploaded description may name folders; only the uploads can be meant.
        for name in base.file_names():
            if name not in self.files and (bare := PureWindowsPath(name).name) in self.files:
                base = with_file_renamed(base, name, bare)
        try:
            return reduce(revisions.with_changes, self.settings.changes, base)
        except SushiError as error:
            return Refusal(str(error))

    @cached_property
    def _lost_roles(self) -> set[str]:
        """Those whose column has gone. They are looked for anew."""
        if not (self.settings.base and isinstance(base := self._carried_over, Description)):
            return set()
        now = roles_of(base)
        return {role for role, was in roles_of(self.settings.base).items() if was and not now.get(role)}

    def _completed(self, base: Description) -> Description:
        """With the files and roles that have been chosen since."""
        if not (proposal := self.proposal):
            return base
        for table in self.tables:
            if table.partition(SHEET)[0] not in self.settings.considered and table not in base.table_names():
                base = with_file_added(base, proposal, table)
        if self.settings.choices.roles or self._lost_roles:
            return revisions.with_roles_of(base, proposal)
        return revisions.with_new_statuses(base, proposal)


def _as_json(settings: Settings) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_defaults=True)
