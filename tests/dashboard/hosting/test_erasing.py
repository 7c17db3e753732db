"""Erasing a person leaves nothing of them, and everything of the others."""

import polars as pl
import pytest
from xlsxwriter import Workbook

import sushi
from sushi.errors import SushiError
from sushi.insights.audiences.definition import Audience
from sushi.insights.campaigns.plan import Plan, draw_campaign
from sushi.sales.building.erasing import erase
from sushi.schema.description import FileSpec
from sushi.sources.description_file import from_toml
from sushi.sources.opening import sheets_of
from sushi.sources.reading import read_table
from sushi_dashboard.services import lists, sources, store
from sushi_dashboard.services.refusals import NotAllowed, NotFound
from sushi_dashboard.services.storage import campaigns, contact, files, tables
from sushi_dashboard.services.storage.database import reading
from sushi_dashboard.services.storage.erasing import erase_people
from sushi_dashboard.services.storage.exports import unpack
from tests.dashboard.hosting.shop import acting_as, enrol, import_shop
from tests.dashboard.hosting.test_versions import run

CUSTOMERS = pl.DataFrame(
    {
        "customer_id": [f"C{n:03}" for n in range(12)],
        "email": [f"person{n}@example.com" for n in range(12)],
        "city": ["Köln", "Bonn"] * 6,
        "store email": "shop@example.com",
    }
)
ORDERS = pl.DataFrame(
    [(f"A{n}", f"C{n % 12:03}", f"{13 + n % 15}.01.2026") for n in range(100, 136)],
    ["order_id", "customer_id", "date"],
    orient="row",
)
LINES = pl.DataFrame(
    [
        (f"A{100 + n // 2}", *[("tea", 1.125), ("jam", 2.5), ("bun", 3.25)][n % 3], 1 + n % 4)
        for n in range(72)
    ],
    ["order_id", "product", "price", "quantity"],
    orient="row",
)
HERS = ["A103", "A115", "A127"]


def write(folder, form):
    folder.mkdir()
    named = {"lines": LINES, "orders": ORDERS, "customers": CUSTOMERS}
    if form == "workbook":
        with Workbook(folder / "shop.xlsx") as book:
            for name, frame in named.items():
                frame.write_excel(book, name)
    elif form == "flat":
        rows = LINES.join(ORDERS, on="order_id").join(CUSTOMERS, on="customer_id")
        for name, part in ("a.csv", rows[:40]), ("b.csv", rows[30:]):
            text = "Sales of January\n" + part.write_csv(separator=";", decimal_comma=True)
            (folder / name).write_text(text, "cp1252")
    else:
        LINES.write_parquet(folder / "lines.parquet")
        ORDERS.write_csv(folder / "orders.csv")
        CUSTOMERS.write_csv(folder / "customers.csv")
    return folder


def all_that_is_stored(dataset_id):
    """As text: every cell of the uploads, the built data, and the lists of people in the database."""
    frames, named = [], store.get_dataset(dataset_id)
    assert set(files.stored_under(dataset_id)) == {*named.parts, *(file.path for file in named.files)}
    for path in (files.fetch(file.path) for file in named.files):
        frames += [
            read_table(path, "it", FileSpec(sheet=sheet)).frame() for sheet in sheets_of(path, "it") or [None]
        ]
    frames += [pl.read_parquet(files.fetch(part)) for part in named.parts if part.endswith(".parquet")]
    with reading() as connection:
        for table in tables.exported_ids, tables.campaigns, tables.suppressions:
            frames += [unpack(row.packed) for row in connection.execute(table.select())]
    return str([frame.rows() for frame in frames]).lower()


@pytest.mark.parametrize(
    ("form", "who"), [("flat", "C007"), ("tables", "Person7@example.com"), ("workbook", "C007")]
)
def test_an_erased_person_is_nowhere_and_never_listed_again(install, tmp_path, form, who):
    install()
    folder = write(tmp_path / "export", form)
    for _ in range(2):
        run("import", folder, "--name", "Shop")
    source = sources.get_source(store.list_datasets()[0].id)
    before = sources.load_dataset(source)
    lists.release_audiences(source, [Audience()])
    sushi.customers(sushi.load("stored:Shop").by("order"), Audience())
    campaigns.save_campaign(source, draw_campaign(before, Audience(), Plan(name="Spring", seed=1), 0.4))
    contact.add_suppression(source, "Complaints", pl.Series(["person7@example.com", "C001"]))
    with pytest.raises(SushiError, match="12 customers have the address"):
        erase_people(source.id, ["shop@example.com"])
    traces = [trace.lower() for trace in ("C007", "person7@", *HERS)]

    run("erase", "Shop", who)
    stored = all_that_is_stored(source.id)
    assert (
        not [trace for trace in traces if f"'{trace}" in stored] and "person8@" in stored and "köln" in stored
    )
    after, others = sushi.load("stored:Shop"), LINES.filter(~pl.col("order_id").is_in(HERS))
    assert sushi.overview(after).revenue == pytest.approx(
        (others["price"] * others["quantity"]).sum(), abs=0.01
    )
    assert after.by("order").to_frame().equals(before.by("order").to_frame().filter(~pl.first().is_in(HERS)))
    assert sum(campaigns.list_campaigns(source)[0].arms.values()) == 11
    with pytest.raises(NotFound):
        store.go_back(source.id, 1, seen=3)

    run("import", folder, "--name", "Shop")
    listed = sushi.customers(sushi.load("stored:Shop"), Audience()).to_series()
    assert set(CUSTOMERS["customer_id"]) - set(listed) == {"C001", "C007"}


def test_other_tables_ids_are_not_taken_for_a_persons(tmp_path):
    tables = {
        "sales": pl.DataFrame({"id": [1, 2, 3], "account": [2, 3, 1], "product": [3, 2, 1]}),
        "accounts": pl.DataFrame({"id": [1, 2, 3], "name": ["Ann", "Bo", "Cy"]}),
        "products": pl.DataFrame({"id": [1, 2, 3], "name": ["Bo", "Jam", "Bun"]}),
    }
    description = from_toml("""
        file = "sales"
        id = "id"
        sales = { order = "id", customer = "name (accounts)" }
        files.products = { key = "id", matches = "product" }
        files.accounts = { key = "id", matches = "account" }
        features.buys = { file = "products", column = "name" }
    """)
    for name, frame in tables.items():
        frame.write_csv(tmp_path / name)
    erased = erase(description, {name: tmp_path / name for name in tables}, ["Bo"], tmp_path)
    left = {name: pl.read_csv(path)["id"].to_list() for name, path in erased.files.items()}
    assert left == {"sales": [2, 3], "accounts": [1, 3], "products": [1, 2, 3]}


def test_only_the_teams_editors_erase(install):
    install(SUSHI_SIGN_IN=1)
    with acting_as(enrol("ana@example.com")):
        source = import_shop()
    with acting_as(enrol("vic@example.com", "viewer")), pytest.raises(NotAllowed):
        erase_people(source.id, ["kunde00001"])
