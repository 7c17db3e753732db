"""Which rows were no sale: by a status, a yes in "Returned", or a date of cancellation."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from sushi.inference import names
from sushi.inference.columns import Column
from sushi.inference.plan import Plan, quoted
from sushi.inference.platforms import Export, Settled
from sushi.inference.sampling import Sample
from sushi.inference.screening import ENOUGH_ROWS
from sushi.schema.description import Roles
from sushi.sources.coded import combine
from sushi.sources.report import Status
from sushi.sources.values.flags import YES, parse_flags
from sushi.wording import listed

Meaning = Literal["paid", "cancelled", "unpaid", "refunded"]

# In this order, since "partially refunded" is paid and "not paid" is not.
_STARTS: dict[Meaning, str] = {
    "refunded": """
        refund return(?!ing) charge_back credit_note (?:ruck)?erstatt retour gutschrift rembours
        reembols devol devuelt estornad rimbors reso$ terugbet aterbet returner palaut hyvit zwro[tc]
        vracen visszater rambursat iade возвра поверн επιστροφ dikembalikan hoan_tien
    """,
    "cancelled": """
        cancel void fail declin reject denied abandon expired fraud trash delet storn sztorno
        abgebrochen abgelehnt fehlgeschlagen (?:ge)?annul echou echec refus anula fallid rechaz falh
        recusad fallit rifiut mislukt geweigerd avbr[ou]t makuler misl?s?lyk misslyck kanseller fejl
        peruut epaonnist anulow nieudan odrzuc zrusen neuspes zamitn sikertelen torolve visszamond esuat
        iptal basarisiz redded отмен отклон неудач ошибка скасов ακυρ απετυχ dibatalkan gagal da_huy
        that_bai ملغ בוטל
    """,
    "unpaid": """
        pending unpaid not_paid awaiting_payment on_hold draft incomplete uncaptured ausstehend
        unbezahlt nicht_bezahlt wartestellung entwurf attente impaye non_pay brouillon pendi?ente
        aguardando en_espera no_pagad nao_pag non_pagat attesa sospeso (?:af)?wacht onbetaald obetald
        vantar venter afventer odottaa oczekuj nieoplac wstrzyman ceka nezaplac fuggo asteptare
        beklemede bekliyor odenmedi ожида не_оплач очіку εκκρεμ menunggu
    """,
    "paid": """
        received recibid recebid ricevut eingegangen
        paid complet succe (?:un)?shipped deliver (?:un)?fulfil processing settled approved captured
        confirm closed invoiced dispatch transit resolved in_process
        (?:sales?|sold|payment|purchase|ok|done|sent)$ bezahlt abgeschlossen erfolgreich versand
        versendet geliefert bearbeitung paye termine livre expedie reussi en_cours pagad entreg enviad
        procesando pago conclu aprovad finaliz pagat consegnat spedit betaald voltooid afgerond
        verzonden geleverd betal[dt] levere[rt] slutford fullfort gennemfort maksettu valmis toimitettu
        oplacon zrealiz wyslan dostarcz zakoncz zaplacen dokoncen vyrizen teljesit fizetve platit livrat
        odendi tamamlan teslim basarili оплач выполн доставл заверш викона ολοκληρ selesai lunas
    """,
}
"""How a word of a status starts, without accents. The first meaning that fits holds."""
_WITHIN: dict[Meaning, str] = {
    "refunded": "退款|退货|返金|返品|환불",
    "cancelled": "取消|失败|关闭|キャンセル|失敗|취소|실패",
    "unpaid": "待付款|待支付|未支付|未付|未払|保留|대기",
    "paid": "完成|成功|已付|已支付|已发货|完了|発送|支払済|완료",
}
_MEANINGS = {
    meaning: names.Hint(rf"\b(?:{'|'.join(starts.split()).replace('_', ' ')})|{_WITHIN[meaning]}")
    for meaning, starts in _STARTS.items()
}
_PARTLY = names.Hint("partial|teilweise|partiel|parcial|parzial|czesciow|частичн")
_USUAL = ("cancelled", "canceled", "failed", "voided")
_MOST_VALUES = 25


def meaning_of(value: str, export: Export | None = None) -> Meaning | None:
    """What a platform's documents say of a status, or else what its words do."""
    documented: dict[Meaning, tuple[str, ...]] = (
        {"paid": export.paid, "unpaid": export.unpaid, "refunded": export.refunded} if export else {}
    )
    known = (meaning for meaning, values in documented.items() if value.lower() in map(str.lower, values))
    worded = (meaning for meaning, hint in _MEANINGS.items() if hint(value))
    return next(known, None) or ("paid" if _PARTLY(value) else next(worded, None))


