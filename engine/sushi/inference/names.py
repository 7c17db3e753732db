"""What a column's name suggests. A name is only ever a hint: the values must agree with it."""

import re
import unicodedata
from functools import cache, lru_cache

_CACHED = 1 << 14
_UNMARKED = str.maketrans({"ł": "l", "ı": "i", "ß": "ss", "ø": "o", "æ": "ae"})


@lru_cache(maxsize=_CACHED)
def spaced(name: str) -> str:
    """ "InvoiceNo", "invoice_no" and "Invoice No." are all "invoice no"."""
    split = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d])(?=\d)", " ", name[:200]).replace("#", " no ")
    return " ".join(re.findall(r"[^\W_]+", split.replace("İ", "I").lower()))


def unaccented(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_UNMARKED)


@lru_cache(maxsize=_CACHED)
def _plain(name: str) -> str:
    """Spaced, without accents, and without remarks as in "Email (Billing)" or "Quantity (- Refund)"."""
    return unaccented(spaced(re.sub(r"(?<=.)[(\[].*?[)\]]", " ", name[:200])))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """When first used, since a command on a described source needs hardly any."""
    return re.compile(unaccented(pattern).replace(" ", " ?"))


class Hint:
    """A pattern over plain names, in which a space may also be missing, as in "INVOICENO"."""

    def __init__(self, pattern: str, unless: str = "$^") -> None:
        self._pattern, self._unless = pattern, unless
        self.word = lru_cache(maxsize=_CACHED)(self._word)

    def __call__(self, name: str) -> bool:
        return self.word(name) is not None

    def _word(self, name: str) -> str | None:
        """The pattern's first group, or all that it matched."""
        found = _compiled(self._pattern).search(_plain(name))
        if not found or _compiled(self._unless).search(_plain(name)):
            return None
        return found[1] if found.re.groups else found[0]


# Whose row it is.

_ID = (
    "(?:id|no|nr|num|number|nummer|numero|numer|key|ref|reference|code|cod|codigo|codice|uuid|kod"
    "|kodu|numarasi"
    "|номер|код|号|编号|番号)"
)
_ID_FIRST = rf"(?:(?:{_ID}|n) (?:de |do |da |del |di )?)"
ORDERS: tuple[str, ...] = (
    "order",
    "invoice",
    "basket",
    "transaction",
    "receipt",
    "ticket",
    "cart",
    "session",
    "visit",
    "bill",
)
ORDERS += ("booking", "purchase", "sale")
_ORDER = "|".join(ORDERS) + (
    "|vend[ae]|vent[ae]|verkauf"
    "|trans|txn|tid|bestell(?:ung)?s?|auftrags?|rechnungs?|beleg|bon|commande|facture|pedido|factura|orden"
    "|ordine|fattura|scontrino|bestelling|factuur|ordre|zamowieni[ae]|paragonu?|faktur[ay]|objednavk[ay]"
    "|siparis|fatura|fis|transacao|transaccion|заказа?|чека?|订单|注文|伝票|주문"
)
PEOPLE: tuple[str, ...] = (
    "customer",
    "client",
    "user",
    "member",
    "household",
    "account",
    "buyer",
    "shopper",
    "subscriber",
)
PEOPLE += ("guest", "visitor", "contact", "respondent")
_PERSON = "|".join(PEOPLE) + (
    "|cust|person|kund(?:en?)?|kaufer|acheteur|cliente|comprador|klant(?:en)?|klienta?|zakaznik|musteri"
    "|клиента?|покупатель|客户|顾客|用户|会员|顧客|고객"
)
_SALE = "sale|purchase|vend[ae]|vent[ae]|verkauf"
"""Without "number" or "id", these name an amount."""
ORDER = Hint(rf"(?:^{_ID_FIRST}?|\b(?=[a-z]+ {_ID}$))({_ORDER})(?: {_ID})?$", unless=rf"^(?:{_SALE})$")
CUSTOMER = Hint(rf"^{_ID_FIRST}?({_PERSON})(?: unique| user)?(?: {_ID})?$")
CARD = Hint(r"loyal|membership|kundenkarte|fidelit")
GUEST = Hint(
    r"^(?:guest|anonym\w*|walk in|cash|gast|invite|invitado|ospite|gosc|misafir|гость)(?: customer)?$"
)
ID = Hint(
    rf"\b(?:id|uuid|guid|key|ref)$|\w\b {_ID}$|^(?:row|record|index)(?: {_ID})?$|^unnamed"
    r"|^(?:id|nr|cod|codigo|kod|код|номер)\b|(?:nummer|nr|编号|番号)$",
    unless=r"^(?:(?:total|serial) )?number of",
)
CODE = Hint(r"(?:code|sku|upc|ean|gtin|isbn|asin|(?<!pa)(?<!val)id|артикул)$")
LINE = Hint(r"^(?:row|record|index|unnamed|id$|pos)|line|detail|item (?:id|no|number)$")
STORE = Hint(
    r"store|shop\b|branch|outlet|location|\btill\b|register|terminal|filial|kasse|magasin|boutique|tienda"
    r"|sucursal|loja|negozio|winkel|butik|sklep|magaza|sube|магазин|门店|店舗|店铺"
)
STAFF = Hint(
    r"employee|staff|sales (?:person|rep|man)|cashier|seller|vendor|supplier|agent|manager|verkaufer"
    r"|mitarbeiter|funcionario|empleado|vende[du]r|vendedor"
)
PRODUCT = Hint(
    r"listing (?:id|title)|produ[ck]t|produit|produto|prodott|item|arti[ck]le|artikel|arti?culo"
    r"|articolo|\bsku\b|stock code|towar"
    r"|urun|товар|продукт|商品|产品|상품|^(?:description|title|goods|vare|vara|bezeichnung|designation)$",
    unless=r"status|quantity|qty|price|tax|ship|count$|discount|total|order item (?:id|no)|number of",
)
LIST = Hint(r"^(?:\w+ )?(?:tags|labels|keywords|interests|items|products|categories|genres|basket|itemset)$")

