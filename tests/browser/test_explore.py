"""Explore in Chromium. What the page shows is checked against the library."""

from functools import partial

import polars as pl
import pytest

import sushi
from sushi import wording
from sushi.sales.membership import membership_of, positions
from sushi.summaries.navigation import OVERVIEW, Navigator
from sushi_dashboard.components.items import item_tokens
from sushi_dashboard.components.marks import pattern_text
from sushi_dashboard.components.state import PageState
from tests.servers import serving

TELLING = "/explore?source=example:mall&threshold=8%25"
MALL = f"{TELLING}&strategy=medoid"
CY = "sushi.internals.cytoscapeIn(document.querySelector('.graph'))"
AWKWARD = ["<b>x</b>", "%{value}", "=SUM(A1)", "NA", "<a href='https://example.com'>y</a>", "R&amp;D"]


@pytest.fixture(scope="module")
def itemsets():
    return sushi.mine(sushi.load("example:mall"), min_support="8%")


def tiles(page):
    """The focus, and the tiles directly in it."""
    trace = page.evaluate("document.querySelector('.treemap').data[0]")
    focus = trace["ids"][0]
    return int(focus), [
        int(id) for id, parent in zip(trace["ids"], trace["parents"], strict=True) if parent == focus
    ]


def click_tile(tab, place):
    tab.page.locator("g.slice[role=button] > path").nth(place).click(position={"x": 6, "y": 3}, force=True)
    return tab.settle()


def figures(page, row="On screen"):
    """Clusters, gain and loss."""
    cells = (
        page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=row, exact=True)).locator("td")
    )
    return cells.all_inner_texts()[:3]


def written(metrics):
    return [f"{metrics.clusters:,}", f"{metrics.gain:,.1f}", f"{metrics.loss:,}"]


def nodes(page):
    return {int(id) for id in page.evaluate(f"{CY}.nodes().map((node) => node.id())")}


def spot(page, node):
    at = page.evaluate(f"{CY}.$id('{node}').renderedPosition()")
    box = page.locator(".graph").bounding_box()
    return round(box["x"] + at["x"]), round(box["y"] + at["y"])


def test_the_treemap_zooms_and_the_url_holds_the_place(tab, itemsets):
    navigator = Navigator(sushi.summarize(itemsets))
    page = tab.open(MALL)
    top = navigator.open(OVERVIEW)
    assert tiles(page) == (OVERVIEW, top)
    assert figures(page) == written(navigator.hsummary.metrics)
    # Plotly shrinks a label that does not fit, and that is where ours would become unreadable.
    assert not page.locator(".treemap text[transform*=scale]").filter(has_text=":").count()

    click_tile(tab, 0)
    parts = navigator.open(top[0])
    assert tiles(page) == (top[0], parts)
    assert figures(page) == written(navigator.metrics(navigator.shown({top[0]})))
    count = itemsets.counts[navigator.representative(top[0])]
    assert page.locator(".group-size strong").inner_text().startswith(f"{count:,} ")
    assert page.locator(".figures strong").first.inner_text() == f"{navigator.size(top[0]):,}"

    first_members = page.get_by_role("table", name="Members").inner_text()
    tab.click("Next page")
    assert page.get_by_role("table", name="Members").inner_text() != first_members

    page.locator("g.slice[role=button]").first.press("Enter")
    assert tiles(tab.settle())[0] == parts[0]
    page.reload()
    assert tiles(tab.settle())[0] == parts[0]
    assert tiles(tab.click("Zoom out"))[0] == top[0]
    page.go_back()
    assert tiles(tab.settle())[0] == parts[0]
    tab.click("Overview")
    assert tiles(click_tile(tab, -1)) == (top[-1], navigator.open(top[-1]))

    assert tab.download("Picture (PNG)").read_bytes().startswith(b"\x89PNG")
    picture = tab.download("Picture (SVG)").read_text()
    assert all(
        words in picture for words in ("Other", "customers by pattern", "Leading trait", "Area: patterns")
    )
    assert pl.read_csv(tab.download("Table (CSV)"))["patterns"].sum() == navigator.size(top[-1])