def new_unpaid(roles: Roles, statuses: Iterable[Status]) -> list[str]:
    """Those that a description never saw, and that by their words are no sale."""

    def is_no_sale(status: Status) -> bool:
        meaning, is_credit = meaning_of(status.value), min((status.money or {"": 0}).values()) < 0
        if meaning == "refunded":
            return not (roles.refund or is_credit)
        is_unpaid = meaning == "unpaid" and not names.DELIVERY(str(roles.status))
        return (meaning == "cancelled" or is_unpaid) and not is_credit

    known = [*roles.paid, *roles.unpaid, *roles.returned]
    return [s.value for s in statuses if roles.paid and not _seen(known, [s.value]) and is_no_sale(s)]


def find_status(plan: Plan, sample: Sample, free: list[Column], settled: Settled) -> list[Column]:
    """Name the status and its unpaid values, add filters for the rest, and return the columns that are spent.

    Call it once the money has its roles.
    """
    able = [column for column in free if is_status(column)]
    able.sort(key=lambda c: (names.DELIVERY(c.name), not names.STATUS(c.name), -c.filled))
    status = settled.column("status") if "status" in settled else next(iter(able), None)
    if status:
        _describe_status(plan, sample, status, settled)
    elif "status" not in settled and not settled.export.name:
        _ask_for_status(plan, free)
    spent = [status] if status else []
    for test in settled.export.filters:
        for column in sample.present([test["column"]]):
            plan.keys["filters"].append(test | {"column": column.ref})
            spent.append(column)
    if "status" in settled and not status:
        able = []
    for column in [c for c in able if c not in spent]:
        if dropped := _no_sales(plan, sample, column, settled.export):
            _filter(plan, column, "returned or cancelled", f"is {quoted(dropped, 'or')}", drop=dropped)
        spent.append(column)
    marks = [column for column in free if column.file != plan.main and only_says_yes(column)]
    for column in (c for c in marks if names.UNDONE(c.name) and not status and "status" not in settled):
        text = (
            f"{column.file} marks orders as “{column.name}”, but not what was paid back. They count in full."
        )
        leaving = {"status": column.ref, "unpaid": list(column.values)}
        plan.ask(text, {"Count them": {"status": ""}, "Leave them out": leaving})
    return spent + leave_out_undone(plan, [column for column in free if column not in (*spent, *marks)])


def only_says_yes(column: Column) -> bool:
    return column.kind == "flag" and bool(parse_flags(column.values).all())


def leave_out_undone(plan: Plan, columns: Iterable[Column], file: str | None = None) -> list[Column]:
    """A filter is added even if the sample has nothing for it to drop: the rest may, or next month's file."""
    spent = [c for c in columns if names.UNDONE(c.name) and c.kind in ("date", "flag", "empty")]
    for column in spent:
        if "refund" in plan.roles and (names.REFUND(column.name) or "return" in names.spaced(column.name)):
            continue
        if column.kind == "flag":
            said = list(column.values.filter(parse_flags(column.values).fill_null(False)))
            _filter(
                plan,
                column,
                "returned or cancelled",
                "says yes" * bool(said),
                file=file,
                drop=said or YES[:4],
            )
        elif column.kind == "date" or names.DATE(column.name):
            _filter(
                plan,
                column,
                "returned or cancelled",
                "has a date" * bool(column.filled),
                file=file,
                blank=True,
            )
    return spent


