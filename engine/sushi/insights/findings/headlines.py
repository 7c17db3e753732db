"""The findings as plain sentences, by what they are worth, each with what to do and how to check it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from sushi.inference.names import CALENDAR, CAMPAIGN, Hint
from sushi.insights.audiences.conditions import Condition
from sushi.insights.audiences.definition import Audience
from sushi.insights.outcomes.groups import Group, Outcomes
from sushi.insights.outcomes.target import quantity
from sushi.insights.personas.cards import Persona
from sushi.insights.personas.personas import Personas
from sushi.sales.scope import Scope
from sushi.wording import counted, percent, plural, quoted, spoken, times

if TYPE_CHECKING:
    from sushi.insights.findings.findings import Findings

MOST_HEADLINES = 6
FEW_HEADLINES = 3
WORTH_TELLING = 1.25
"""A ratio below this is no headline, however sure it is."""
CONCENTRATED, DEPENDENT = 0.33, 0.5
"""From the first share on, the top tenth is worth a mention; from the second, the business rests on it."""
LEAVING = Hint(r"churn|attrition|exited|cancel|unsubscribe|^(?:has )?left$|lapsed")
UNWANTED = Hint(r"default|complain|fraud|return(?!ing)|refund")
CONTROL = "Keep a random few out, to see what it adds."


class Definition(NamedTuple):
    """A filter and a count that confirm a finding: `size` transactions of the scope are in the group."""

    scope: Scope
    group: Audience
    size: int | None
    how: Literal["count", "mean", "total", "share", "revenue", "margin"]
    """Just their number; the mean or total `of` a column; the share who are also in the audience `of`; or
    what the lines of the group's goods came to among its members."""
    of: str | Audience | None
    value: float
    overall: float
    """The same for everyone."""


class Headline(NamedTuple):
    topic: Literal["personas", "outcomes", "rules", "customers", "goods"]
    title: str
    figure: str
    """The one number to remember."""
    claim: str
    """Reads on from the figure."""
    detail: str
    advice: str
    definition: Definition
    audience: Audience
    """Whom to write to."""
    worth: float = 0.0
    """The money that it concerns or, for a yes-or-no outcome, the cases. 0 for a mere description."""
    stake: str = ""
    """`worth` in words."""
    target: str | None = None


def headlines(findings: "Findings") -> list[Headline]:
    """An outcome is what its data was collected for, so those come first; then money; then descriptions."""
    rates = [line for found in findings.outcomes if found.is_rate for line in _groups(found)]
    others = [
        *(line for found in findings.outcomes if not found.is_rate for line in _groups(found)),
        *_quiet(findings),
        *_once(findings),
        *_earners(findings),
        *_pairings(findings),
        *_taste(findings),
        *_concentration(findings),
    ]
    lines = [line for part in (rates, others) for line in sorted(part, key=lambda line: -line.worth)]
    # Where little else can be said, the groups that explain most, unless they only have more of everything.
    room = 0 if findings.taste else max(FEW_HEADLINES - len(lines), 0)
    distinct = [persona for persona in findings.personas.personas if not persona.is_big]
    lines += [persona_headline(findings.personas, persona) for persona in distinct[:room]]
    # What sells most tends to earn most too, and saying so twice takes the place of another finding.
    subjects = [line.audience.conditions for line in lines]
    return [line for n, line in enumerate(lines) if subjects.index(subjects[n]) == n][:MOST_HEADLINES]


def _told(found: Outcomes, direction: str) -> list[Group]:
    def stands_out(group: Group) -> bool:
        less, more = sorted((group.mean, group.expected))
        return less <= 0 or more >= WORTH_TELLING * less

    return [group for group in found.groups if group.direction == direction and stands_out(group)]


def group_headline(found: Outcomes, group: Group) -> Headline:
    name, is_high = spoken(found.name), group.direction == "high"
    title, worth = f"{group.direction.capitalize()} {name}", abs(group.excess)
    if found.is_rate:
        title = f"{group.direction.capitalize()} {quantity(found.name, True)}"
        stake, advice = (
            f"{worth:,.0f} {'more' if is_high else 'fewer'} cases than usual",
            _what_to_do(found, group),
        )
    elif group.mean < min(found.overall, 0):
        title, worth = f"Negative {name}", -group.mean * group.known
        stake = f"{found.write(worth)} lost in all"
        advice = "Review prices and terms here before anything is spent on selling more in this way."
    else:
        stake = f"{found.write(worth)} {'more' if is_high else 'less'} than usual"
        advice = (
            "Look for more like these, and see to it that they stay."
            if is_high
            else "Spend less on winning more like these."
        )
    members = f"the {counted(group.size, found.unit)} with “{group.label}”"
    known = f" It is known for {group.known:,} of them." if group.known < group.size else ""
    peers = f", and {found.write(group.expected)} for those {group.peers}" if group.peers else ""
    return Headline(
        "outcomes",
        title,
        found.write(group.mean),
        f"is the {quantity(found.name, found.is_rate)} among {members}",
        f"It is {found.write(found.overall)} among all {found.transactions:,}{peers}.{known}",
        advice,
        Definition(found.scope, group.audience, group.size, "mean", found.name, group.mean, found.overall),
        found.not_yet(group) if is_high else group.audience,
        worth,
        stake,
        found.name,
    )


