"""From a draft's files and a description to what can be committed. These run as jobs, and in commands."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from sushi.inference.revisions import read_as
from sushi.inference.statuses import new_unpaid
from sushi.sales.build import build_dataset
from sushi.sales.building.stacking import ADDED_BEFORE, REPLACED, appended
from sushi.sales.dataset import Dataset
from sushi.schema.description import Description, FileSpec
from sushi.sources.description_file import to_toml
from sushi.sources.report import ImportReport
from sushi_dashboard.services.storage.drafts import Draft, Staged, stage


class Built(NamedTuple):
    staged: Staged
    description: str
    """As TOML, with the bin edges written out."""
    report: ImportReport

    @property
    def repeats(self) -> int:
        """How many rows were left out because another file has them."""
        return sum(len(part.rows) for part in self.report.left_out if part.reason in (REPLACED, ADDED_BEFORE))


def build(draft: Draft, description: Description, assumptions: tuple[str, ...] = ()) -> Built:
    data = build_dataset(description, draft.tables())
    return _staged(draft, data.amended(report=replace(data.report, assumptions=assumptions)), description)


def build_newer(draft: Draft, description: Description) -> Built:
    """From rows that nobody has reviewed, which may hold the first declined payment."""
    data, roles = build_dataset(description, draft.tables()), description.sales
    if unpaid := new_unpaid(roles, data.report.statuses):
        roles = roles.model_copy(update={"unpaid": (*roles.unpaid, *unpaid)})
        return build(draft, description.model_copy(update={"sales": roles}))
    return _staged(draft, data, description)


def _staged(draft: Draft, data: Dataset, description: Description) -> Built:
    return Built(stage(draft, data), to_toml(data.description or description), data.report)


def build_appended(
    draft: Draft, description: Description, added: Sequence[str], readings: Mapping[str, FileSpec]
) -> Built:
    """With the `added` files below those whose columns they have. `readings` settle how to read any."""
    tables, description = draft.tables(), read_as(description, readings)
    for name in added:
        description = appended(description, tables, name)
    return build_newer(draft, description)