# Money.

QUANTITY = Hint(
    r"quanti[td]|\bqt[ye]\b|\bqtde?\b|^units(?: sold)?$|^unit sales$|^(?:number|no|num) of (?:items"
    r"|units|pieces)"
    r"|menge|anzahl|^stuck|cantidad|^unidades|aantal|^antal|ilosc|mnozstvi|adet|miktar|количество"
    r"|кол во|数量|수량",
    unless=r"stock|return|refund|per unit|on order|to ship",
)
_PRICE = (
    r"price|preis|prix|precio|preco|prezzo|prijs|\bpris\b|\bcena\b|fiyat|цена|单价|価格|単価|价格"
    r"|unitari|가격"
)
_TOTAL = r"total|gesamt|summe|totaal|toplam|итого|总|合計"
UNIT_PRICE = Hint(_PRICE, unless=rf"{_TOTAL}|compare|list|cost|ship|wrap|point|range|extended|\bline price")
EACH = Hint(r"unit|each|\bper\b|einzel|stuck|jednost|birim|单价|単価|lineitem")
LIST_PRICE = Hint(r"original|regular|retail|msrp|\bsrp\b|\bmrp\b|\bbase\b|\bold\b|standard")
_COST = (
    r"\bcost|cost$|cogs|kosten|einkauf|\bek\b|\bcout|achat|\bcusto\b|koszt|maliyet|себестоим|成本"
    r"|原価|buy price"
)
_CARRIAGE = (
    r"ship|freight|deliver|postage|versand|livraison|envio|frete|spedizion|verzend|dostaw|kargo|доставк|运费"
)
_TAX = r"tax|\bvat\b|\bgst\b|mwst|\bust\b|steuer|\btva\b|\biva\b|\bbtw\b|\bkdv\b|ндс|impuesto|imposto|税"
_DISCOUNT = (
    r"discount|\bdisc\b|markdown|rabat|remise|descuento|desconto|sconto|korting|indirim|скидк|折扣|割引"
)
_REFUND = r"refund|erstatt|rembours|reembols|rimbors|terugbeta|zwrot|\biade|возврат|退款|返金"
_PROFIT = r"profit|margin|gewinn|benefic|lucro|ganancia|zysk|прибыль|利润|gross income"
_SHARE = r"\brate\b|percent|\bpct\b|prozent|\bshare\b|ratio\b|\btaux\b"
COST = Hint(_COST, unless=rf"{_CARRIAGE}|{_TAX}|{_SHARE}")
PROFIT = Hint(_PROFIT, unless=rf"{_SHARE}|profit margin")
REFUND = Hint(_REFUND, unless=r"quantity|qty|status|reason")
DISCOUNT = Hint(_DISCOUNT, unless=rf"{_PRICE}|{_CARRIAGE}|{_TAX}|code|after|discounted")
RATE = Hint(_SHARE)
SUM = Hint(rf"amount|value|betrag|{_TOTAL}")
BESIDE_REVENUE = Hint(
    rf"{_COST}|{_CARRIAGE}|{_TAX}|{_DISCOUNT}|{_REFUND}|{_PROFIT}|{_SHARE}|\bfees?\b|\btips?\b"
    r"|commission|balance"
    r"|plann|forecast|budget|target|prevu"
    r"|weight|points|items$|products$|stock|coupon|\bwrap|dut(?:y|ies)",
    unless=rf"(?:incl|excl|with|without|after|before|inkl|\bex|\binc)\w* (?:{_TAX}|{_DISCOUNT})|discounted",
)
REVENUE = Hint(
    rf"^(?:{_SALE})$"
    rf"|revenu|sales|turnover|\bgmv\b|{_TOTAL}|amount|\bamt\b|spen[dt]|(?:order|dollar|line|net) value|^paid$"
    r"|(?:extended|\bline) price|umsatz|betrag|^netto|^brutto|montant|chiffre|^ca$|importe?\b|importo"
    r"|monto|ventas?$"
    r"|ingreso|^valor|receita|faturamento|vendas?$|bedrag|omzet|belopp|belob|kwota|wartosc|castka|tutar|сумма"
    r"|стоимость|выручка|金额|销售额|金額|売上|금액",
    unless=rf"{_SHARE}|\bper\b|unit sales|unitari|quanti[td]|\bqty\b|children|person|\brep\b",
)
NET = Hint(r"\bnet|after discount|discounted|final|liquido")
GROSS = Hint(r"gross|brut|\bsub total|before|original")
CONVERTED = Hint(
    r"convert|settle|(?:base|home|shop|local|reporting) currency|umgerechnet|przelicz|omgerek|omrak"
)
MONEY = Hint(
    r"revenue|sales|turnover|umsatz|total|amount|spen[dt]|betrag|profit|margin|refund|balance|income|salary"
    r"|charges|lifetime value|\b[cl][lt]v\b",
    unless=r"tax|discount|rate|share|percent|\bper\b",
)
FIGURE = Hint(
    r"\bage\b|year|count\b|number of|score|rating|size|weight|height|days|months|tenure|duration|children"
    r"|rate|stars|bewertung"
)
CALENDAR_PART = Hint(r"^(?:day|week)(?: of (?:month|year)| no| number)?$")
TIME_PART = Hint(r"\b(?:day|week|month|quarter|qtr|year|hour|jahr|monat|mois|annee|mes|ano|anno)\b")
CALENDAR = Hint(r"^(?:\w+ )?(?:month|weekday|day of (?:the )?week)$", unless=r"\b(?:per|last|this|next|a)\b")
COORDINATE = Hint(r"\b(?:lat|lon|lng|latitude|longitude)$")

