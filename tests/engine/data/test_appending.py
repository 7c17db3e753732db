"""Files that are added one by one give what one file with the same orders gives."""

import datetime as dt

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sushi
from sushi.errors import SushiError
from sushi.sales.building.stacking import appended
from sushi.sources.description_file import from_toml
from sushi.sources.table import Ambiguous

SALES = from_toml("""
file = "0"
id = "order"
unit = "order"
date = "day"
[sales]
customer = "customer"
order = "order"
product = "product"
quantity = "quantity"
price = "price"
[features.buys]
column = "product"
[features.price]
column = "price"
bins = [2, 1000]
""")
COLUMNS = ["order", "customer", "day", "product", "quantity", "price"]
STYLES = {
    "plain": (",", ".", "%Y-%m-%d"),
    "american": ("\t", ".", "%m/%d/%Y"),
    "continental": (";", ",", "%d/%m/%Y"),
    "parquet": None,
    "workbook": None,
}


def write(path, rows, style):
    frame = pl.DataFrame(rows, COLUMNS, orient="row")
    if style == "parquet":
        frame.reverse().write_parquet(path)
    elif style == "workbook":
        with path.open("wb") as stream:
            frame.write_excel(stream)
    else:
        separator, mark, days = STYLES[style]
        frame.select(COLUMNS[::-1] if style == "american" else COLUMNS).write_csv(
            path, separator=separator, date_format=days, decimal_comma=mark == ",", float_precision=2
        )
    return path


def one_by_one(description, tables):
    for name in list(tables)[1:]:
        description = appended(description, tables, name)
    return sushi.load(description, tables=tables)


def facts(data):
    """Per order and per customer, the items and the money; and each month's totals."""
    found = [sushi.overview(data).months.with_columns(pl.col("revenue").round(2)).rows()]
    for scope in data, data.by("customer"):
        names, money = scope.catalog.frame["value"], scope.details["Revenue"].round(2)
        items = (sorted(names.gather(scope.transactions.row(n))) for n in range(len(scope)))
        found.append(dict(zip(scope.ids, zip(items, money, strict=True), strict=True)))
    return found


line = st.tuples(
    st.sampled_from(["tea", "jam", "bun"]), st.integers(1, 3), st.sampled_from([1.5, 2.25, 1234.5])
)
order = st.tuples(st.sampled_from("ABC"), st.lists(line, min_size=1, max_size=3), st.integers(0, 3))


