import json

import numpy as np
import polars as pl
import pytest

import sushi
from benchmarks.personas import survey_of
from sushi.cli.app import run
from sushi.errors import SushiError
from sushi.examples import EXAMPLES
from sushi.insights.audiences.members import audience_size
from sushi.insights.audiences.naming import define_audience
from tests.engine.insights.described import described
from tests.made_up import from_baskets


@pytest.fixture(scope="module")
def mall():
    return sushi.load("example:mall")


@pytest.fixture(scope="module")
def found(mall):
    return sushi.personas(mall)


def test_a_card_agrees_with_a_count_from_the_raw_tables(found):
    tables = EXAMPLES["mall"].tables()
    golfers = tables["visits"].filter(pl.col("place").str.ends_with("Golf club"))["customer"]
    is_member = (
        pl.col("customer").is_in(golfers.implode())
        & pl.col("home").str.ends_with("Villa")
        & pl.col("workplace").str.ends_with("Bank").fill_null(False)
        & (pl.col("income") == "$120k and over")
    )
    members, others = tables["customers"].filter(is_member), tables["customers"].filter(~is_member)
    persona = next(p for p in found if "Golf club" in p.name)
    assert persona.count == len(members)
    spend = next(average for average in persona.averages if average.name == "spend")
    assert (spend.mean, spend.other_mean) == pytest.approx((members["spend"].mean(), others["spend"].mean()))
    assert "Frequents: Boutique" in [difference.trait for difference in persona.differences]


def test_sizes_and_reach_are_those_of_the_audiences(mall, found):
    for personas in (found, sushi.personas(mall, within=found[0].audience)):
        assert [audience_size(mall, p.audience) for p in personas] == [p.count for p in personas]
        assert audience_size(mall, personas.in_none) == personas.transactions - personas.reached > 0
        assert len({p.name for p in personas}) == len(personas)
        assert not any(d.trait in p.traits for p in personas for d in p.differences)


def test_narrower_groups_are_the_planted_circles(mall, found):
    families = next(p for p in found if "Playground" in p.name)
    narrower = sushi.personas(mall, within=families.audience)
    assert narrower.transactions == families.count
    circles = {frozenset(item.value for item in p.items) for p in narrower}
    assert circles == {frozenset({"Pool", "Toy shop"}), frozenset({"Park", "Museum"})}


def test_without_combinations_a_group_narrows_by_its_commoner_traits():
    pizzas = sushi.load("example:pizzeria")
    narrower = sushi.personas(pizzas, within=define_audience(pizzas, has=["ham", "mozzarella", "tuna"]))
    assert {(p.traits, p.count) for p in narrower} == {(("jalapeno",), 123), (("olives",), 201)}


def test_given_names_follow_the_traits_not_the_place(mall, found):
    names = {found[2].key: "Shift workers"}
    fewer = sushi.personas(mall, k=6, min_support="3%").renamed(names)
    (renamed,) = (p for p in fewer if p.name == "Shift workers")
    assert (renamed.items, renamed.audience.name) == (found[2].items, "Shift workers")


def test_names_say_as_much_as_a_value_needs():
    rows = [("student", "18-24", "yes", "rent")] * 40 + [("retired", "65+", "no", "own")] * 50
    frame = pl.DataFrame(
        [*rows, ("student", "65+", "no", "own")], ["job", "age", "loan", "home"], orient="row"
    )
    names = {p.name for p in sushi.personas(described("", frame, frame.columns), without=["home"])}
    assert names == {"Age 18-24, student, with loan", "Retired, age 65+, no loan"}
    lines = [(str(n), f"Bakelite alarm clock, {colour}") for n in range(20) for colour in ("red", "green")]
    frame = pl.DataFrame(lines + [(f"x{n}", "tea") for n in range(80)], ["id", "buys"], orient="row")
    assert (
        sushi.personas(described('id = "id"', frame, ["buys"]))[0].name
        == "Bakelite alarm clock range, 2 products"
    )


def test_nothing_to_show_says_why():
    data = from_baskets("tea jam | tea jam | rice | oil")
    assert "50%" in sushi.personas(data, min_support="75%").sentence()
    for found in (sushi.personas(data), sushi.personas(from_baskets("tea"))):
        assert (len(found), found.reach, found.to_frame().height) == (0, 0, 0)


def test_identical_long_baskets_do_not_explode():
    basket = " ".join(f"i{n}" for n in range(40))
    (persona,) = sushi.personas(from_baskets("|".join([basket] * 30 + ["tea"] * 70)))
    assert (len(persona.items), persona.count) == (40, 30)
    assert persona.name == "I0 + i1 + i10, and 37 more"


def test_bad_settings_are_refused(mall):
    nobody = define_audience(mall, has=["earns: low", "earns: high"])
    for settings, message in [
        ({"k": 101}, "1 to 100 personas"),
        ({"without": ["age"]}, "no feature “age”"),
        ({"without": [feature.name for feature in mall.catalog.features]}, "Every feature is left out"),
        ({"branches": ["county"]}, "no level “county”"),
        ({"min_support": "200%"}, "at most 100%"),
        ({"within": nobody}, "no customers in this group"),
    ]:
        with pytest.raises(SushiError, match=message):
            sushi.personas(mall, **settings)
    with pytest.raises(SushiError, match="takes a Dataset, not Itemsets"):
        sushi.personas(sushi.mine(mall))


def test_the_command_gives_what_the_library_does(mall, tmp_path, capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as ended:
            run(["personas", "example:mall", *arguments])
        return ended.value.code

    assert command("--k", "3", "--min-support", "2%", "--out", str(tmp_path / "p.json")) == 0
    document = json.loads((tmp_path / "p.json").read_text())
    expected = sushi.personas(mall, k=3, min_support="2%")
    assert document["transactions"] == 20_000
    assert [(p["items"], p["count"]) for p in document["personas"]] == [
        ([item._asdict() for item in p.items], p.count) for p in expected
    ]
    assert command("--within", "Golf club", "--feature", "frequents") == 0
    assert "Frequents: Boutique · Frequents: Gallery" in capsys.readouterr().out
    assert command("--level", "borough", "--min-support", "3%") == 0
    assert "Lives in: Eastbank · Works in: Eastbank" in capsys.readouterr().out
    assert command("--k", "0") == 2


def test_a_wide_table_keeps_its_linked_columns_and_says_so():
    frame = survey_of(130, 1000).drop("customer_id")
    found = sushi.personas(described("", frame, frame.columns), k=4, min_support="8%")
    linked = {f"question {n}" for n in np.linspace(0, 129, 12).astype(int)}
    assert len(found) == 4 and {item.feature for persona in found for item in persona.items} <= linked
    assert found.notes() == ["The 30 features that are least linked to any other were not searched."]


def test_a_mistyped_setting_is_an_error_of_the_call():
    with pytest.raises(TypeError, match="min_suport"):
        sushi.personas(from_baskets("tea"), min_suport=0.1)