# Time, and what became of an order.

_DATE = r"date|datum|fecha|data|tarih|tarihi|дата|timestamp"
DATE = Hint(rf"date|datum|fecha|\b(?:{_DATE})\b|time|\bday\b|\bat$|\bon$|hour|日期|日付|时间")
SURE_DATE = Hint(rf"\b(?:{_DATE})\b|\w (?:at|on)$|日期|日付", unless=r"to date|\b(?:id|key|since)\b")
MAIN_DATE = Hint(rf"{_ORDER}|created|sign|join|^(?:the )?(?:{_DATE})$")
LATER_DATE = Hint(rf"{_CARRIAGE}|\bdue\b|requir|updated|modified|fulfil|liefer|entrega|expir")
STATUS = Hint(
    r"^(?:zustand|stan|stav|tila|allapot|stare|etat|result|ergebnis)$"
    r"|status|statut|\bstato\b|situacao|\bdurum|статус|状态|(?:order|payment|invoice|transaction) state$"
    r"|(?:transaction|document|event) type$|estado (?:del? )?(?:pedido|pago)",
    unless=r"marital|employ|member|customer|account|loyal|stock|product|famil|resid|home",
)
TRAIT = Hint(
    rf"{_CARRIAGE}|channel|kanal|canal|source|method|mode\b|payment|tender|device|segment|customer|member"
    r"|tier|currency|language|priority|coupon|promo|brand|size|colou?r|market|consent|news|subscri"
)
"""Of what is surely no status."""
DELIVERY = Hint(rf"{_CARRIAGE}|fulfil|courier|liefer")
UNDONE = Hint(
    r"(cancel|return(?!ing)|refund|void|storn|retour|annul|devol)", unless=r"amount|reason|polic|able"
)