def is_status(column: Column) -> bool:
    if column.kind != "category" or column.distinct > _MOST_VALUES or names.PRODUCT(column.name):
        return False
    meanings = [meaning_of(value) if len(value) < 40 else None for value in column.values]
    known = column.counts[[meaning is not None for meaning in meanings]].sum()
    # "Express delivery" and "Prepaid card" are no statuses: something must also have gone wrong.
    is_telling = known >= 0.5 * column.filled and set(meanings) - {"paid", None} and "paid" in meanings
    # Beside words that are not known, it takes one that says no more than "cancelled".
    bare = (meaning for meaning, value in zip(meanings, column.values, strict=True) if " " not in value)
    is_marked = column.distinct <= 6 and "cancelled" in bare and not names.GOODS(column.name)
    return names.STATUS(column.name) or bool(is_telling) or is_marked


def _ask_for_status(plan: Plan, free: list[Column]) -> None:
    """In words that are not known, a status shows only by its shape: one for each order, and mostly one."""
    order, others = plan.roles.get("order"), (names.PLACE, names.STORE, names.STAFF, names.GOODS, names.TRAIT)

    def may_be(column: Column) -> bool:
        if column.kind != "category" or not 2 <= column.distinct <= 8 or column.filled < ENOUGH_ROWS:
            return False
        if order and len(combine([order.codes + 1, column.codes + 1])[1]) > 1.02 * (order.distinct + 1):
            return False
        if {meaning_of(value) for value in column.values} - {"paid", None}:
            return True
        is_named = names.PERSONAL(column.name) or any(hint(column.name) for hint in others)
        return not is_named and column.counts.max() >= 0.7 * column.filled

    if able := [column for column in free if column.file == plan.main and may_be(column)][:4]:
        held = listed((f"“{column.name}” ({quoted(column.values.sort())})" for column in able), "or")
        answers = {f"“{column.name}” does": {"status": column.ref} for column in able}
        text = f"Does {held} say whether an order was paid? All rows count as sales."
        plan.ask(text, {"No": {"status": ""}, **answers})


def _describe_status(plan: Plan, sample: Sample, status: Column, settled: Settled) -> None:
    why = settled.why("status") if "status" in settled else "its values say what became of an order"
    plan.give("status", status, why)
    export, values = settled.export, _values(sample, status)
    returned = [value for value in values if _is_return(plan, status, value)]
    unpaid = [value for value in _no_sales(plan, sample, status, export) if value not in returned]
    if "unpaid" in settled.values:
        given = [value for value in settled.values["unpaid"] if value]
        # A stored description has made up its mind, but not about a status that it never saw.
        known = () if "unpaid" in settled.chosen else settled.values.get("paid")
        unpaid = given + [value for value in unpaid if known and not _seen([*given, *known], [value])]
    elif waiting := _mostly_waiting(status, unpaid):
        # As in a shop that is paid on delivery, and never marks its orders.
        others, has_sales = [v for v in unpaid if v not in waiting], len(unpaid) < len(values)
        answers = {"Count them": {"unpaid": others}, "Leave them out": {"unpaid": unpaid}}
        text = (
            f"Most rows have the “{status.name}” {quoted(waiting, 'or')}. Were they paid later, as "
            "on delivery?"
        )
        if has_sales:
            plan.ask(f"{text} They are left out.", dict(reversed(answers.items())))
        else:
            plan.ask(f"{text} No other row is a sale, so they count.", {"Count them": answers["Count them"]})
            unpaid = others
    else:
        unpaid += [word for word in export.unpaid or _USUAL if word.lower() not in map(str.lower, unpaid)]
        if unknown := [value for value in values if meaning_of(value, export) is None]:
            answers = {
                f"“{value}” is no sale": {"unpaid": [*_seen(unpaid, values), value]} for value in unknown[:6]
            }
            plan.ask(
                f"Were all the rows paid whose “{status.name}” is {quoted(unknown, 'or')}? They "
                "count as sales.",
                {"They were": {"unpaid": _seen(unpaid, values)}, **answers},
            )
    returned = [value for value in settled.values.get("returned", returned) if value and value not in unpaid]
    paid = [value for value in values if not _seen(unpaid + returned, [value])]
    paid += [word for word in (*export.paid, *export.refunded) if not _seen(paid + unpaid + returned, [word])]
    plan.keys["sales"] |= {"paid": paid, "unpaid": unpaid, "returned": returned}
    if seen := _seen(unpaid, values):
        plan.say(f"Rows whose “{status.name}” is {quoted(seen, 'or')} count nowhere.")
    if returned:
        plan.say(f"Rows whose “{status.name}” is {quoted(returned, 'or')} are subtracted.")