def _groups(found: Outcomes) -> list[Headline]:
    """Of an amount, the group that loses most or else a high one. That small baskets are cheap is no news."""
    if found.is_rate:
        told = _told(found, "high")[:2] + _told(found, "low")[:1]
    else:
        losing = [group for group in found.groups if group.mean < min(found.overall, 0)]
        told = (sorted(losing, key=lambda group: group.mean * group.known) or _told(found, "high"))[:1]
    return [group_headline(found, group) for group in told]


def _what_to_do(found: Outcomes, group: Group) -> str:
    features = [c.any_of[0][0].feature for c in group.audience.conditions if isinstance(c, Condition)]
    if any(map(CAMPAIGN, features)):
        return (
            "This is an arm of a campaign. Measure its effect against the control group before acting on it."
        )
    if LEAVING(found.name):
        if group.direction == "low":
            return "Spend no retention budget here. Test an offer that moves others into this group."
        return f"Make the {group.without:,} of them who are still with you an offer to stay. {CONTROL}"
    if UNWANTED(found.name):
        if group.direction == "low":
            return "Spend nothing on prevention here."
        return f"Act first on the {group.without:,} of them to whom it has not happened. {CONTROL}"
    if group.direction == "low":
        share = percent(group.size / found.transactions)
        return f"They are {share} of all. Reach them another way, or spend that effort on others."
    if any(map(CALENDAR, features)):
        return (
            "Move part of the next campaign to this time, as a test: who was reached then may have differed."
        )
    return f"Put the {group.without:,} of them who have not said yes first in the next campaign. {CONTROL}"


def _at_risk(days: int) -> str:
    return f"Going by the customers’ gaps between orders, anyone is at risk after {counted(days, 'day')}."


def _once(findings: "Findings") -> Iterator[Headline]:
    if (once := findings.once) is not None:
        everyone = counted(once.customers, findings.unit)
        yield Headline(
            "customers",
            "Never came back",
            f"{once.members:,}",
            f"of the {everyone} ordered only once, at least {once.days} days ago",
            _at_risk(once.days),
            f"Send them an offer for a second order, and send new ones theirs sooner. {CONTROL}",
            Definition(
                findings.scope,
                once.audience,
                once.members,
                "total",
                findings.revenue,
                once.revenue,
                once.total,
            ),
            once.audience,
            once.revenue,
            f"Their orders came to {findings.money(once.revenue)}",
        )


def _quiet(findings: "Findings") -> Iterator[Headline]:
    if (quiet := findings.quiet) is not None:
        best = f"{counted(quiet.best, findings.unit)} who spent {findings.money(quiet.least)} or more"
        yield Headline(
            "customers",
            "Best customers gone quiet",
            f"{quiet.members:,}",
            f"of the {best} have bought nothing in the last {quiet.days} days",
            f"At their own pace about {quiet.expected:,.0f} would be so quiet. {_at_risk(quiet.days)}",
            f"Get in touch with each of them and ask why, before any campaign to strangers. {CONTROL}",
            Definition(
                findings.scope,
                quiet.audience,
                quiet.members,
                "total",
                findings.revenue,
                quiet.revenue,
                quiet.total,
            ),
            quiet.audience,
            quiet.revenue,
            f"They brought {findings.money(quiet.revenue)}",
        )


