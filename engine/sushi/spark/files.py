"""The files of a description, as batches of rows on the executors."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sushi.sales.building.columns import columns_of, id_of
from sushi.schema.description import Description, FileSpec
from sushi.sources.layout import find_column
from sushi.sources.reading import files_in, preview
from sushi.sources.tables import Folder, Source, Tables, resolve
from sushi.spark.failures import explained, without_row_numbers
from sushi.spark.pieces import Keyed, Pieces

BATCH_ROWS = 1_000_000
_START_ROWS = 1_000
_BYTES_PER_ROW = 20


class Spread(NamedTuple):
    """One file of a description. Parquet and frames are split by Spark; any other file is one task, so that
    the reader of one machine, with all its rules, reads it."""

    frame: DataFrame
    """The rows, or one row per file with its path."""
    is_paths: bool
    start: pl.DataFrame
    rows: int
    """Exact for a frame; for files, a guess from their size."""

    def map(self, partitions: int, work: Callable[[Source], Keyed]) -> Pieces:
        is_paths = self.is_paths

        def run(batches: Iterator[pa.RecordBatch]) -> Keyed:
            if is_paths:
                for path in (path for batch in batches for path in batch["path"].to_pylist()):
                    yield from work(Path(path))
                return
            with without_row_numbers():
                for frame in _frames(batches):
                    yield from work(frame)

        return Pieces(self.frame, partitions, run)


def spread(spark: SparkSession, description: Description, tables: Tables, file: str, home: str) -> Spread:
    """`home` is the first file of its stack."""
    spec, wanted = description.reading(file), columns_of(description, home)
    source = _located(spark, tables, spec.source or file, spec)
    if isinstance(source, Path):
        start = preview(source, spec.source or file, spec, _START_ROWS, wanted)
        paths = [path.resolve() for path in (files_in(source) if source.is_dir() else [source])]
        if start.spec.format != "parquet":
            listed = spark.createDataFrame(pa.table({"path": list(map(str, paths)), "n": range(len(paths))}))
            size = sum(path.stat().st_size * (5 if path.suffix == ".gz" else 1) for path in paths)
            return Spread(
                listed.repartitionById(len(paths), listed["n"].cast("int")),
                True,
                start.frame,
                size // _BYTES_PER_ROW,
            )
        reader = spark.read.option("basePath", f"file:{source.resolve()}") if source.is_dir() else spark.read
        with explained(f"Spark cannot read {file}"):
            source = reader.parquet(*(re.sub(r"([][{}*?\\])", r"\\\1", f"file:{path}") for path in paths))
    elif not isinstance(source, DataFrame):
        source = spark.createDataFrame(pl.DataFrame(source).to_arrow())
    with explained(f"Spark cannot read {file}"):
        found = {
            name: find_column(name, source.columns)
            for name in (*wanted, *description.reading(home).order_fields)
        }
        start_rows = first_rows(source, _START_ROWS)
        # Without an id, a row counts if any of its cells is filled, so no column may be left behind.
        if id_of(description, home) and any(found.values()):
            source = source.select(*(_quoted(name) for name in dict.fromkeys(found.values()) if name))
        return Spread(source, False, start_rows, source.count())


def on_driver(
    spark: SparkSession, description: Description, tables: Tables, besides: Iterable[str]
) -> Tables:
    """The small files: lookups, and those that join by a key."""
    found, large = {}, {description.reading(name).source or name for name in besides}
    looked_up = {spec.file for spec in description.hierarchies.values()}
    for name in (name for name in description.file_names() if name not in large or name in looked_up):
        spec = description.reading(name)
        source = _located(spark, tables, spec.source or name, spec)
        found[spec.source or name] = first_rows(source, None) if isinstance(source, DataFrame) else source
    return found


def first_rows(frame: DataFrame, rows: int | None) -> pl.DataFrame:
    with explained():
        return pl.DataFrame((frame if rows is None else frame.limit(rows)).toArrow())


def _located(spark: SparkSession, tables: Tables, name: str, spec: FileSpec) -> Any:
    """A name such as s3a://lake/orders is Spark's to read: as Parquet, unless it is said to be CSV."""
    if not (isinstance(tables, Folder) and re.match(r"\w[\w+.-]+://", name)):
        return resolve(tables, name)
    with explained(f"Spark cannot read {name}"):
        if spec.format != "csv" and not re.search(r"\.csv(\.gz)?/?$", name, re.IGNORECASE):
            return spark.read.parquet(name)
        options = {
            "header": True,
            "escape": '"',
            "multiLine": True,
            "mode": "FAILFAST",
            "enforceSchema": False,
        }
        if spec.encoding:  # Spark 4 knows only Unicode and Latin-1 unless it is told to ask Java.
            spark.conf.set("spark.sql.legacy.javaCharsets", "true")
        return spark.read.csv(name, sep=spec.separator, encoding=spec.encoding, **options)  # type: ignore[arg-type]


def _quoted(column: str | None) -> str:
    return "`" + str(column).replace("`", "``") + "`"


def _frames(batches: Iterator[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= BATCH_ROWS:
            yield pl.DataFrame(pa.Table.from_batches(held))
            held = []
    if held:
        yield pl.DataFrame(pa.Table.from_batches(held))
