"""One run: read, build, check, make the lists; and only then change what anyone sees."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection

import sushi
from sushi import progress
from sushi.errors import SushiError
from sushi.sources.description_file import from_toml
from sushi_dashboard.services.logs import log
from sushi_dashboard.services.sources import SourceRef, get_source, load_dataset
from sushi_dashboard.services.storage import connections, feeds
from sushi_dashboard.services.storage.building import Built, build_newer
from sushi_dashboard.services.storage.database import writing
from sushi_dashboard.services.storage.datasets import StoredDataset, get_dataset
from sushi_dashboard.services.storage.drafts import Draft, commit_draft
from sushi_dashboard.services.storage.importing import drafting
from sushi_dashboard.services.storage.totals import Totals
from sushi_dashboard.services.unattended import mail, runs
from sushi_dashboard.services.unattended.deliveries import deliveries_ready
from sushi_dashboard.services.unattended.plausibility import doubts
from sushi_dashboard.services.unattended.schedules import get_schedule

BEAT_SECONDS = 2
_STOPPED = "The run was cancelled, or its data set deleted."


class Pages(NamedTuple):
    """What only the pages know how to compute, for a data set's id."""

    prepare: Callable[[str], None]
    report: Callable[[str], str]


class _LooksWrong(SushiError):
    pass


def refresh(dataset: StoredDataset, run_id: str, pages: Pages, accepts: bool = False) -> str:
    """Says what was done. `accepts` takes data that looks wrong."""
    try:
        with _alive(run_id):
            said = " ".join(_run(dataset, run_id, pages, accepts))
    except SushiError as refusal:
        outcome = runs.HELD if isinstance(refusal, _LooksWrong) else runs.FAILED
        runs.end(run_id, outcome, str(refusal))
        run = next(run for run in runs.list_runs(dataset.id) if run.id == run_id)
        hint = " If it is right, refresh with --accept." * (outcome == runs.HELD)
        raise SushiError(runs.explained(run.outcome, run.message) + hint) from None
    except BaseException as error:
        runs.end(
            run_id, runs.FAILED, "The log says why." if isinstance(error, Exception) else runs.INTERRUPTED
        )
        raise
    runs.end(run_id, runs.DONE, said)
    return said


def _run(dataset: StoredDataset, run_id: str, pages: Pages, accepts: bool) -> list[str]:
    schedule, source, said = get_schedule(dataset.id), get_source(dataset.id), []
    with ExitStack() as stack:
        built = None
        if dataset.feed:
            draft = stack.enter_context(drafting(dataset.id))
            built, rows = _read(draft, run_id, accepts)
            source = replace(source, version=run_id, parts=built.staged.parts)
            said.append(f"Read {rows:,} rows.")
        deliver = stack.enter_context(deliveries_ready(source, schedule.deliveries))

        def still_wanted(connection: Connection) -> None:
            """In the very transaction that saves the version, so that a cancelled run saves none."""
            totals = built.staged.totals if built else dataset.totals or Totals()
            version = built.staged.draft.base + 1 if built else dataset.number
            if not runs.note(connection, run_id, version=version, totals=totals.model_dump()):
                raise SushiError(_STOPPED)

        if built:
            name = get_dataset(dataset.id).name
            source = commit_draft(draft.id, built.staged, name, built.description, still_wanted)
        else:
            with writing() as connection:
                still_wanted(connection)
        said += deliver(source)
    progress.report("Preparing the first pages")
    try:
        pages.prepare(dataset.id)
    except SushiError:
        log.info("A page of the data set %s was not prepared. It says why when it is opened.", dataset.id)
    if schedule.recipients:
        progress.report("Mailing the report")
        mail.send(
            schedule.recipients,
            f"{source.name}: the latest figures",
            _news(source, said),
            pages.report(dataset.id),
        )
        said.append(f"Mailed the report to {', '.join(schedule.recipients)}.")
    return said


def _read(draft: Draft, run_id: str, accepts: bool) -> tuple[Built, int]:
    # After the draft began: if it is a later version, the save is refused.
    stored, feed = get_dataset(draft.dataset), feeds.Feed(**draft.feed or {})
    connections.allowed(feed.connection, draft.dataset)
    pulled = feeds.pull(draft)
    built = build_newer(feeds.attach(draft, pulled), from_toml(stored.description))
    with writing() as connection:
        runs.note(connection, run_id, rows=pulled.copied.rows, totals=built.staged.totals.model_dump())
    found = doubts(stored.totals or Totals(), built.staged.totals, may_roll=bool(feed.selection.query))
    if found and not accepts:
        raise _LooksWrong(" ".join(found))
    return built, pulled.copied.rows


def _news(source: SourceRef, done: list[str]) -> str:
    data = load_dataset(source)
    paragraphs = [f"{sushi.overview(data).sentence()}."]
    with suppress(SushiError):  # It takes two months to compare.
        found = sushi.changes(data)
        bars = found.to_frame().select("who", "change").rows()
        paragraphs.append(" ".join([found.sentence(), *found.remarks()]))
        paragraphs.append("\n".join(f"{who}: {found.amount(n, signed=True, cents=True)}" for who, n in bars))
    paragraphs += ["\n".join(done), "The report is attached.", runs.link("/?source=", source.id)]
    return "\n\n".join(filter(None, paragraphs))


@contextmanager
def _alive(run_id: str) -> Iterator[None]:
    """Notes the run's progress, which is its sign of life, and stops it once it is no longer wanted."""
    stage, over, unwanted = ["Starting"], threading.Event(), threading.Event()

    def beat() -> None:
        while not over.wait(BEAT_SECONDS):
            with suppress(SushiError), writing() as connection:
                if not runs.note(connection, run_id, message=stage[0]):
                    unwanted.set()

    def listen(now: str, share: float | None) -> None:
        stage[0] = now
        if unwanted.is_set():
            raise SushiError(_STOPPED)

    threading.Thread(target=beat, name="sign of life", daemon=True).start()
    try:
        with progress.listening(listen):
            yield
    finally:
        over.set()
