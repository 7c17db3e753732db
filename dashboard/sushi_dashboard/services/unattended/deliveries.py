"""A data set's lists, made as any download is, and sent to where the operator allows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import polars as pl

import sushi
from sushi import progress
from sushi.errors import SushiError
from sushi.insights.audiences.lists import CustomerList, ListSettings, NobodyToList, customer_list, table_list
from sushi_dashboard.services import lists
from sushi_dashboard.services.refusals import NotFound
from sushi_dashboard.services.sources import SourceRef, load_dataset
from sushi_dashboard.services.storage.connections import address_of
from sushi_dashboard.services.storage.exports import log_export
from sushi_dashboard.services.storage.work import get_work
from sushi_dashboard.services.unattended.schedules import Delivery, allowed_place
from sushi_dashboard.services.unattended.targets import files_ready, tables_ready


class _Parcel(NamedTuple):
    what: str
    definition: dict[str, Any]
    listed: CustomerList | None
    """None if nobody is in it. The target is then emptied, or it would keep last week's people."""
    frame: pl.DataFrame


@contextmanager
def deliveries_ready(
    source: SourceRef, deliveries: Sequence[Delivery]
) -> Iterator[Callable[[SourceRef], list[str]]]:
    """Gives the function that logs and shows them all, and says what went where. Until then none is seen."""
    places = {delivery.connection: allowed_place(delivery) for delivery in deliveries}
    parcels = {delivery: _parcel(source, delivery) for delivery in deliveries}
    with ExitStack() as stack:
        showing = []
        for name, place in places.items():
            progress.report(f"Delivering to {name}")
            own = {each.target: parcel.frame for each, parcel in parcels.items() if each.connection == name}
            ready = tables_ready if place.is_database else files_ready
            showing.append(stack.enter_context(ready(address_of(name), own)))

        def deliver(saved: SourceRef) -> list[str]:
            said = []
            for delivery, (what, definition, listed, _) in parcels.items():
                where = f"{delivery.target} in {delivery.connection}"
                if listed is None:
                    log_export(saved, f"{what} ({where})", 0, definition)
                else:
                    lists.logged(saved, listed, f"{what} ({where})", definition)
                said.append(f"{what} to {where}: {'nobody.' if listed is None else listed.summary}")
            for show in showing:
                show()
            return said

        yield deliver


def _parcel(source: SourceRef, delivery: Delivery) -> _Parcel:
    data, rules = load_dataset(source), lists.rules_for(source).rules
    settings = ListSettings(columns=delivery.columns, control=delivery.control)
    what, definition = "Scores", dict[str, Any]()
    try:
        if delivery.audience:
            audience = lists.saved_audience(get_work(delivery.audience))
            what, definition = audience.name, {"audiences": [audience.model_dump()]}
            listed = customer_list(data, [audience], settings, rules)
        else:
            progress.report("Scoring customers")
            listed = table_list(data, sushi.scores(data).to_frame(everyone=True), settings, rules)
    except NobodyToList:
        names = dict.fromkeys((data.people().ids.name, *delivery.columns), pl.String)
        return _Parcel(what, definition, None, pl.DataFrame(schema=names))
    except NotFound:
        raise SushiError(f"The audience for {delivery.target} was deleted. Remove its delivery.") from None
    except SushiError as refusal:
        raise SushiError(f"The list for {delivery.target} cannot be made. {refusal}") from None
    return _Parcel(what, definition, listed, listed.to_frame())
