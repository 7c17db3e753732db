"""What the pages can show: the team's data sets, the file given to `sushi serve`, and the examples."""

import atexit
import hashlib
import pickle
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import flask

from sushi.compiled.arrays import Counts
from sushi.errors import SushiError
from sushi.examples import EXAMPLES
from sushi.mining.itemsets import Itemsets
from sushi.sales.dataset import Dataset
from sushi.sales.sales import Sales
from sushi.sources.report import ImportReport
from sushi.wording import counted
from sushi_dashboard.services import jobs
from sushi_dashboard.services.cache import recent
from sushi_dashboard.services.cache.keys import OPEN_SCOPE
from sushi_dashboard.services.cache.shared import cached, pickled
from sushi_dashboard.services.people import FIRST_TEAM, current_person
from sushi_dashboard.services.refusals import NotFound
from sushi_dashboard.services.storage import files
from sushi_dashboard.services.storage.built import open_built
from sushi_dashboard.services.storage.datasets import StoredDataset, list_datasets
from sushi_dashboard.services.waiting import wait

T = TypeVar("T")

EXAMPLE = "example:"
SYNTHETIC = "synthetic"
SERVED_FILE = "file"
FIRST_EXAMPLE = f"{EXAMPLE}shop"
LARGE_LINES = 2_000_000


@dataclass(frozen=True)
class SourceRef:
    """Proof that someone was allowed to see a source, and all that a job needs to load it.

    Only this module makes one. A browser is given the id alone.
    """

    id: str
    name: str
    note: str
    version: str = ""
    has_transactions: bool = True
    parts: tuple[str, ...] = ()
    """The files of a stored data set."""
    snapshot: Path | None = field(default=None, compare=False)
    """Of the served file. Its place differs from run to run, and is no part of a cache key."""
    by: str | None = None
    period: str | None = None
    of_people: bool = False
    """By customer wherever customers are known, unless `by` says otherwise."""
    of_favourites: bool = False
    """Where the unit is the customer, with their favourites only."""

    def whole(self) -> "SourceRef":
        """All dates, in the data set's own unit."""
        return replace(self, by=None, period=None, of_people=False, of_favourites=False)

    def within(self, period: str | None) -> "SourceRef":
        return replace(self, period=period)

    def people(self) -> "SourceRef":
        return replace(self, of_people=True)

    def by_customer(self) -> "SourceRef":
        """As the pages about customers have it, whatever unit was chosen, so that all share their results."""
        return replace(self, by=None, of_people=True, of_favourites=False)

    def all_bought(self) -> "SourceRef":
        """The same people. A layout should ask for this, since it cannot show the progress of favourites."""
        return replace(self, of_favourites=False)

    @property
    def stored(self) -> bool:
        return bool(self.parts)

    @property
    def cache_scope(self) -> str | None:
        return self.id if self.stored else None


_served: SourceRef | None = None


def list_sources() -> list[SourceRef]:
    served = [_served] if _served and _sees_served() else []
    found = [*served, *map(_stored, list_datasets()), *_examples(), _synthetic(SYNTHETIC)]
    return list({source.id: source for source in found}.values())


def get_source(source_id: str | None) -> SourceRef:
    """The source, if the current person may see it. Without an id, the default."""
    if not source_id:
        return _served if _served and _sees_served() else _example(FIRST_EXAMPLE)
    if source_id == SERVED_FILE and _served and _served.id == source_id and _sees_served():
        return _served
    if str(source_id).startswith(EXAMPLE):
        return _example(source_id)
    if str(source_id).startswith(SYNTHETIC):
        return _synthetic(source_id)
    from sushi_dashboard.services.storage.upgrading import get_upgraded

    return _stored(get_upgraded(source_id))


def load_source(source: SourceRef) -> Dataset | Itemsets:
    """In its scope. The whole keeps the scopes that were asked for last."""
    whole = source.whole()
    key = f"{source.cache_scope or OPEN_SCOPE}-{whole!r}"
    data = recent.sources.get_or_make(key, lambda: _load(whole), _rough_bytes)
    if source == whole or not isinstance(data, Dataset):
        return data
    with recent.sources.making(key):
        data = data.by(source.by, source.period)
        data = data.people() if source.of_people else data
    if not (source.of_favourites and data.is_people and data.has_favourites):
        return data
    people = source.all_bought()
    survey = wait(jobs.run, _survey, people) if _needs_job(people) else cached(_survey, people)
    with recent.sources.making(key):
        return data.favourites(survey)