@settings(max_examples=40)
@given(st.lists(order, min_size=4, max_size=8), st.data())
def test_appending_equals_importing_at_once(tmp_path_factory, orders, draw):
    """Each export is of a span of days, from a shop whose orders may be corrected between two exports."""
    folder, days = (
        tmp_path_factory.mktemp("files"),
        [dt.date(2026, 1 + n // 3, 13 + n % 3) for n in range(12)],
    )
    shop = []
    for number, (customer, lines, returned_after) in enumerate(orders):
        shop += [(number, customer, days[number], *line) for line in lines]
        if returned_after:
            shop.append((number, customer, days[number + returned_after], lines[0][0], -1, lines[0][2]))
    exports, end = [], 0
    while end < len(days):
        start, end = draw.draw(st.integers(0, end)), draw.draw(st.integers(end + 2, end + 7))
        corrected = draw.draw(st.sampled_from([None, *range(start, min(end, len(orders)))]))
        shop = [(*r[:3], "pie", *r[4:]) if r[0] == corrected and r[4] > 0 else r for r in shop]
        if rows := [row for row in shop if row[2] in days[start:end]]:
            exports.append(rows)
            exports += draw.draw(st.lists(st.sampled_from(exports), max_size=1))
    styles = st.sampled_from(list(STYLES))
    tables = {str(n): write(folder / str(n), rows, draw.draw(styles)) for n, rows in enumerate(exports)}
    at_once = sushi.load(SALES, tables={"0": write(folder / "all", shop, "plain")})
    assert facts(one_by_one(SALES, tables)) == facts(at_once)


def stack(folder, description, *texts):
    tables = {str(number): folder / str(number) for number in range(len(texts))}
    for path, text in zip(tables.values(), texts, strict=True):
        path.write_text(text)
    return one_by_one(from_toml(description) if isinstance(description, str) else description, tables)


def lines(*rows, separator=","):
    return "\n".join([",".join(COLUMNS), *rows]).replace(",", separator)


def test_a_file_that_does_not_tell_its_date_order_is_read_as_its_kind_or_asked_about(tmp_path):
    january, february = lines("1,A,01/20/2026,tea,1,2"), "2,A,02/03/2026,tea,1,2"
    assert sushi.overview(stack(tmp_path, SALES, january, lines(february))).last_day == dt.date(2026, 2, 3)
    for first in january, lines("1,A,2026-01-20,tea,1,2"):
        with pytest.raises(Ambiguous) as doubt:
            stack(tmp_path, SALES, first, lines(february, separator=";"))
        assert (doubt.value.file, doubt.value.key) == ("1", "date_order")


def test_a_file_that_does_not_fit_is_refused(tmp_path):
    first = lines("1,007,2026-01-20,tea,1,2")
    with pytest.raises(SushiError, match="lacks “price”"):
        stack(tmp_path, SALES, first, "order,customer,day,product,quantity\n2,007,2026-02-01,tea,1")
    with pytest.raises(SushiError, match="written in two ways"):
        stack(tmp_path, SALES, first, lines("2,7,2026-02-01,tea,1,2"))


def test_equal_rows_without_ids_are_different_people_unless_the_whole_file_comes_again(tmp_path):
    survey = 'file = "0"\n[features.sex]\ncolumn = "sex"\n[features.age]\ncolumn = "age"'
    first, second = "sex,age\nf,old\nm,old\n", "sex,age\nm,old\nf,young\nf,old\n"
    assert len(stack(tmp_path, survey, first, second, first, second + "m,young\n")) == 6


def test_baskets_of_different_files_stay_apart(tmp_path):
    baskets = 'file = "0"\n[files.0]\nformat = "baskets"\nseparator = " "\n[features.buys]\ncolumn = "item"'
    data = stack(tmp_path, baskets, "tea jam\nrice\n", "oil\ntea jam\n", "tea jam\nrice\n")
    assert sorted(data.transactions.lengths()) == [1, 1, 2, 2]


def test_without_order_numbers_a_customer_keeps_what_they_bought_earlier(tmp_path):
    described = 'file = "0"\nid = "who"\n{}\n[sales]\ncustomer = "who"\nproduct = "what"\n'
    described += '[features.buys]\ncolumn = "what"'
    data = stack(tmp_path, described.format(""), "who,what\nA,tea\n", "who,what\nA,jam\n")
    assert list(data.transactions.lengths()) == [2]
    morning, evening = "A,tea,2026-01-20 09:00\n", "A,jam,2026-01-20 18:00\n"
    files = (f"who,what,when\n{rows}" for rows in (morning, evening, evening + "B,tea,2026-01-21 10:00\n"))
    assert len(stack(tmp_path, described.format('date = "when"'), *files).sales.lines.day) == 3


def test_a_newer_product_list_goes_below_the_old_one(tmp_path):
    described = from_toml(
        'file = "0"\nid = "order"\n[hierarchies.goods]\nfile = "1"\nlevels = ["product", "aisle"]\n'
        '[features.buys]\ncolumn = "product"\nhierarchy = "goods"'
    )
    tables = {
        "0": pl.DataFrame({"order": [1, 1], "product": ["tea", "jam"]}),
        "1": pl.DataFrame({"product": ["tea", "jam"], "aisle": ["Drinks", "Drinks"]}),
        "2": pl.DataFrame({"product": ["jam"], "aisle": ["Spreads"]}),
    }
    data = sushi.load(appended(described, tables, "2"), tables=tables)
    assert set(data.catalog.frame["value"]) == {"tea", "jam", "Drinks", "Spreads"}


def test_the_report_names_each_rows_own_file_and_number(tmp_path):
    def order(number, quantity="1"):
        return f"{number},ann,2026-01-{number + 12},tea,{quantity},2"

    def load(*files):
        for number, rows in enumerate(files):
            (tmp_path / str(number)).write_text("\n".join([",".join(COLUMNS), *rows, ""]))
        return one_by_one(SALES, {str(number): tmp_path / str(number) for number in range(len(files))})

    report = load([order(1), order(2)], [order(3), order(4)], [order(4, "2"), order(5)]).report
    assert report.left_out_rows().rows() == [("1", 3, "a later file has it again")]
    assert report.notes() == ["Left out 1 row of 1: a later file has it again."]
    with pytest.raises(SushiError, match="In row 3 of 1, “many”"):
        load([order(1), order(2)], [order(3), order(4, "many")])