def test_it_opens_on_the_telling_tiles_which_can_be_sized_and_coloured(tab):
    data = sushi.load("example:shop").favourites()
    hsummary = sushi.summarize(itemsets := sushi.mine(data), "telling")
    navigator, page = Navigator(hsummary), tab.open("/explore?source=example:shop&by=customer")
    *shown, other = tiles(page)[1]
    assert (set(shown), other) == (set(hsummary.roots[: hsummary.n_shown].tolist()), -2)
    counts = [itemsets.counts[navigator.representative(tile)] for tile in shown]
    assert counts == sorted(counts, reverse=True)

    def revenue(tile):
        supporters = positions(
            membership_of(data).itemset(itemsets.items.row(navigator.representative(tile)))
        )
        return data.details[data.revenue].gather(supporters)

    *shown, _ = tiles(tab.choose("Size by", "Revenue"))[1]
    assert shown == sorted(shown, key=lambda tile: -revenue(tile).sum())
    tab.choose("Colour by", "Revenue per customer")
    money = partial(wording.money, currency=data.sales.currency)
    label = page.locator("g.slice[role=button]").first.get_attribute("aria-label")
    assert f"{money(revenue(shown[0]).sum())} in all, {money(revenue(shown[0]).mean())} per customer" in label

    assert tiles(click_tile(tab, 0))[0] == shown[0]
    assert money(revenue(shown[0]).mean()) in page.get_by_role("table", name="On average").inner_text()
    page.reload()
    assert tiles(tab.settle())[0] == shown[0]
    tab.click("Make an audience", "link")
    page.wait_for_url("**/audiences?*")
    assert f"{len(revenue(shown[0])):,}" in tab.settle().locator("main").inner_text() and not tab.refusal
    page.go_back()
    tab.settle()
    tab.click("Its rules")
    page.wait_for_url("**/rules?*")
    assert (
        pattern_text(itemsets, navigator.representative(shown[0]))
        in tab.settle().locator("#page").inner_text()
    )


def test_an_address_names_its_data_and_strategy_and_an_older_link_still_means_medoid(tab, itemsets):
    page = tab.open("/explore")
    assert "source=example:" in page.url and "strategy=telling" in page.url
    navigator = Navigator(sushi.summarize(itemsets))
    root = navigator.open(OVERVIEW)[0]
    # Most of a cluster under its own name, which a zoom used to show.
    skipped = max(navigator.hsummary.forest.nodes.children[root - len(itemsets)].tolist(), key=navigator.size)
    assert tiles(tab.open(f"{TELLING}&focus={skipped}"))[0] == skipped
    assert page.locator(".figures strong").all_inner_texts()[0] == f"{navigator.size(skipped):,}"
    assert (tab.state["strategy"], tab.state["goods"]) == (["medoid"], ["all"])
    tab.click("Explore", "link")
    assert tab.state["strategy"] == ["telling"]
    page.go_back()
    assert tiles(tab.settle())[0] == skipped


def test_the_graph_relates_the_clusters_and_finds_a_pattern_far_down_the_others(tab, itemsets):
    page = tab.open(f"{TELLING}&view=graph")
    labels = page.evaluate(f"{CY}.edges('.link').map((edge) => edge.data('label'))")
    assert len(list(filter(None, labels))) >= 4

    hsummary = sushi.summarize(itemsets, "bottom")
    last = int(hsummary.roots[-1])
    items = itemsets.items.row(Navigator(hsummary).representative(last))
    tab.open(f"{TELLING}&view=graph&strategy=bottom")
    page.get_by_label("Find a pattern").fill(" + ".join(itemsets.catalog.values.gather(items)))
    page.get_by_role("option").first.click()
    assert len(hsummary) > 200 and tab.settle() and tab.refusal is None
    [found] = page.evaluate(f"{CY}.nodes('.chosen').map((node) => node.id())")
    shown = nodes(page)
    assert OVERVIEW in shown and len(shown) < 60
    page.mouse.click(*spot(page, found))
    assert nodes(tab.settle()) == shown
    page.reload()
    assert tab.settle().evaluate(f"{CY}.zoom()") >= 0.6