def _mostly_waiting(status: Column, unpaid: list[str]) -> list[str]:
    waiting = [value for value in unpaid if meaning_of(value) == "unpaid"]
    return waiting if 2 * status.cells.is_in(waiting).sum() > status.filled else []


def _seen(words: list[str], values: list[str]) -> list[str]:
    return [value for value in values if value.lower() in map(str.lower, words)]


def _values(sample: Sample, column: Column) -> list[str]:
    return sorted({*column.values, *sample.rare.get(column.name, ())})


def _no_sales(plan: Plan, sample: Sample, column: Column, export: Export) -> list[str]:
    """A parcel that is pending has been paid. A refund that the money shows must not be taken off twice."""

    def is_no_sale(value: str) -> bool:
        meaning = meaning_of(value, export)
        if meaning == "refunded":
            return not _shows_in_money(plan, column, value)
        return meaning == "cancelled" or (meaning == "unpaid" and not names.DELIVERY(column.name))

    return [v for v in _values(sample, column) if is_no_sale(v) and not _is_credit(plan, column, v)]


def _rows_with(column: Column, value: str) -> np.ndarray:
    return (column.cells == value).fill_null(False).to_numpy()


def _shows_in_money(plan: Plan, column: Column, value: str) -> bool:
    refund, rows = plan.roles.get("refund"), _rows_with(column, value)
    return refund is not None and (
        not rows.any() or np.nan_to_num(refund.figures[rows]).astype(bool).mean() > 0.5
    )


def _is_credit(plan: Plan, column: Column, value: str) -> bool:
    """Rows of their own with a minus take back an earlier sale, which is still in the file."""
    rows, roles = _rows_with(column, value), ("quantity", "amount", "price", "total")
    signed = [plan.roles[role].figures[rows] < 0 for role in roles if role in plan.roles]
    return bool(rows.any()) and any(is_negative.mean() > 0.5 for is_negative in signed)


def _is_return(plan: Plan, column: Column, value: str) -> bool:
    """Beside "Sale", a "Return" is a row of its own, though the file gives it no minus."""
    nouns = {names.spaced(other) for other in column.values}
    is_kind = bool(
        nouns & {"sale", "sales", "payment", "purchase", "charge", "invoice", "verkauf", "vente", "venta"}
    )
    is_refund = meaning_of(value) == "refunded" and not value.lower().endswith("ed")
    return is_kind and is_refund and not _is_credit(plan, column, value)


def _filter(plan: Plan, column: Column, reason: str, rule: str, **test: object) -> None:
    plan.keys["filters"].append({"column": column.ref, "reason": reason, **test})
    if rule:
        plan.say(f"Rows where “{column.name}” {rule} are left out as {reason}.", [column])
