"""sushi rules and sushi goes-with"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sushi.cli.options import Mining, Out, Source, with_shared_options
from sushi.cli.output import say, show_table
from sushi.wording import counted, percent

if TYPE_CHECKING:
    from sushi.insights.rules.rules import Rules

All = Annotated[bool, Option("--all", help="Hide nothing.")]
Sort = Annotated[
    Literal["adjusted_lift", "revenue", "lift", "leverage", "confidence", "count", "conviction", "p_value"]
    | None,
    Option(help="What comes first. By default revenue, or without amounts adjusted_lift."),
]


@with_shared_options
def command(
    mining: Mining,
    min_confidence: Annotated[str, Option(metavar="SHARE", help="As in 60% or 0.6.")] = "60%",
    show_all: All = False,
    antecedent: Annotated[
        list[str] | None, Option("--if", metavar="ITEM", help="Only rules from this, or from under it.")
    ] = None,
    consequent: Annotated[
        list[str] | None, Option("--then", metavar="ITEM", help="Only rules to this, or to under it.")
    ] = None,
    min_lift: Annotated[float, Option(help="Only rules with at least this lift.")] = 0.0,
    max_then: Annotated[int | None, Option(metavar="N", help="At most this many items after “then”.")] = None,
    sort: Sort = None,
    out: Out = None,
) -> None:
    """Find association rules: those who have this also have that."""
    from sushi.insights.rules.finding import parse_confidence
    from sushi.insights.rules.library import rules

    parse_confidence(min_confidence)
    with mining.kept_open() as data:
        found = rules(
            mining.mine(data),
            min_confidence,
            all=show_all,
            antecedent=antecedent or (),
            consequent=consequent or (),
            min_lift=min_lift,
            max_consequent=max_then,
            sort=sort,
        )
    _deliver(found, out)


@with_shared_options
def goes_with_command(
    source: Source,
    item: Annotated[str, Argument(metavar="ITEM", help="A product, a category or any other item.")],
    level: Annotated[
        str | None, Option(metavar="NAME", help="What to set it against, if not its own kind.")
    ] = None,
    show_all: All = False,
    sort: Sort = None,
    out: Out = None,
) -> None:
    """See what goes with one item, and how many have it but not yet the other."""
    from sushi.insights.rules.library import goes_with

    _deliver(goes_with(source.load(), item, level, all=show_all, sort=sort), out)


def _deliver(rules: "Rules", out: Path | None) -> None:
    import polars as pl

    from sushi.export.rule_file import write_rules
    from sushi.insights.rules.sentences import hidden_words, limitations, why_none

    outcome = f"{counted(len(rules), 'rule')}" + (f"; {hidden_words(rules)}." if rules.hidden else ".")
    hint = " --all shows them." if rules.hidden else ""
    say(*limitations(rules), (outcome if len(rules) else why_none(rules)) + hint)
    if out:
        write_rules(rules, out)
        return
    sides = (pl.col(side).list.join(" + ") for side in ("antecedents", "consequents"))
    table = rules.to_frame().select(
        "count",
        "support",
        "confidence",
        "lift",
        *(
            []
            if rules.itemsets.data is rules.itemsets.parts is None
            else [pl.col("adjusted_lift").alias("adjusted")]
        ),
        *([] if rules.spend is None else [pl.col("extra_revenue").alias("extra revenue")]),
        (pl.col("antecedent count") - pl.col("count")).alias("not yet"),
        pl.format("{} ⇒ {}", *sides).alias("rule"),
    )
    ratio, whole = "{:,.2f}".format, "{:,.0f}".format
    show_table(
        table,
        {"support": percent, "confidence": percent, "lift": ratio, "adjusted": ratio, "extra revenue": whole},
    )