def test_at_1280_pixels_no_metric_is_cut_and_each_step_of_the_way_can_be_read(new_tab, server):
    tab = new_tab(server.url, width=1280, height=800)
    page = tab.open(MALL)
    for _ in range(3):
        click_tile(tab, 0)
    crumbs = page.locator(".breadcrumb button").all_inner_texts()
    assert len(set(crumbs)) == len(crumbs) >= 3
    is_cut = "(all) => all.some((one) => one.scrollWidth > one.clientWidth)"
    assert not tab.settle(background=True).locator(".breadcrumb button, .metric-panel").evaluate_all(is_cut)


def test_options_and_the_filter_change_the_summary_and_back_undoes_them(tab, itemsets):
    page = tab.open(MALL)
    click_tile(tab, 0)
    tab.choose("Strategy", "Most general (Top)")
    assert "focus" not in tab.state
    assert figures(page) == written(sushi.summarize(itemsets, "top").metrics)
    assert figures(tab.settle(background=True), "Bottom") == written(
        sushi.summarize(itemsets, "bottom").metrics
    )

    box = page.get_by_role("slider", name="Clusters to show").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 6, box["y"] + 12, steps=4)
    k = int(tab.state["k"][0])
    assert k < 10
    assert tiles(tab.settle())[1] == Navigator(sushi.summarize(itemsets, "top", k)).open(OVERVIEW)
    page.mouse.up()

    page.get_by_text("Filter", exact=True).click()
    tab.choose("Only patterns with", "Frequents: Sport", typed="freq sport")
    page.get_by_role("switch").click()
    page.get_by_text("Relevance weights").click()
    page.get_by_role("slider", name="Earns").press("End")
    where = sushi.Filter(include=[("frequents", "kind", "Sport")], closed_only=True)
    expected = sushi.summarize(itemsets, "top", k, weights=sushi.Weights(features={"earns": 10}), where=where)
    assert figures(tab.settle()) == written(expected.metrics)

    page.get_by_role("slider", name="Support at least").press("End")
    assert "None of the" in (tab.settle() and tab.refusal)
    tab.click("Clear the filter")
    assert not page.get_by_role("switch").is_checked()
    page.go_back()
    tab.settle()
    assert page.get_by_role("switch").is_checked()
    assert page.locator(".sidebar .mantine-Pill-label").all_inner_texts() == ["Frequents: Sport"]


def test_the_graph_opens_and_closes_around_the_clicked_node(tab, itemsets):
    navigator = Navigator(sushi.summarize(itemsets, "top", 6))
    page = tab.open(f"{MALL}&view=graph&strategy=top&k=6")
    largest = navigator.open(OVERVIEW)[0]
    assert nodes(page) == set(navigator.shown([]))
    clicked = spot(page, largest)
    page.mouse.click(*clicked)
    assert nodes(tab.settle()) == set(navigator.shown([largest]))
    assert clicked in [spot(page, part) for part in navigator.open(largest)]
    assert pl.read_csv(tab.download("Table (CSV)"))["patterns"].sum() == navigator.size(largest)

    page.mouse.click(*clicked, button="right")
    assert nodes(tab.settle()) == set(navigator.shown([]))
    assert spot(page, largest) == clicked
    tab.click("Open cluster")
    page.reload()
    assert nodes(tab.settle()) == set(navigator.shown([largest]))
    assert page.evaluate(f"{CY}.zoom()") >= 0.6
    assert nodes(tab.click("Close cluster")) == set(navigator.shown([]))
    assert tab.download("Picture (PNG)").read_bytes().startswith(b"\x89PNG")
    tab.click("Reset")
    assert "selected" not in tab.state


