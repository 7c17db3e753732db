"""sushi audience"""

import dataclasses
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from sushi import wording
from sushi.cli.lists import Consent, Suppress, released, write_list
from sushi.cli.options import Out, Source, Spark, with_shared_options
from sushi.cli.output import say, show_table
from sushi.errors import SushiError
from sushi.numerals import share

if TYPE_CHECKING:
    from sushi.insights.audiences.definition import Audience
    from sushi.sales.dataset import Dataset


_PURCHASE = 'As in "Baby; days=90; spend>200" or "Tea|Coffee; period=2026-Q2; orders>=3".'


def _asks(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help)


@dataclasses.dataclass(frozen=True)
class Who(Source):
    """SOURCE, and the audiences to find in it."""

    has: Annotated[
        list[str] | None, Option(metavar="ITEM", help='Has this, as in "Income: high". Repeat for "and".')
    ] = None
    any_of: Annotated[list[str] | None, Option("--any", metavar="ITEM", help='Repeat for "or".')] = None
    none_of: Annotated[list[str] | None, Option("--not", metavar="ITEM", help="Lacks this. Repeatable.")] = (
        None
    )
    favourite: Annotated[list[str] | None, _asks("ITEM", "Buys this unusually often. Repeatable.")] = None
    same_order: Annotated[
        bool, Option("--same-order", help="One order must hold all of --has and --any.")
    ] = False
    bought: Annotated[list[str] | None, _asks("WHAT", f"{_PURCHASE} Repeatable.")] = None
    not_bought: Annotated[list[str] | None, _asks("WHAT", 'As in "anything; days=30". Repeatable.')] = None
    where: Annotated[
        list[str] | None,
        _asks("TEST", 'As in "Age=30..45", "Revenue>500", "Churn=no" or "Country!=Spain|Peru".'),
    ] = None
    top: Annotated[str | None, _asks("N:NUMBER", "Only the highest, as in 100:Revenue.")] = None
    among: Annotated[list[Path] | None, Option("--in", metavar="FILE", help="Is in this saved audience.")] = (
        None
    )
    not_among: Annotated[list[Path] | None, Option("--not-in", metavar="FILE", help="Is not in it.")] = None
    definition: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A saved audience, which the other conditions narrow. Repeatable."),
    ] = None

    def audiences(self, data: "Dataset") -> "list[Audience]":
        from sushi.insights.audiences.naming import define_audience
        from sushi.insights.audiences.typed import comparison_from, purchase_from, top_from

        typed = define_audience(
            data,
            self.has or (),
            self.any_of or (),
            self.none_of or (),
            favourites=self.favourite or (),
            same_order=self.same_order,
            among=map(read_definition, self.among or ()),
            not_among=map(read_definition, self.not_among or ()),
        )
        for texts, exclude in ((self.bought, False), (self.not_bought, True)):
            for text in texts or ():
                typed &= purchase_from(data, text, exclude)
        for text in self.where or ():
            typed &= comparison_from(data, text)
        if self.top:
            typed &= top_from(data, self.top)
        return [read_definition(path) & typed for path in self.definition or ()] or [typed]


def read_definition(path: Path) -> "Audience":
    from sushi.insights.audiences.definition import Audience

    try:
        audience = Audience.from_json(path.read_bytes())
    except (OSError, SushiError) as error:
        raise SushiError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None
    return audience.named(audience.name or path.stem)


@with_shared_options
def command(
    who: Who,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the definition, as JSON.")] = None,
    column: Annotated[list[str] | None, Option(metavar="NAME", help="Beside the ids. Repeatable.")] = None,
    control: Annotated[str, Option(metavar="SHARE", help="Mark a random control group, such as 10%.")] = "0%",
    treatment: Annotated[
        list[str] | None, Option(metavar="NAME", help="An arm for the others. Repeatable.")
    ] = None,
    consent: Consent = None,
    suppress: Suppress = None,
    seed: Annotated[int, Option(help="Another seed draws another control group.")] = 1,
    hashed_for: Annotated[
        Literal["google", "meta"] | None, Option(help="Write SHA-256 e-mail addresses for this platform.")
    ] = None,
    email_column: Annotated[str | None, Option(metavar="NAME", help="If there are several.")] = None,
    part: Annotated[int | None, Option(metavar="N", help="Write only what the Nth audience keeps.")] = None,
    spark: Spark = None,
    parts: Annotated[
        bool, Option("--parts", help="On Spark: the executors write --out, as a folder.")
    ] = False,
    out: Out = None,
) -> None:
    """Size an audience and write its members. Of several, each person goes to the first that they are in."""
    from sushi.export.tables import replacing
    from sushi.insights.audiences.lists import ListSettings, customer_list
    from sushi.insights.audiences.overlap import distinct_titles
    from sushi.sales.parts import outline_of

    settings = ListSettings(
        columns=tuple(column or ()),
        control=share(control, "The control group's share"),
        treatments=tuple(treatment or ListSettings().treatments),
        seed=seed,
        hashed_for=hashed_for,
        email_column=email_column,
        part=None if part is None else part - 1,
    )
    if not out and (settings != ListSettings() or consent or suppress):
        raise SushiError("These options shape the list of members: say where it goes, with --out FILE.")
    if save and len(who.definition or ()) > 1:
        raise SushiError("--save writes one audience, and there are several.")
    if parts and not (spark and out):
        raise SushiError("--parts has a cluster write the list as a folder. It needs --spark and --out.")
    with who.on_spark(spark) if spark else nullcontext(who.dataset()) as whole:
        data: Any = whole.people()
        audiences = who.audiences(outline_of(data))
        _show_sizes(data, audiences)
        if save:
            with replacing(save) as stream:
                stream.write(audiences[0].model_dump_json().encode())
        if out:
            make = partial(data.customer_list if spark else partial(customer_list, data), audiences, settings)
            what = ", ".join(distinct_titles(outline_of(data), audiences))
            definition = {"audiences": [a.model_dump() for a in audiences]}
            write_list(released(data, make, what, definition, consent, suppress), out, parts)


def _show_sizes(data: "Dataset", audiences: "list[Audience]") -> None:
    from sushi.insights.audiences.overlap import overlap

    found, everyone = overlap(data, audiences), len(data)
    show_table(found.to_frame() if len(audiences) > 1 else found.to_frame().select("audience", "size"))
    say(
        found.sentence(everyone, data.unit)
        if len(audiences) > 1
        else f"That is {wording.support(found.reach, everyone, data.unit)}."
    )
