"""The place to drop files, and the data sets that are stored."""

from sushi import wording
from sushi_dashboard.components.blocks import button, card, notice
from sushi_dashboard.components.markup import Node, sets, static, tag
from sushi_dashboard.components.tables import Column, table
from sushi_dashboard.pages.data.forms import does, entry, form, submit, uploader
from sushi_dashboard.services import store
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.storage.connections import team_connections
from sushi_dashboard.services.unattended import runs

FILE_KINDS = (
    "An order export or a customer list, as CSV, TSV, Excel or Parquet, or a file with one basket per line. "
    "Add product lists and customer tables along with it. Itemsets from another miner work too. "
    f"Up to {store.MAX_UPLOAD_BYTES // 10**9} GB a file."
)


def heading(title: Node, lead: Node, *actions: Node) -> Node:
    return tag("header.heading", tag("div", tag("h1", title), tag("p", lead)), tag("div.row", *actions))


def library() -> Node:
    refusal, stored = store.why_read_only(), store.list_datasets()
    columns = [
        Column("Name", None, cell=lambda row: _name(row["it"])),
        Column("Size", None, cell=lambda row: _size(row["it"])),
        Column("Saved", None, cell=lambda row: _saved(row["it"])),
        Column("Actions", None, cell=lambda row: _actions(row["it"], can_change=not refusal)),
    ]
    listed = table([{"it": dataset} for dataset in stored], columns, "Stored data sets")
    nothing = tag(
        "p.muted", "Nothing is stored yet. The built-in examples are on every page, under Data set."
    )
    return static(
        heading(
            "Your data",
            "Drop a file as it came from your shop or CRM. SUSHI works out the rest, and shows you.",
        ),
        notice(refusal, "warning")
        if refusal
        else uploader("Choose files", title="Drop files here", hint=FILE_KINDS),
        card(listed if stored else nothing, title="Stored data sets", className="library"),
        None if refusal else _databases(),
    )


def origin_of(dataset: store.StoredDataset) -> str:
    """Its database, or its files."""
    if dataset.feed:
        name = dataset.feed["connection"]
        return "its database" if name == dataset.id else f"the database {name}"
    names = [file.name for file in dataset.files]
    return wording.listed(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more files"])


def update_buttons(dataset: store.StoredDataset, disabled: bool = False) -> list[Node]:
    if dataset.feed:
        return [button("Refresh", "reset", disabled=disabled, **does("refresh_now", dataset=dataset.id))]
    add = button("Add a month", "plus", **does("add_to_dataset", dataset=dataset.id))
    refresh = button("Refresh", "reset", **does("open_dataset", dataset=dataset.id, refreshing=True))
    return [add, refresh] if dataset.has_transactions else [refresh]


def _databases() -> Node:
    named = (found for found in team_connections() if found.is_database)
    links = [button(found.name, "data", title=found.shown, **sets(connection=found.name)) for found in named]
    if settings().sign_in:
        more = (
            None
            if links
            else tag("p.muted", "Your operator can connect one for this team, with sushi connect.")
        )
    else:
        example = "postgresql://user:password@host/shop"
        address = entry(
            "address", "Address", type="password", placeholder=example, required=True, autoComplete="off"
        )
        more = form("connect", address, submit("Connect"))
    return card(
        tag("div.row", *links) if links else None,
        more,
        title="From a database",
        note="PostgreSQL, MariaDB, MySQL or SQLite. SUSHI can then refresh the data by itself.",
        className="mailing",
    )


def _name(dataset: store.StoredDataset) -> Node:
    link = tag("a", dataset.name, href=f"/?source={dataset.id}")
    return [tag("div", link), tag("small.muted", f"From {origin_of(dataset)}")]


def _size(dataset: store.StoredDataset) -> str:
    size = wording.counted(dataset.transactions, dataset.unit)
    return size if dataset.has_transactions else f"Itemsets of {size}"


def _saved(dataset: store.StoredDataset) -> Node:
    words = "The last refresh went wrong" if runs.last_trouble(dataset.id) else "Versions and schedule"
    link = tag("a", words, href=f"/data?dataset={dataset.id}")
    return [tag("div.time", wording.day(dataset.saved_at, short=True)), tag("small.time", link)]


def _actions(stored: store.StoredDataset, can_change: bool) -> Node:
    dataset, name = stored.id, stored.name
    address = f"/download/data/dataset.toml?dataset={dataset}"
    download = (
        button("dataset.toml", "download", href=address, download="") if stored.has_transactions else None
    )
    if not can_change:
        return download
    rename = form(
        "rename_dataset", entry("name", "New name", name, required=True), submit("Save name"), dataset=dataset
    )
    delete = form(
        "delete_dataset",
        tag("p", f"“{name}” goes for good, with its files, saved views and audiences."),
        tag("button.button.danger", "Delete for good", type="submit"),
        dataset=dataset,
    )
    return tag(
        "div.row",
        *update_buttons(stored),
        button("Edit", "edit", **does("open_dataset", dataset=dataset)),
        asking("Rename", rename, dataset),
        download,
        asking("Delete", delete, dataset),
    )


def asking(text: str, question: Node, dataset: str) -> Node:
    name = f"{text}-{dataset}"
    opener = tag("button.button", text, popoverTarget=name)
    return [opener, tag("div.question", question, id=name, popover="auto", role="dialog", aria_label=text)]
