"""Whatever a SOURCE names, loaded: a description, a data file, a frame, a list of itemsets or an example."""

import itertools
import os
import pkgutil
import re
import tempfile
import weakref
from collections import UserDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, unquote

from sushi.errors import SushiError
from sushi.examples import EXAMPLES
from sushi.sales.build import build_dataset
from sushi.sales.dataset import Dataset
from sushi.schema.description import DateOrder, Decimal, Description, FileSpec
from sushi.sources.description_file import from_toml
from sushi.sources.opening import files_in
from sushi.sources.tables import Folder, Tables

if TYPE_CHECKING:
    from sushi.sources.databases.copying import Copied
    from sushi.spark.data import SparkData

STORED = "stored:"
_DATABASE = re.compile(r"(?!https?:|s3a?:|file:)(\w[\w+]*://(?:[^/@]*@)?[^#]*)#?(.*)", re.S)
_SQLITE = b"SQLite format 3\0"
_FRAME = "the frame"
_NO_TABLES = (".md", ".pdf", ".docx", ".json", ".html", ".sql", ".py", ".ipynb", ".toml", ".png", ".jpg")
_ROWS_TO_INFER_FROM = 100_000


class Described(NamedTuple):
    description: Description
    tables: Tables
    assumptions: tuple[str, ...] = ()


def load(
    source: Any,
    *,
    id: str | None = None,
    hierarchy: Any = None,
    transactions: int | None = None,
    tables: Tables | None = None,
    date_order: DateOrder | None = None,
    decimal: Decimal | None = None,
    roles: Mapping[str, Any] | None = None,
    main: str | None = None,
    joins: Sequence[str] = (),
    words: Sequence[str] = (),
) -> Dataset | Any:
    """Read a dataset.toml, a data file or folder, a pandas or Polars frame, itemsets, or "example:mall".

    For data without a description, `id` names the column that makes a transaction, and `hierarchy` is a
    lookup file or frame; `date_order` and `decimal` settle what can be read in two ways. `transactions` is
    how many a list of itemsets was mined from. `tables` gives a description its files or frames by name, in
    place of the files beside it.

    Related tables come as a folder, a workbook, a list of files or a dictionary of frames. `main` names the
    one with the sales, and each of `joins` reads "products.csv:id=orders.csv:product". `roles` has keys of a
    description's [sales], and "date", as in {"customer": "Email", "unpaid": ["failed"]}; "" says that no
    column has the role. `words` are the columns of free text to mine.

    A database is its address, as in "postgresql://user@host/shop#orders,customers"; a query may follow the
    # too. "stored:NAME" is a data set that the dashboard or `sushi import` has stored.

    A list of itemsets gives `Itemsets`, and a Spark frame `SparkData`.
    """
    source, hierarchy = _located(source), _located(hierarchy)
    how: dict[str, Any] = {"id": id, "hierarchy": hierarchy, "date_order": date_order, "decimal": decimal}
    how |= {"roles": roles, "main": main, "joins": joins, "words": words}
    given = [source, *(tables.values() if isinstance(tables, Mapping) else ())]
    if frame := next(filter(_is_on_spark, given), None):
        return load_on_spark(frame.sparkSession, source, tables=tables, **how)
    if isinstance(source, str) and source.startswith(STORED):
        if any(map(_is_given, [*how.values(), tables, transactions])):
            raise SushiError("A stored data set is read as it was imported. Edit it, or import it again.")
        # The store is the dashboard's, which comes in the same package.
        return pkgutil.resolve_name("sushi_dashboard.services.operating:load_named")(
            source.removeprefix(STORED)
        )
    if isinstance(source, str) and source.startswith("synthetic"):
        from sushi.evaluation.synthetic import Synthetic

        return Synthetic.parse(source).generate()
    if not (id or roles or _is_described(source) or _is_several(source)):
        from sushi.mining.imported.read import read_itemsets
        from sushi.mining.imported.recognise import is_itemset_source

        if is_itemset_source(source):
            return read_itemsets(source, hierarchy=hierarchy, transactions=transactions)
    if transactions is not None:
        raise SushiError("The number of transactions can only be given for a file of itemsets.")
    description, tables, assumptions = describe(source, tables=tables, **how)
    data = build_dataset(description, tables)
    return data.amended(report=replace(data.report, assumptions=assumptions))


