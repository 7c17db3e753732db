"""Stored data sets as the operator's commands and scripts reach them: by name, in any team."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Row, select

from sushi.errors import SushiError
from sushi.mining.itemsets import Itemsets
from sushi.sales.dataset import Dataset
from sushi.wording import listed, quoted
from sushi_dashboard.services.people import FIRST_TEAM, acting_for
from sushi_dashboard.services.settings import refuse_unclear_database, settings
from sushi_dashboard.services.sources import get_source, load_source
from sushi_dashboard.services.storage.database import reading
from sushi_dashboard.services.storage.datasets import StoredDataset
from sushi_dashboard.services.storage.tables import datasets, teams
from sushi_dashboard.services.storage.upgrading import get_upgraded

COMMAND_LINE = "Command line"


def team_named(name: str | None) -> str:
    """Its id. Without a name, the first team's."""
    refuse_unclear_database()
    if name is None:
        return FIRST_TEAM
    known = team_names()
    if found := next((id for id, other in known.items() if other.casefold() == name.casefold()), None):
        return found
    raise SushiError(f"There is no team “{name}”. There is {listed(known.values())}.")


def team_names() -> dict[str, str]:
    with reading() as connection:
        return {row.id: row.name for row in connection.execute(teams.select())}


def find(name: str, team: str | None = None) -> Row | None:
    """The id and team of the data set with this id, or this name in any letter case."""
    wanted = " ".join(name.split()).casefold()
    found = [row for row in _all() if wanted in (row.id, row.name.casefold()) and team in (None, row.team)]
    if len(found) > 1:
        ids = (f"{row.id} ({team_names()[row.team]})" for row in found)
        raise SushiError(f"Several data sets are called “{name}”. Give the id instead: {listed(ids, 'or')}.")
    return next(iter(found), None)


@contextmanager
def acting_on(name: str, actor: str = COMMAND_LINE) -> Iterator[StoredDataset]:
    """The data set, with its team's rights for the length of the block."""
    if (row := find(name)) is None:
        where = "the database" if settings().database_url else settings().folder
        others = quoted(sorted(row.name for row in _all())[:20])
        hint = f"It has {others}" if others else "It has none: `sushi import` stores one"
        raise SushiError(f"There is no data set “{name}” in {where}. {hint}.")
    with acting_for(row.team, actor):
        yield get_upgraded(row.id)


def load_named(name: str) -> Dataset | Itemsets:
    """What the SOURCE stored:NAME gives."""
    with acting_on(name) as dataset:
        data = load_source(get_source(dataset.id))
    return data.amended(stored_as=dataset.id) if isinstance(data, Dataset) else data


def _all() -> list[Row]:
    refuse_unclear_database()
    with reading() as connection:
        return list(connection.execute(select(datasets.c.id, datasets.c.team, datasets.c.name)))
