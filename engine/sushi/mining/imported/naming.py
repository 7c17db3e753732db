"""A catalog for the bare names that other miners write."""

from typing import Any

import numpy as np
import polars as pl

from sushi.compiled.arrays import Positions
from sushi.errors import SushiError
from sushi.inference.columns import Column
from sushi.inference.dependencies import Dependencies
from sushi.inference.hierarchies import find_duplicates, find_hierarchies
from sushi.sales.build import build_dataset
from sushi.sales.catalog import Catalog
from sushi.sources.description_file import from_keys
from sushi.sources.reading import read_table
from sushi.sources.tables import Source
from sushi.wording import counted, first_few

_MOST_FEATURES = 200
_ROW = "row of the list"


class Lookup:
    """A table with a column of the items, and columns or a path that group them."""

    def __init__(self, source: Source, name: str, names: pl.Series) -> None:
        self.source, self.name = source, name
        table = read_table(source, name).frame()
        columns = [Column(column) for column in table]
        spellings = pl.concat([names, _features_and_values(names)["value"]]).implode()
        matches = {column: column.values.is_in(spellings).sum() for column in columns}
        if not any(matches.values()):
            raise SushiError(f"No item of the list, such as “{names[0]}”, is in {name}.")
        key = max(filter(matches.get, columns), key=lambda column: (column.distinct, matches[column]))
        self.keys = key.values

        found = Dependencies(columns)
        groups = [c for c in columns if c is not key and c.kind in ("category", "path", "prose", "tags")]
        groups = [c for c in groups if c.distinct < key.distinct] or groups
        groups = [column for column in groups if column not in find_duplicates(groups, found)]
        if not groups:
            raise SushiError(f"{name} has no column that groups its “{key.name}”.")
        path = next((column for column in groups if column.kind == "path"), None)
        branches = [[key, path]] if path else find_hierarchies(groups, found, root=key)[0]
        self.levels = [[column.name for column in branch] for branch in branches]
        self.cells = pl.concat(column.values for branch in branches for column in branch).implode()
        self.spec = {"file": name, "levels": self.levels, "path": path.path if path else None}


def catalog_for(names: pl.Series, lookup: Lookup | None) -> tuple[Catalog, Positions, tuple[str, ...]]:
    """The catalog, each name's item in it, and what the user should be told.

    With a lookup, a name may be a value of any level: the finest that has it, or the next if it ends in the
    star with which arules marks a group.
    """
    if lookup is None:
        named = _features_and_values(names).with_columns(is_group=False)
        return (catalog := _built(named, None, [])), _positions(catalog, named), ()

    is_whole_name = names.is_in(lookup.keys.implode()).any()
    named = _one_feature(names) if is_whole_name else _features_and_values(names)
    known = _built(_one_feature(lookup.keys), lookup, ["item"]).values.implode()
    value, bare = pl.col("value"), pl.col("value").str.strip_suffix("*")
    named = named.with_columns(is_group=~value.is_in(known) & bare.is_in(known))
    named = named.with_columns(value=pl.when("is_group").then(bare).otherwise(value))
    grouped = named.filter(value.is_in(known))["feature"].unique().to_list()
    unmatched = named.filter(~value.is_in(known), pl.col("feature").is_in(grouped))["value"]
    for clashing in unmatched.filter(unmatched.is_in(lookup.cells)).head(1):
        raise SushiError(
            f"“{clashing}” has several meanings in {lookup.name}, and the list does not say which."
        )
    keys = pl.DataFrame({"feature": grouped}).join(lookup.keys.to_frame("value"), how="cross")
    finest = pl.concat([named.filter(~value.is_in(known)).select(keys.columns), keys])
    catalog = _built(finest, lookup, grouped)

    notes = [f"The hierarchy is {', and '.join(map(' › '.join, lookup.levels))}, from {lookup.name}."]
    if len(unmatched):
        examples = first_few(unmatched.to_list())
        notes.append(f"{counted(len(unmatched), 'item')} found no place in {lookup.name}: {examples}.")
    return catalog, _positions(catalog, named), tuple(notes)


def _one_feature(names: pl.Series) -> pl.DataFrame:
    return names.to_frame("value").select(pl.lit("item").alias("feature"), "value")


def _features_and_values(names: pl.Series) -> pl.DataFrame:
    """If all names are like "age=young", they say their features."""
    parts = names.str.extract_groups(r"^(?<feature>[^=]*[^=\s])\s*=\s*(?<value>.+)$").struct.unnest()
    is_split = not parts["feature"].has_nulls() and parts["feature"].n_unique() <= _MOST_FEATURES
    return parts if is_split else _one_feature(names)


def _built(finest: pl.DataFrame, lookup: Lookup | None, grouped: list[str]) -> Catalog:
    """The catalog of a data set that has these values, with the lookup above the `grouped` features."""
    features: dict[str, Any] = {}
    tables = {lookup.name: lookup.source} if lookup else {}
    for (feature,), values in sorted(finest.partition_by("feature", as_dict=True).items()):
        file, hierarchy = f"the values of {feature}", "lookup" if feature in grouped else None
        features[feature] = {"file": file, "column": feature, "id": _ROW, "hierarchy": hierarchy}
        tables[file] = values.select(pl.col("value").alias(feature)).with_row_index(_ROW)
    hierarchies = {"lookup": lookup.spec} if lookup else {}
    return build_dataset(
        from_keys({"id": _ROW, "features": features, "hierarchies": hierarchies}), tables
    ).catalog


def _positions(catalog: Catalog, named: pl.DataFrame) -> Positions:
    """Finer levels come later in a catalog, so of the items with a name, the last is the finest."""
    items = catalog.frame.with_row_index("item").group_by("feature", "value").agg(pl.col("item").sort())
    choices = named.join(items, on=["feature", "value"], how="left", maintain_order="left")
    place = pl.when(pl.col("is_group") & (pl.col("item").list.len() > 1)).then(-2).otherwise(-1)
    return choices.select(pl.col("item").list.get(place)).to_series().to_numpy().astype(np.int32)