def load_on_spark(spark: Any, source: Any, **how: Any) -> "SparkData":
    """As `load`, with the transactions left on a session's cluster."""
    from sushi.spark.files import first_rows
    from sushi.spark.reading import read_on_spark

    if _is_on_spark(how.get("hierarchy")):
        how["hierarchy"] = first_rows(how["hierarchy"], None)
    if _is_on_spark(source):
        description, tables, assumptions = describe(first_rows(source, _ROWS_TO_INFER_FROM), **how)
        tables = {**tables, _FRAME: source}  # type: ignore[dict-item]
    else:
        description, tables, assumptions = describe(source, **how)
    return read_on_spark(spark, description, tables, assumptions=assumptions)


def _is_on_spark(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.sql")


def describe(source: Any, *, tables: Tables | None = None, **how: Any) -> Described:
    """A source's description, read or inferred, and the tables that it names. `how` is as in `load`."""
    source, how = _located(source), {key: value for key, value in how.items() if _is_given(value)}
    if database := database_in(source):
        return _from_database(*database, **how)
    if not _is_described(source):
        return _inferred(source, _tables_in(source), **how)
    if how:
        raise SushiError(
            "This source has a description, so its id, roles, hierarchies and formats are set there."
        )
    from sushi.inference.revisions import with_roles

    if isinstance(source, Description):
        return Described(with_roles(source), Folder(Path()) if tables is None else tables)
    if isinstance(source, Path):
        try:
            description = from_toml(source.read_bytes(), source.name)
        except OSError as error:
            raise SushiError(f"{source} cannot be read: {error.strerror}.") from None
        if "name" not in description.model_fields_set:
            description = description.model_copy(update={"name": source.resolve().parent.name or "Data"})
        return Described(with_roles(description), Folder(source.parent) if tables is None else tables)
    if source.startswith(STORED):
        raise SushiError(f"{source} is stored already, and cannot be read from its files in this way.")
    if (example := EXAMPLES.get(source.removeprefix("example:"))) is None:
        raise SushiError(f"There is no {source}. Try {' or '.join(f'example:{name}' for name in EXAMPLES)}.")
    return Described(example.description, example.tables())


def database_in(source: Any) -> tuple[str, str] | None:
    """If a SOURCE is a database: its address, and the tables or the query that follow the #."""
    if not isinstance(source, str | os.PathLike):
        return None
    if found := _DATABASE.fullmatch(text := os.fspath(source)):
        return found[1], found[2]
    name, _, selection = text.partition("#")
    with suppress(OSError, ValueError, RuntimeError):
        if (path := Path(name).expanduser()).is_file():
            with path.open("rb") as file:
                return (f"sqlite:///{quote(str(path))}", selection) if file.read(16) == _SQLITE else None
    return None


def describe_copied(copied: "Copied", **how: Any) -> Described:
    """The database's keys say how its tables join, unless `how` says otherwise."""
    how = {key: value for key, value in how.items() if _is_given(value)}
    if how.setdefault("main", copied.main) == copied.main:
        keys = (f"{table}:{own}={to}:{theirs}" for table, (own, theirs, to) in copied.joins.items())
        how["joins"] = [*keys, *how.get("joins", ())]
    return _inferred(None, dict(copied.files), **how)


def _from_database(address: str, selection: str, **how: Any) -> Described:
    from sushi.sources.databases.copying import Selection, copy_tables
    from sushi.sources.databases.snapshot import DEFAULT_SECONDS, snapshot_of

    folder, numbers = tempfile.TemporaryDirectory(prefix="sushi-"), itertools.count()
    with snapshot_of(address, float(os.environ.get("SUSHI_QUERY_SECONDS") or DEFAULT_SECONDS)) as snapshot:
        copied = copy_tables(
            snapshot, Selection.parse(selection), lambda _: Path(folder.name, str(next(numbers)))
        )
    described = describe_copied(copied, **how)
    tables = UserDict(described.tables)  # type: ignore[arg-type]
    weakref.finalize(tables, folder.cleanup)
    return described._replace(tables=tables)


def files_read_for(source: str | Path) -> list[Path]:
    """The file that a SOURCE names and, if that is a description, those that it names in turn."""
    if database := database_in(source):
        return [Path(unquote(database[0].removeprefix("sqlite:///")))] * database[0].startswith("sqlite:///")
    if not isinstance(path := _located(source), Path):
        return []
    if not _is_described(path):
        return files_in(path) if path.is_dir() else [path]
    return [path, *(path.parent / name for name in describe(path).description.file_names())]


def _located(source: Any) -> Any:
    """Text becomes the path of something that exists, unless it names something built in."""
    if not isinstance(source, str | os.PathLike):
        return source
    text = os.fspath(source)
    if database_in(text):
        return text
    if text and os.path.exists(path := Path(os.path.expanduser(text))):  # noqa: PTH110, PTH111
        return path / "dataset.toml" if (path / "dataset.toml").is_file() else path
    if text.startswith(("example:", STORED)) or text.partition(":")[0] == "synthetic":
        return text
    raise SushiError(f"There is no file {text}.")


def _is_described(source: Any) -> bool:
    return isinstance(source, Description | str) or (
        isinstance(source, Path) and source.suffix.lower() == ".toml"
    )


def _is_given(value: Any) -> bool:
    return bool(value) if isinstance(value, str | Mapping | Sequence) else value is not None


def _is_several(source: Any) -> bool:
    return isinstance(source, Mapping | list | tuple) or (isinstance(source, Path) and source.is_dir())


def _tables_in(source: Any) -> dict[str, Any]:
    """By name. A folder that a cluster wrote is one table in many parts."""
    if isinstance(source, Mapping):
        return {str(name): _located(table) for name, table in source.items()}
    if isinstance(source, list | tuple):
        paths = list(map(_located, source))
        if not all(isinstance(path, Path) for path in paths):
            raise SushiError("A list must hold the paths of files. Give frames in a dictionary, by name.")
        are_alike = len({path.name for path in paths}) < len(paths)
        return {str(path) if are_alike else path.name: path for path in paths}
    if not isinstance(source, Path):
        return {_FRAME: source}
    files = (
        {path.relative_to(source).as_posix(): path for path in files_in(source)} if source.is_dir() else {}
    )
    if all(name.startswith("part-") or "=" in name for name in files):
        return {source.resolve().name: source}
    in_order = sorted(files, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))
    return {name: files[name] for name in in_order if files[name].suffix.lower() not in _NO_TABLES}


def _inferred(
    source: Any,
    tables: dict[str, Any],
    *,
    id: str | None = None,
    hierarchy: Any = None,
    roles: Mapping[str, Any] | None = None,
    main: str | None = None,
    joins: Sequence[str] = (),
    words: Sequence[str] = (),
    **reading: Any,
) -> Described:
    from sushi.inference import Choices, infer
    from sushi.inference.choices import parse_join

    files, hierarchy = {name: FileSpec(**reading) for name in tables}, _located(hierarchy)
    lookup = (
        hierarchy.name if isinstance(hierarchy, Path) and hierarchy.name not in tables else "the hierarchy"
    )
    if hierarchy is not None:
        tables[lookup] = hierarchy
    given = {"roles": roles or {}, "joins": dict(map(parse_join, joins)), "words": words}
    proposal = infer(tables, Choices(id=id, files=files, main=main, **given).checked(tables))
    description = proposal.description
    if hierarchy is not None and lookup not in description.file_names():
        raise SushiError(f"No column of {lookup} holds values of the data, so it adds no hierarchy.")
    if isinstance(source, Path) and source.is_dir():
        description = description.model_copy(update={"name": source.resolve().name or "Data"})
    return Described(description, tables, proposal.assumptions)