# People.

CAMPAIGN = Hint(
    r"campaign|mailing|mailer|treatment|treated|targeted|contacted|\barm\b"
    r"|(?:offer|coupon|mail)s? (?:sent|received)",
    unless=r"\butm\b|acqui|source",
)
OUTCOME = Hint(
    r"^(?:y|target|label|class|outcome)$|respon(?:se|ded|der)|churn|conver(?:ted|sion)|attrition|exited"
    r"|^(?:is |has )?(?:un)?subscribed$|redeemed|renewed|^(?:is |has )?(?:purchased|bought|clicked)$"
)
_REFUSAL = (
    r"unsub|opt(?:ed)? out|\b(?:do not|don t|no) (?:contact|e?mail|market|newsletter|promo|sms|text|call)"
    r"|\bdnc\b|suppress|abgemeldet|werbesperre|widerspruch|desabonn|desinscri|afgemeld"
)
OPT_OUT = Hint(_REFUSAL, unless=r"reason|link|url|count|rate|source|\bno (?:of|calls|contacts|e?mails)\b")
OPT_IN = Hint(
    r"consent|opt(?:ed)? in\b|newsletter|einwillig|toestemming|samtyck|\bzgod[ay]|согласи|contactable"
    r"|(?:accepts?|allows?|agrees?(?: to)?|ok to|can|may|subscribed?(?: to)?)"
    r" (?:e?mail|sms|market|contact|promo)"
    r"|(?:e?mail|sms|marketing|mailing) (?:subscri|permission|allowed|ok\b|accepted)|e?mailable"
    r"|^(?:e?mail )?marketing(?: status)?$",
    unless=rf"{_REFUSAL}|cookie|terms|privacy|tracking|analytics|open|click|\bsent|source|level|updated|campaign",
)
OTHER_CHANNEL = Hint(r"sms|\btext|phone|call|post|push|whatsapp")
AGE = Hint(
    r"^(?:customer |client )?(?:age|alter|edad|idade|eta|leeftijd|wiek|yas|возраст"
    r"|年龄)(?: in years| years)?$"
)
BIRTH = Hint(
    r"birth|\bdob\b|\byob\b|\bborn\b|geburt|naissance|nacimiento|nascim|nascita|geboorte|urodz|dogum"
    r"|рожден|出生|生日",
    unless=r"place|city|country|month|ort$",
)
PERSONAL = Hint(r"\bage\b|gender|\bsex\b|income|marital|education|occupation", unless=r"gross income")
PERSON_NAME = Hint(
    rf"^(?:(?:{_PERSON}|billing|bill to|shipping|ship(?: to)?|delivery|recipient|card(?: holder)?) )?"
    r"(?:first|last|full|middle|given|family|maiden|nick|user|sur|fore|vor|nach|[flm]) name$"
    rf"|^(?:{_PERSON}|billing|bill to|shipping|ship(?: to)?|delivery|recipient|card(?: holder)?) name$"
    rf"|^(?:nom|nome|nombre|nazwa) (?:d[eou]l? )?(?:{_PERSON})$|^(?:mi|(?:middle )?initials?"
    r"|prenom|apellidos?"
    r"|sobrenome|cognome|voornaam|achternaam|imie|nazwisko|soyadi?|ad soyad|имя|фамилия|фио|姓名|氏名)$"
)
BARE_NAME = Hint(r"^(?:name|nom|nome|nombre|naam|namn)$")
CONTACT = Hint(
    r"\be mail(?: address)?$|(?:phone|mobile|\btel|\bfax|telefon[eo]?|celular|телефон|电话)(?: no"
    r"| number| \d)?$"
    r"|ad+res+e?(?: line)?(?: \d)*$|\baddr\b|street|strasse|direccion|endereco|indirizzo|ulica"
    r"|адрес|地址|住所"
    r"|\bzip|postal|post code|\bplz\b|\bcep\b|\bip$|\biban\b|card number|credit card$|kreditkarte"
    r"|last 4|pan suffix|\bssn\b"
    r"|\bcpf\b|passport"
    r"|(?:billing|shipping) company|^company$|password|\burl\b|website"
)
NOTE = Hint(
    r"\b(?:notes?|comments?|message|remarks?|memo|feedback|bemerkung|kommentar|commentaire|personalization)\b"
)