def test_the_graph_stays_fitted_and_says_what_is_off_screen(tab):
    page = tab.open(f"{MALL}&view=graph")
    outside = f"""{CY}.nodes().filter((node) => {{
      const [box, view] = [node.boundingBox(), node.cy().extent()];
      return box.x1 < view.x1 || box.x2 > view.x2 || box.y1 < view.y1 || box.y2 > view.y2;
    }}).length"""
    assert page.evaluate(outside) == 0
    page.set_viewport_size({"width": 1200, "height": 640})
    page.wait_for_function(f"() => {CY}.width() < 700 && !{outside}")
    page.evaluate(f"void {CY}.panBy({{x: 5000, y: 0}})")
    assert tab.click(f"{len(nodes(page))} more off screen: show all").evaluate(outside) == 0

    page.get_by_label("Find a pattern").fill("gym loft offices")
    page.get_by_role("option").first.click()
    found = tab.settle().evaluate(f"{CY}.nodes('.chosen').map((node) => node.id())")
    frame = page.locator(".graph").bounding_box()
    x, y = spot(page, *found)
    assert 0 < x - frame["x"] < frame["width"] and 0 < y - frame["y"] < frame["height"]
    assert page.evaluate(f"{CY}.zoom()") >= 0.6


def test_a_name_gives_each_feature_once_and_a_small_tile_keeps_traits_whole(tab):
    page = tab.open(MALL)
    names = page.locator(".named").all_inner_texts()
    assert any(", " in name for name in names)
    for name in names:
        features = [phrase.partition(":")[0] for phrase in name.split(" · ")]
        assert len(features) == len(set(features))

    def wrapped(most):
        traits = [["Income:", "under $30k"], ["Dual incomes:", "not married"], ["Home:", "house"]]
        lines = page.evaluate(
            "([names, most]) => sushi.wrapName(names, 12, most, 'serif').lines",
            [[traits, traits[:2], traits[:1]], most],
        )
        return " ".join(word["text"] for line in lines for word in line)

    assert wrapped(6) == "Income: under $30k Dual incomes: not married Home: house"
    assert wrapped(1).startswith("Income: under $30k +2")


def test_a_small_result_opens_into_its_lattice_and_the_table_lists_each_kind(tab):
    page = tab.open("/explore?source=example:pizzeria&threshold=25%25&view=graph&k=2&strategy=medoid")
    tab.click("Open all")
    labels = page.evaluate(f"{CY}.nodes().map((node) => node.data('label'))")
    assert (len(labels), page.evaluate(f"{CY}.edges().not('.link').length")) == (11, 13)
    assert [sum(kind in label for label in labels) for kind in ("maximal", "closed")] == [4, 7]

    page.get_by_text("Table", exact=True).click()
    page.get_by_text("Maximal", exact=True).click()
    tab.settle()
    tab.click("Pizzas")
    tab.click("Pizzas")
    listed = page.get_by_role("table", name="Maximal").locator("td:nth-child(2)")
    assert listed.all_inner_texts() == ["313", "319", "332", "349"]
    assert pl.read_excel(tab.download("Table (Excel)").read_bytes())["count"].to_list() == [
        313,
        319,
        332,
        349,
    ]
    listed.last.click()
    assert "jalapeno" in tab.settle().locator(".traits").inner_text()
    listed.first.click()
    name = tab.settle().locator("tr.selected .named > [title]").get_attribute("title")
    tab.click("Its rules")
    page.wait_for_url("**/rules?*")
    assert name in tab.settle().locator("#page").inner_text()


