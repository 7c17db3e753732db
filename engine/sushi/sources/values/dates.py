"""Dates as people write them. A time stays as the clock showed it, whatever zone follows."""

import polars as pl

from sushi.schema.description import DateOrder

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_TIME = (
    r"(?:(?:t|,? +(?:at )?)(?<H>\d\d?):(?<M>\d\d)(?::(?<S>\d\d)(?:[.,]\d+)?)?(?: ?(?<half>[ap])\.?m\.?)?"
    r" ?(?:[a-z]{1,4})? ?(?:[-+]\d\d?:?(?:\d\d)?)?)?$"
)
# How each month's name starts in the languages that shops commonly export in, without accents.
_STARTS = (
    "jan ene gen sty oca янв",
    "feb fev lut sub фев",
    "mar mrt maa mrz мар",
    "apr avr abr kwi nis апр",
    "may mai mag mei maj мая маи",
    "jun juin giu cze haz июн",
    "jul juil lug lip tem июл",
    "aug aou ago sie agu авг",
    "sep set wrz eyl сен",
    "oct okt ott out paz eki окт",
    "nov lis kas ноя",
    "dec dez dic gru ara дек",
)
_MONTH_OF = {start: str(number) for number, starts in enumerate(_STARTS, 1) for start in starts.split()}
_NAME = rf"(?:de )?(?<m>{'|'.join(_MONTH_OF)})\p{{L}}{{0,9}}\.?(?: de)?"
_DAY = r"(?<d>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?<y>\d{4}|\d\d)"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_PLAIN = (
    r"^(?<y>\d{4})[-/.年] ?(?<m>\d\d?)[-/.月] ?(?<d>\d\d?)[.日]?" + _TIME,
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}{_TIME}",
    rf"^{_NAME}[-/ ](?<y>\d{{4}})$",
    r"^(?<y>(?:19|20)\d\d)[-/](?<m>\d\d)$",
    r"^(?<y>(?:19|20)\d\d)(?<m>\d\d)(?<d>\d\d)(?:t?(?<H>\d\d)(?<M>\d\d)?(?<S>\d\d)?z?)?$",
)
_ORDERED: dict[DateOrder, str] = {
    "dmy": rf"^(?<d>\d\d?)[-/.] ?(?<m>\d\d?)[-/.] ?{_YEAR}{_TIME}",
    "mdy": rf"^(?<m>\d\d?)[-/.] ?(?<d>\d\d?)[-/.] ?{_YEAR}{_TIME}",
    "ymd": rf"^(?<y>\d\d)[-/.](?<m>\d\d?)[-/.](?<d>\d\d?){_TIME}",
}
_SPREADSHEET_DAYS_TO_1970 = 25_569


def parse_dates(text: pl.Series, order: DateOrder | None = None, *, serials: bool = False) -> pl.Series:
    """Null where a value is no date, or needs an order that neither `order` nor the other values give.

    With `serials`, a bare number is a spreadsheet's day number, or seconds or milliseconds since 1970.
    """
    dates = text.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False, cache=False)
    dates = pl.select(pl.when(dates.dt.year() >= 1000).then(dates)).to_series()
    if dates.null_count() > text.null_count():
        order = order or date_order(text)
        for pattern in (*([_ORDERED[order]] if order else []), *_PLAIN):  # no value fits two
            if len(open_rows := (dates.is_null() & text.is_not_null()).arg_true()):
                dates = dates.scatter(open_rows, _by_pattern(text.gather(open_rows), pattern))
        if serials and dates.null_count() > text.null_count():
            dates = dates.fill_null(_from_serials(text))
    return dates.alias(text.name)


def date_order(text: pl.Series) -> DateOrder | None:
    """Day or month first, whichever makes more of the values dates; None if nothing tells."""
    numeric = _numeric(text)
    day_first, month_first = (_by_pattern(numeric, _ORDERED[order]).count() for order in ("dmy", "mdy"))
    if day_first != month_first:
        return "dmy" if day_first > month_first else "mdy"
    # Those who write dots put the day first.
    return "dmy" if day_first and numeric.str.contains(r"^\d+\.").all() else None


def two_readings(text: pl.Series) -> pl.Series:
    """The values, such as 03/04/2026, that are another day when the month comes first."""
    numeric = _numeric(text)
    return numeric.filter(_by_pattern(numeric, _ORDERED["dmy"]) != _by_pattern(numeric, _ORDERED["mdy"]))


def _numeric(text: pl.Series) -> pl.Series:
    return text.filter(text.str.contains(r"^\d\d?[-/.] ?\d\d?[-/.]"))


def _plain(text: pl.Series) -> pl.Series:
    """In lower case, and without accents."""
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"\p{Mn}", "")
    return text.str.to_lowercase()


def _by_pattern(text: pl.Series, pattern: str) -> pl.Series:
    plain, nothing = _plain(text), pl.Series(text.name, dtype=pl.Datetime("us")).clear(len(text))
    # Most columns that come here hold no dates, and compiling a pattern takes longer than these looks.
    if plain.is_empty() or (_NAME in pattern and not plain.str.contains_any(list(_MONTH_OF)).any()):
        return nothing
    parts = plain.str.extract_groups(pattern.replace(r"\d", "[0-9]")).struct.unnest()
    if not parts["y"].count():
        return nothing

    def part(name: str, default: int) -> pl.Expr:
        if name not in parts.columns:
            return pl.lit(default)
        return pl.col(name).cast(pl.Int32, strict=False).fill_null(default)

    month = (pl.col("m").replace(_MONTH_OF) if _NAME in pattern else pl.col("m")).cast(pl.Int32, strict=False)
    year, hour = pl.col("y").cast(pl.Int32, strict=False), part("H", 0)
    year = pl.when(year >= 100).then(year).when(year < 50).then(year + 2000).otherwise(year + 1900)
    if "half" in parts.columns:
        half = pl.col("half")
        hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p").cast(pl.Int32))
    # Through text, because pl.datetime refuses the whole column for one 31 February.
    written = pl.format("{}-{}-{} {}:{}:{}", year, month, part("d", 1), hour, part("M", 0), part("S", 0))
    return parts.select(
        written.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    ).to_series()


def _from_serials(text: pl.Series) -> pl.Series:
    number = pl.lit(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    seconds = (
        pl.when(number.is_between(10_000, 80_000))
        .then((number - _SPREADSHEET_DAYS_TO_1970) * 86_400)
        .when(number.is_between(3e8, 5e9))
        .then(number)
        .when(number.is_between(3e11, 5e12))
        .then(number / 1000)
    )
    return pl.select((seconds.round().cast(pl.Int64) * 1_000_000).cast(pl.Datetime("us"))).to_series()