_PLACES = (
    "city|town|stadt|ville|ciudad|cidade|citta|miasto|sehir|город|城市",
    "county|district",
    "state|province|bundesland",
    "region|territory",
    "country|^land$|^pays$|^pais$",
    "continent",
)
_GOODS = (
    "product type|aisle|sub category|sub group",
    "[ck]ategor|product group|warengruppe",
    "department|division",
)
_LADDERS = [[Hint(rung) for rung in ladder] for ladder in (_PLACES, _GOODS)]
PLACE = Hint("|".join(_PLACES))
GOODS = Hint("|".join(_GOODS))
BRAND = Hint(r"brand|marke|marque|marca|designer|manufacturer|author|artist|store|shop\b")


def is_usually_below(finer: str, coarser: str) -> bool:
    """As a city is below a state, and a category below a department."""
    for ladder in _LADDERS:
        low, high = (
            next((n for n, rung in enumerate(ladder) if rung(name)), -1) for name in (finer, coarser)
        )
        if 0 <= low < high:
            return True
    return False


def is_part_of(finer: str, coarser: str) -> bool:
    """As "Sub-Category" is of "Category"."""
    return "sub" in spaced(finer) and stem(spaced(finer).replace("sub", "", 1)) == stem(coarser)


@lru_cache(maxsize=_CACHED)
def stem(name: str) -> str:
    """What a column or a file is about: "Customer ID", "id_customer" and "customers" share a stem."""
    words = re.sub(rf"(?<=\w) ?{_ID}$|^{_ID_FIRST}(?=\w)", "", _plain(name))
    return re.sub(r"(?<=...)(?:y|en|[aeios]+)$", "", words.replace(" ", ""))


def without_id(name: str) -> str:
    """ "store" for "store_id", and "Store" for "StoreKey"."""
    return re.sub(r"(?<=\w\w)(?:[ _-](?i:id|key|no|nr)|(?<=[a-z])(?:ID|Id|Key))$|^(?i:id)[ _]", "", name)


def unnumbered(name: str) -> str | None:
    """ "item" for "Item 2"; None for a name without a number at its end."""
    found = re.fullmatch(r"(.*?) ?\d+", spaced(name))
    return found[1] if found else None