def _earners(findings: "Findings") -> Iterator[Headline]:
    for good in findings.earners:
        sold, share = findings.money(good.revenue), percent(good.revenue / good.all_revenue)
        definition = Definition(
            findings.scope, good.audience, None, "margin", None, good.margin, good.all_margin
        )
        if good.margin < 0:
            loss = findings.money(-good.margin)
            words = (
                "Sold at a loss",
                loss,
                f"was lost on “{good.name}”",
                f"It sold for {sold}, {share} of the revenue.",
                "Keep it out of promotions until its price or its discounts are mended.",
            )
            yield Headline("goods", *words, definition, good.audience, -good.margin, f"{loss} lost in all")
        else:
            words = (
                "Earns most",
                percent(good.margin / good.all_margin),
                f"of the margin comes from “{good.name}”, which is {share} of the revenue",
                f"It earned {findings.money(good.margin)} on {sold}.",
                "Give it more room in campaigns than its sales alone would suggest.",
            )
            stake = f"{findings.money(good.beyond_usual)} more than at the usual margin"
            yield Headline("goods", *words, definition, good.audience, good.beyond_usual, stake)


def _pairings(findings: "Findings") -> Iterator[Headline]:
    for pair in (findings.pairings or ())[: 2 if findings.revenue else FEW_HEADLINES]:
        units, second = plural(pair.unit), f"“{pair.second.name}”"
        is_big = percent(pair.expected) != percent(pair.usual)
        against = f"{percent(pair.expected)} would be usual for {units} with as many items, and " * is_big
        offer = f", or offer {second} to the {counted(pair.lacking, findings.unit)} with only the first"
        yield Headline(
            "rules",
            "Goes together",
            percent(pair.confidence),
            f"of the {counted(pair.holders, pair.unit)} with “{pair.first.name}” also have {second}",
            f"That is {times(pair.adjusted_lift)} as likely: {against}{percent(pair.usual)} of all have it.",
            f"Show or bundle the two together{offer * bool(pair.lacking)}.",
            Definition(
                pair.scope, pair.first, pair.holders, "share", pair.second, pair.confidence, pair.usual
            ),
            pair.audience,
            max(pair.extra_revenue or 0.0, 0.0),
            f"{findings.money(pair.extra_revenue)} of extra revenue" if pair.extra_revenue else "",
        )


def _also(persona: Persona) -> str:
    return "".join(
        f" Of them, {percent(d.share)} have “{d.trait}”, against {percent(d.other_share)} of the others."
        for d in persona.differences[:1]
    )


def _taste(findings: "Findings") -> Iterator[Headline]:
    if (taste := findings.taste) is not None:
        personas, persona = findings.personas, findings.personas[taste.persona]
        spent = f"{findings.money(taste.revenue)} of {findings.money(taste.total)}"
        yield Headline(
            "personas",
            "A taste in common",
            percent(taste.revenue / taste.total),
            f"of the revenue of “{persona.name}” comes from just {personas.support(persona.count)}",
            f"That is {spent}. They have all these goods among their favourites.{_also(persona)}",
            "Advertise these goods and their like to this group, in place of everyone.",
            Definition(
                personas.scope, persona.audience, persona.count, "revenue", None, taste.revenue, taste.total
            ),
            persona.audience,
        )


def _concentration(findings: "Findings") -> Iterator[Headline]:
    found = findings.concentration
    if found and found.top_tenth >= CONCENTRATED:
        units, brought = plural(findings.unit), found.top_tenth * found.total
        is_money, rests = found.measure == findings.revenue, found.top_tenth >= DEPENDENT
        name = "revenue" if is_money else spoken(found.measure)
        yield Headline(
            "customers",
            "The top tenth",
            percent(found.top_tenth),
            f"of the {units}’ {name} comes from the top {found.members:,}, a tenth of them",
            f"The top {found.members // 10:,} alone bring {percent(found.top_hundredth)}, "
            f"and the half with the least {percent(found.bottom_half)}.",
            "Look after them in person, and leave them out of discounts meant to win the others.",
            Definition(
                findings.scope, found.audience, found.members, "total", found.measure, brought, found.total
            ),
            found.audience,
            brought * rests,
            f"They brought {findings.money(brought)}" * (is_money and rests),
        )


def persona_headline(personas: Personas, persona: Persona) -> Headline:
    share, traits = persona.count / personas.transactions, quoted(persona.traits)
    having = "favour" if personas.scope.favourites else "have"
    among = f" with “{personas.among}”" if personas.among else ""
    return Headline(
        "personas",
        "A distinct group",
        percent(share),
        f"of the {counted(personas.transactions, personas.unit)}{among} are “{persona.name}”",
        f"These {persona.count:,} {having} {traits}.{_also(persona)}",
        "Give this group a message of its own.",
        Definition(
            personas.scope,
            persona.audience,
            persona.count,
            "count",
            None,
            persona.count,
            personas.transactions,
        ),
        persona.audience,
    )
