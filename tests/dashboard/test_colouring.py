import numpy as np

from sushi.mining.mine import mine
from sushi_dashboard.components.colouring import Shade, by_shade
from tests.made_up import from_baskets

DATA = from_baskets("tea jam | tea | tea | rice")
ITEMSETS = mine(DATA, min_count=1)
NAMES = ITEMSETS.catalog.patterns(ITEMSETS.items).to_list()
SHOWN = np.array([NAMES.index(name) for name in ("tea", "jam", "rice")])


def test_a_number_per_customer_colours_by_the_mean_of_those_for_whom_it_is_known():
    shade = Shade("Spend", np.array([np.nan, 1, 3, 8]), "{:g}".format)
    colouring = by_shade(shade.at(ITEMSETS, SHOWN, DATA))
    assert colouring.notes == ["Spend: 2", "Spend: unknown", "Spend: 8"]
    assert (colouring.key, colouring.strength) == ([0, 1, 2], [50, 0, 100])
    assert (colouring.scale["title"], colouring.scale["ends"]) == ("Spend (overall 4)", ["2", "8"])


def test_a_number_per_pattern_colours_against_its_baseline():
    growth = np.ones(len(ITEMSETS))
    growth[SHOWN] = [2, 1, 0.5]
    shade = Shade("Growth", growth, "{:g}×".format, per_pattern=True, baseline=1, sides=("Fading", "Rising"))
    colouring = by_shade(shade.at(ITEMSETS, SHOWN))
    assert [colouring.keys[key][0] for key in colouring.key] == ["Rising", "Level or unknown", "Fading"]
