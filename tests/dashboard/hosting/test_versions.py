"""Versions of a stored data set, and the commands that make them."""

import io

import polars as pl
import pytest

import sushi
from sushi.errors import SushiError
from sushi_dashboard.command import app
from sushi_dashboard.services import sources, store
from sushi_dashboard.services.refusals import NotAllowed, NotFound
from sushi_dashboard.services.storage import built, drafts, files, versions
from sushi_dashboard.services.storage.backup import restore_backup, write_backup
from tests.dashboard.hosting.shop import DESCRIPTION, acting_as, enrol, import_shop, orders, staged


def run(*arguments):
    app(list(map(str, arguments)), standalone_mode=False)


def size_of(source):
    return len(sources.load_dataset(sources.get_source(source.id)))


def test_a_save_from_an_older_version_is_refused_and_loses_nothing(storage):
    source = import_shop()
    edit = staged(orders(10), source.id)
    import_shop(orders(60), source.id)
    with pytest.raises(versions.Outdated, match=r"from version 1 .* version 2 by now"):
        store.commit_draft(edit.draft.id, edit, "Greengrocer", DESCRIPTION)
    store.discard_draft(edit.draft.id)
    assert store.create_draft(source.id).tables()["orders.csv"].read_bytes() == orders(60)

    store.go_back(source.id, 1, seen=2)
    assert size_of(source) == 120
    with pytest.raises(versions.Outdated):
        store.go_back(source.id, 1, seen=2)
    store.delete_version(source.id, 1)
    assert [(v.number, v.transactions) for v in store.list_versions(source.id)] == [(3, 120), (2, 60)]
    assert size_of(source) == 120


def test_the_oldest_versions_go_and_the_others_are_backed_up(install, monkeypatch, tmp_path):
    monkeypatch.setattr(versions, "KEPT_VERSIONS", 1)
    source = import_shop()
    first = set(files.stored_under(source.id))
    for size in 20, 30:
        import_shop(orders(size), source.id)
    assert first.isdisjoint(files.stored_under(source.id))
    write_backup(tmp_path / "backup.zip")
    install("elsewhere")
    restore_backup(tmp_path / "backup.zip")
    store.go_back(source.id, 2, seen=3)
    assert size_of(source) == 20


def test_versions_are_the_team_s_and_its_editors_change_them(install):
    install(SUSHI_SIGN_IN=1)
    with acting_as(enrol("ana@example.com")):
        source = import_shop(orders(6), import_shop().id)
    for person, refusal in (
        (enrol("v@example.com", "viewer"), NotAllowed),
        (enrol("o@x.org", team="R"), NotFound),
    ):
        for attempt in lambda: store.go_back(source.id, 1, 2), lambda: store.delete_version(source.id, 1):
            with acting_as(person), pytest.raises(refusal):
                attempt()


def test_a_data_set_that_is_deleted_while_it_is_saved_leaves_no_files(storage, monkeypatch):
    source = import_shop()

    def delete_first(data, folder):
        store.delete_dataset(source.id)
        folder.parent.mkdir(parents=True, exist_ok=True)
        built.save_built(data, folder)

    monkeypatch.setattr(drafts, "save_built", delete_first)
    with pytest.raises(NotFound):
        staged(orders(6), source.id)
    assert files.stored_under(source.id) + files.copies() == []


def test_months_are_appended_on_the_command_line(install, tmp_path, capsys):
    def month(number, **dialect):
        rows = [
            f"{100 * number + n};C{n % 9};{13 + n % 9}/0{number}/2026;{product};1;2,50"
            for n in range(30)
            for product in ["tea", "jam", "bun"][: 1 + n % 3]
        ]
        text = "\n".join(["Order;Customer;Date;Product;Quantity;Unit price", *rows])
        (path := tmp_path / "export.csv").write_text(text.translate(str.maketrans(dialect)))
        return path

    run("import", month(1), "--name", "Tea shop")
    for _ in range(2):
        run("import", month(2, **{",": ".", ";": ","}), "--name", "tea SHOP", "--append")
    assert "version 3: 60 orders of 9 customers" in capsys.readouterr().out
    assert sushi.overview(sushi.load("stored:Tea shop")).months["revenue"].to_list() == [150, 150]
    run("versions", "Tea shop", "--back-to", 1)
    assert "Added export (3).csv" in capsys.readouterr().out
    run("overview", "stored:Tea shop", "--by", "customer")
    assert "30 orders" in capsys.readouterr().out

    (tmp_path / "other.csv").write_text("Order,Product\n1,tea\n")
    held = files.stored_under(store.list_datasets()[0].id)
    for arguments, message in {
        ("import", tmp_path / "other.csv", "--name", "Tea shop", "--append"): "lacks “Customer”",
        ("import", tmp_path / "other.csv", "--name", "Cafe", "--append"): "no data set “Cafe” to add to",
        ("overview", "stored:Cafe"): "It has “Tea shop”",
    }.items():
        with pytest.raises(SushiError, match=message):
            run(*arguments)
    assert files.stored_under(store.list_datasets()[0].id) == held


def test_any_source_can_be_stored(install, tmp_path):
    run("mine", "example:pizzeria", "--out", tmp_path / "patterns.csv")
    run("import", "example:pizzeria", "--name", "Pizzas")
    run("import", tmp_path / "patterns.csv", "--name", "Patterns")
    expected = sushi.mine(sushi.load("example:pizzeria")).to_frame()
    assert sushi.mine(sushi.load("stored:Pizzas")).to_frame().equals(expected)
    assert len(sushi.load("stored:Patterns")) == len(expected)


def test_an_upload_that_is_appended_replaces_no_file_of_its_name(install):
    draft = store.create_draft(import_shop().id, appending=True)
    added = store.add_file(draft.id, "orders.csv", io.BytesIO(b"x"))
    assert [file.name for file in added.files] == ["orders.csv", "orders (2).csv"]


def test_an_added_months_first_declined_payment_is_no_sale(install, tmp_path):
    def month(number, *statuses):
        rows = (f"{number}0{n},c{n},2026-0{number}-2{n},tea,10,{status}" for n, status in enumerate(statuses))
        (path := tmp_path / f"{number}.csv").write_text(
            "\n".join(["order,customer,date,product,amount,status", *rows, ""])
        )
        return path

    install()
    run("import", month(1, "paid", "paid", "cancelled"), "--name", "Shop")
    run("import", month(2, "paid", "declined", "refunded", "shipped"), "--name", "Shop", "--append")
    assert sushi.overview(sushi.load("stored:Shop")).months["revenue"].to_list() == [20, 20]


def test_a_folder_of_parts_is_stored_as_one_file(install, tmp_path):
    install()
    (folder := tmp_path / "lake").mkdir()
    lines = pl.DataFrame({"order_id": [n // 2 for n in range(120)], "product": ["tea", "jam", "bun"] * 40})
    for number, part in enumerate(lines.iter_slices(50)):
        part.write_parquet(folder / f"part-{number}.parquet")
    run("import", folder, "--name", "Lake")
    (stored,) = store.list_datasets()[0].files
    assert pl.read_parquet(files.fetch(stored.path)).equals(lines.cast(pl.String))
