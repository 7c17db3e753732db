"""Scores and offers leave as audiences do: for editors only, after the contact rules, and logged."""

import io

import polars as pl
import pytest
from flask import current_app

from sushi_dashboard.pages.offers import opportunities
from sushi_dashboard.pages.offers import people as offers_list
from sushi_dashboard.pages.offers.state import OfferState
from sushi_dashboard.pages.scores import people as scores_list
from sushi_dashboard.services import sources, store
from sushi_dashboard.services.lists import rules_for
from sushi_dashboard.services.refusals import NotAllowed
from sushi_dashboard.services.storage.contact import add_suppression
from tests.dashboard.hosting.shop import acting_as, enrol

SHOP = "example:shop"


@pytest.mark.parametrize("listing", [scores_list, offers_list], ids=["scores", "offers"])
def test_a_list_is_refused_to_viewers_follows_a_new_suppression_list_and_is_logged(install, listing):
    install(SUSHI_SIGN_IN=1)
    owner, viewer = enrol("ana@example.com"), enrol("vic@example.com", "viewer")

    def download(person):
        with acting_as(person), current_app.test_request_context(f"/?source={SHOP}"):
            return pl.read_csv(io.BytesIO(listing.send().get_data()))

    with pytest.raises(NotAllowed):
        download(viewer)
    before = download(owner)
    barred = before["customer"].unique(maintain_order=True)[:100]
    with acting_as(owner):
        add_suppression(sources.get_source(SHOP), "Asked us to stop", barred)
    after = download(owner)
    assert after.equals(before.filter(~pl.col("customer").is_in(barred.implode())))

    with acting_as(owner):
        assert sorted(entry.rows for entry in store.list_exports()) == [len(after), len(before)]
        if listing is offers_list:
            state = OfferState(source=SHOP)
            ranked, left_out = opportunities(
                state.source_ref(), state.question(), rules_for(state.source_ref())
            )
            assert (
                left_out
                == 100 + (sources.load_dataset(state.source_ref().people()).details["consent"] == "no").sum()
            )
            assert ranked["value"].sum() == pytest.approx(after["value"].sum())