def load_dataset(source: SourceRef) -> Dataset:
    if not isinstance(data := load_source(source), Dataset):
        raise SushiError(
            f"This needs the transactions, and “{source.name}” holds only patterns. "
            "Import the data that they were mined from."
        )
    return data


def tallied(function: Callable[..., T], source: SourceRef, *args: Any) -> T:
    """function(source, *args), for a pass over the transactions: at once, or on large data as a job."""
    return wait(jobs.run, function, source, *args) if _needs_job(source) else function(source, *args)


def serve_first(source: str | None) -> SourceRef:
    """Make the SOURCE of `sushi serve` the default, and give what a first visitor will see.

    A file is read once, into a snapshot, so that all processes see the same data even if it changes.
    """
    global _served
    if source is None:
        return _example(FIRST_EXAMPLE)
    if source.startswith((EXAMPLE, f"{SYNTHETIC}:")):
        _served = _example(source) if source.startswith(EXAMPLE) else _synthetic(source)
        return _served
    from sushi.loading import database_in, load

    data, note = load(source), "From a database" if database_in(source) else Path(source).name
    snapshot, name = pickled(data), getattr(data, "name", note)
    path = Path(tempfile.mkdtemp(prefix="sushi-")) / hashlib.sha256(snapshot).hexdigest()
    atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
    path.write_bytes(snapshot)
    _served = SourceRef(SERVED_FILE, name, note, path.name, isinstance(data, Dataset), snapshot=path)
    return _served


def _needs_job(source: SourceRef) -> bool:
    """A web worker shows no progress while it computes, and should hold no copy of what the jobs hold."""
    sales = load_dataset(source.whole()).sales if source.has_transactions else None
    return flask.has_request_context() and sales is not None and len(sales.lines.day) > LARGE_LINES


def _survey(people: SourceRef) -> Counts:
    """Cached, so that a web worker can name favourites without going through the orders."""
    return load_dataset(people).history().survey()


def _load(source: SourceRef) -> Dataset | Itemsets:
    if source.snapshot:
        return pickle.loads(source.snapshot.read_bytes())
    if source.id.startswith(EXAMPLE):
        return Dataset.of(*cached(_example_sales, source.id.removeprefix(EXAMPLE)))
    if source.id.startswith(SYNTHETIC):
        from sushi.evaluation.synthetic import Synthetic

        return Synthetic.parse(source.id).generate()
    fetched = [files.fetch(part) for part in source.parts]
    data = open_built(fetched[0].parent)
    return data.amended(name=source.name) if isinstance(data, Dataset) else data


def _example_sales(name: str) -> tuple[Sales, ImportReport]:
    """Cached, or each process would spend half a second on making them up."""
    data = EXAMPLES[name].build()
    assert data.sales is not None
    return data.sales, data.report


def _sees_served() -> bool:
    return current_person().team == FIRST_TEAM


def _examples() -> list[SourceRef]:
    return [SourceRef(EXAMPLE + name, example.title, example.note) for name, example in EXAMPLES.items()]


def _example(source_id: str) -> SourceRef:
    examples = {source.id: source for source in _examples()}
    if source_id not in examples:
        raise NotFound(f"There is no such example. Choose one of {', '.join(examples)}.")
    return examples[source_id]


def _synthetic(source_id: str) -> SourceRef:
    from sushi.evaluation.synthetic import Synthetic

    recipe = Synthetic.parse(source_id)
    return SourceRef(recipe.id, recipe.title, "Generated patterns, for experiments", has_transactions=False)


def _stored(dataset: StoredDataset) -> SourceRef:
    note = counted(dataset.transactions, dataset.unit)
    version = dataset.saved_at.isoformat()
    return SourceRef(dataset.id, dataset.name, note, version, dataset.has_transactions, dataset.parts)


def _rough_bytes(data: Dataset | Itemsets) -> int:
    if isinstance(data, Itemsets):
        return 2 * data.items.values.nbytes
    # The lines, and as much again for the scopes that are derived from them.
    return 2 * (data.sales.nbytes if data.sales else data.transactions.values.nbytes)