def test_a_pattern_is_found_coloured_saved_and_made_an_audience(tab, itemsets):
    position = int(itemsets.items.lengths().argmax())
    items, count = itemsets.items.row(position), f"{itemsets.counts[position]:,}"
    link = PageState(source="example:mall", threshold="8%").link(
        "/explore", strategy="medoid", pattern=item_tokens(itemsets.catalog, items)
    )
    page = tab.open(link)
    assert page.locator(".group-size strong").inner_text().startswith(f"{count} ")
    assert Navigator(sushi.summarize(itemsets)).leaf_of(position) in tiles(page)[1]
    page.get_by_label("Smallest group", exact=True).fill("30%")
    page.keyboard.press("Enter")
    assert "not among these patterns" in tab.settle().locator(".notice").inner_text()
    tab.click("Automatic")

    page.get_by_label("Find a pattern").fill("golf VILLA")
    found = page.get_by_role("option").first
    size = found.locator("small").inner_text().split()[0]
    found.click()
    assert "Golf club" in tab.settle().locator(".traits").inner_text()
    tab.choose("Colour by", "responded")
    assert "Responded (overall" in page.locator(".legend").inner_text()

    saved = tab.state
    tab.click("Saved views")
    page.get_by_label("Name this view").fill("<i>Golfers</i>")
    tab.click("Save")
    page.get_by_role("link", name="<i>Golfers</i>").wait_for()
    page.keyboard.press("Escape")
    tab.click("Overview")
    tab.click("Saved views")
    tab.click("<i>Golfers</i>", "link")
    assert tab.state == saved
    tab.click("Delete <i>Golfers</i>")
    tab.answer("Delete")
    page.get_by_text("No saved views").wait_for(state="attached")

    tab.click("Make an audience", "link")
    page.wait_for_url("**/audiences?*")
    assert size in tab.settle().locator("main").inner_text()


def test_a_bad_link_gets_one_message_and_a_way_on(tab):
    page = tab.open("/explore?source=example:pizzeria&lam=7")
    assert page.get_by_role("alert").count() == 1
    assert "from 0 to 1, not 7" in tab.refusal
    assert tiles(tab.click("Reset settings"))[0] == OVERVIEW
    for query, cause in {
        "focus=999999": "not in the summary",
        "threshold=200%25": "200%",
        "include=topping/topping/nails": "nails",
        "colour=luck": "luck",
        "threshold=75%25": "62%",
        "k=0": "at least 1",
    }.items():
        page.evaluate("(query) => sushi.go(query, {afresh: true})", f"?source=example:pizzeria&{query}")
        assert cause in (tab.settle() and tab.refusal)
    assert "Pizzeria" in tab.click("Start afresh", "link").locator(".details").inner_text()


def test_text_stays_text_and_one_pattern_is_one_tile(new_tab, tmp_path):
    names = [name for repeats, name in enumerate(AWKWARD) for _ in range(2 + (repeats == 0))]
    pl.DataFrame({"item": names}).write_csv(tmp_path / "items.csv")
    (tmp_path / "dataset.toml").write_text(
        'name = "Odd"\nfile = "items.csv"\n[features.item]\ncolumn = "item"'
    )
    with serving(tmp_path / "home", tmp_path / "dataset.toml") as server:
        tab = new_tab(server.url)
        page = tab.open("/explore?threshold=2")
        drawn = "".join(page.locator(".treemap text").all_text_contents()).replace(" ", "")
        assert all(name.replace(" ", "") in drawn for name in AWKWARD)
        assert not page.locator(".treemap a").count()
        page.locator("g.slice[role=button] > path").first.hover(force=True)
        assert page.locator(".tip b").inner_text() == "<b>x</b>"
        assert sorted(page.locator(".named").all_inner_texts()) == sorted(AWKWARD)
        assert "'=SUM(A1)" in pl.read_csv(tab.download("Table (CSV)"))["pattern"]

        page.get_by_label("Smallest group", exact=True).fill("3")
        page.keyboard.press("Enter")
        assert len(tiles(tab.settle())[1]) == 1
        assert figures(page) == ["1", "1.0", "0"]
        page.get_by_text("Graph", exact=True).click()
        [label] = tab.settle().evaluate(f"{CY}.nodes().map((node) => node.data('label'))")
        assert label.startswith("<b>x</b>\n")
        tab.page.goto("about:blank")
