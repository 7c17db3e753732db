"""A data set of version 0.1, built again so that it knows its customers, periods and net revenue."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from sushi.errors import NoRoom, SushiError
from sushi.inference import infer
from sushi.inference.revisions import choices_of, with_roles
from sushi.sales.build import build_dataset
from sushi.sales.building.ids import as_customer_ids
from sushi.sales.dataset import Dataset
from sushi.schema.description import Description, Roles, RowFilter
from sushi.sources.tables import Source

_FROM_EVIDENCE = ("customer", "order", "product", "quantity")
_MONEY = ("amount", "price", "total", "currency", "cost", "unit_cost", "profit")


def rebuilt(old: Dataset, description: Description, tables: Mapping[str, Source]) -> Dataset:
    """With as many roles as leave each transaction its items, so that saved work keeps its meaning."""
    refusal = SushiError("Its files give other items today.")
    for completed in dict.fromkeys(_completions(description, tables)):
        try:
            data = build_dataset(completed.model_copy(update={"version": 2}), tables)
        except NoRoom:
            raise
        except SushiError as error:
            refusal = error
            continue
        if _contents(data, description).equals(_contents(old, description)):
            return data.amended(report=replace(data.report, assumptions=old.report.assumptions))
    raise refusal


def _completions(description: Description, tables: Mapping[str, Source]) -> Iterator[Description]:
    """The fullest first. Statuses stay the filters that they were, since those decided who is in the data."""
    named = with_roles(description)
    roles = named.sales.model_dump(exclude_defaults=True)
    with suppress(SushiError, ValueError):
        found = infer(tables, choices_of(description)).description.sales.model_dump(exclude_defaults=True)
        wanted = _FROM_EVIDENCE + (_MONEY[3:] if named.sales.has_amounts else _MONEY)
        for chosen in (*wanted, "opt_in", "opt_out"), wanted:
            yield _netting(named, {role: found[role] for role in chosen if role in found} | roles)
    yield _netting(named, roles)
    yield named


def _netting(description: Description, roles: dict) -> Description:
    """Returns were left out by a filter that the import added. Now they are subtracted."""
    filters = []
    for test in description.filters:
        if test == RowFilter(column=test.column, above=0, reason="returned or not bought"):
            roles = roles | {"quantity": test.column}
        elif test != RowFilter(column=roles.get("amount", " "), at_least=0, reason="refunded"):
            filters.append(test)
    return description.model_copy(update={"sales": Roles(**roles), "filters": tuple(filters)})


def _contents(data: Dataset, description: Description) -> pl.DataFrame:
    """Each id with a hash of its items' names. Spend is left aside, because it is net now."""
    spends = [name for name, spec in description.features.items() if spec.summary == "spend"]
    names = data.catalog.frame.select(pl.col("feature", "level", "value").cast(pl.String))
    hashes = np.where(names["feature"].is_in(spends).to_numpy(), np.uint64(0), names.hash_rows().to_numpy())
    sums = np.append(np.uint64(0), np.cumsum(hashes[data.transactions.values]))
    contents = {"id": as_customer_ids(data.ids), "items": np.diff(sums[data.transactions.offsets])}
    return pl.DataFrame(contents).sort("id", "items")
