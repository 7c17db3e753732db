"""Which columns say who may be contacted: a yes to marketing, and a request to be left alone."""

from collections.abc import Iterable

from sushi.inference import names
from sushi.inference.columns import Column
from sushi.inference.plan import Plan, quoted
from sushi.inference.platforms import Settled
from sushi.schema.description import Roles
from sushi.sources.text import is_among
from sushi.sources.values.flags import AGREEING, DECLINING

_HINTS = {"opt_in": names.OPT_IN, "opt_out": names.OPT_OUT}
_EFFECTS = {
    "opt_in": "Lists hold only those whose latest answer in “{}” is a yes.",
    "opt_out": "Lists leave out those who are marked in “{}”.",
}


def consent_in_words(roles: Roles) -> list[str]:
    return [effect.format(column) for role, effect in _EFFECTS.items() if (column := getattr(roles, role))]


def find_consent(plan: Plan, columns: Iterable[Column], settled: Settled) -> None:
    """Call it last: such a column may be a trait or an outcome as well."""
    files = plan.keys["files"]
    own = [c for c in columns if not (plan.role_of(c) or files.get(c.file, {}).get("id"))]
    # What a file that is matched by id adds, such as a list of those who unsubscribed, goes by its name.
    aside = [
        name
        for section in ("outcomes", "features")
        for name, spec in plan.keys[section].items()
        if files.get(spec.get("file"), {}).get("id")
    ]
    for role, hint in _HINTS.items():
        able = [c for c in own if hint(c.name) and _has_answers(c, role) and c not in settled.taken]
        able.sort(key=lambda column: (names.OTHER_CHANNEL(column.name), -column.filled))
        if role in settled:
            able = list(settled.columns(role))
        if able:
            plan.give(role, able[0], settled.why(role) if role in settled else "by its name and its answers")
            effect = _EFFECTS[role].format(able[0].name)
        elif role not in settled and (name := next(filter(hint, aside), None)):
            plan.keys["sales"][role], effect = name, _EFFECTS[role].format(name)
        else:
            continue
        if len(able) > 1:
            answers = {f"Go by “{column.name}”": {role: column.ref} for column in able[:6]}
            plan.ask(f"Which of {quoted(able)} is for the way that you contact people? {effect}", answers)
        else:
            plan.say(effect)


def _has_answers(column: Column, role: str) -> bool:
    """Nobody may have opted out yet, and next month's file may have the first. A date is a yes."""
    if column.kind in ("date", "empty"):
        return role == "opt_out" or column.kind == "date"
    known = is_among(column.values, (*AGREEING, *DECLINING)).to_numpy()
    return column.kind == "flag" or 2 * column.counts[known].sum() > column.filled
