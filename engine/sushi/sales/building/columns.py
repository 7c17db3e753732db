"""Which columns of which file a description reads."""

from sushi.schema.description import Description, FeatureSpec
from sushi.sources.layout import find_column
from sushi.sources.table import Table


def home_of(description: Description, file: str | None) -> str:
    """The file whose rows carry a file's columns: the main one, for a file that joins onto it by a key."""
    return file if file and not description.reading(file).key else description.main_file


def joined_files(description: Description) -> list[str]:
    return description.joined_onto(description.main_file)


def id_of(description: Description, file: str | None, given: str | None = None) -> str | None:
    spec, roles = description.reading(home_of(description, file)), description.sales
    usual = {"order": next(iter(roles.order), None), "customer": roles.customer, None: description.id}
    return given or spec.id or usual[spec.of]


def coarser_columns(description: Description, feature: FeatureSpec) -> list[str]:
    """The levels above a feature's finest that are columns of its own table."""
    hierarchy = description.hierarchies.get(feature.hierarchy or "")
    if hierarchy is None or hierarchy.file:
        return []
    return list(dict.fromkeys(level for branch in hierarchy.levels for level in branch[1:]))


def own_label(description: Description, feature: FeatureSpec) -> str | None:
    """The feature's label, unless that is a column of its lookup."""
    hierarchy = description.hierarchies.get(feature.hierarchy or "")
    return None if hierarchy and hierarchy.file else feature.label


def matched_columns(description: Description, file: str) -> list[str]:
    """The columns by which other files are joined onto this one."""
    specs = map(description.reading, description.joined_onto(file))
    return [str(spec.matches or spec.key) for spec in specs]


def columns_of(description: Description, file: str) -> list[str]:
    """The columns that the description asks of a file. Those of the main file may stand in a joined one."""
    spec, main = description.reading(file), description.main_file
    asked = [
        (f.file, [f.id, own_label(description, f), *f.sources, *coarser_columns(description, f)])
        for f in description.features.values()
    ]
    asked += [(measure.file, [*measure.sources]) for measure in description.measures.values()]
    asked += [(outcome.file, [outcome.column]) for outcome in description.outcomes.values()]
    asked += [(test.file, [test.column]) for test in description.filters]
    asked.append((main, [description.date, *description.keep, *description.sales.columns]))
    asked.append((main, [*description.consent_columns]))
    asked.append((file, list(matched_columns(description, file))))
    columns = [column for owner, columns in asked if (owner or main) == file for column in columns]
    has_own_ids = all(f.id for f in description.features.values() if f.file == file)
    if spec.key:
        columns.insert(0, spec.key)
    elif file == main or not has_own_ids or not any(f.file == file for f in description.features.values()):
        columns.insert(0, id_of(description, file))
    if spec.order_fields:
        columns.append(spec.order)
    return list(dict.fromkeys(column for column in columns if column))


def columns_to_lend(description: Description, file: str) -> list[str]:
    """The columns that are asked of the files which this one is joined onto, and that it may have."""
    if not (spec := description.reading(file)).key:
        return []
    home = spec.to or description.main_file
    return [*columns_of(description, home), *columns_to_lend(description, home)]


def stated_once_per(table: Table, column: str) -> str | None:
    """The key that a column describes, if it is repeated on each of that key's rows."""
    if origin := table.borrowed.get(table.find(column)):
        return origin.spec.matches or origin.spec.key
    return table.origin.spec.order if find_column(column, table.origin.spec.order_fields) else None
