"""The options that commands share: what to read, how often a pattern must occur, and where results go."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from sushi.cli.output import say
from sushi.errors import SushiError
from sushi.numerals import number

if TYPE_CHECKING:
    from sushi.mining.itemsets import Itemsets
    from sushi.sales.dataset import Dataset
    from sushi.spark.data import SparkData


def _writable(path: Path | None) -> Path | None:
    """A bad name is refused before the work, not after it."""
    if path is not None:
        from sushi.export.tables import format_of

        format_of(path)
        if not path.parent.is_dir():
            raise SushiError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path


Out = Annotated[
    Path | None,
    Option(
        metavar="FILE", callback=_writable, help="Write everything to a .json, .csv, .xlsx or .parquet file."
    ),
]
Spark = Annotated[str | None, Option(metavar="MASTER", help="Work on this Spark cluster, such as local[*].")]
K = Annotated[int, Option("--k", help="The number of clusters.")]
Lambda = Annotated[
    float,
    Option(
        "--lambda",
        metavar="NUMBER",
        parser=functools.partial(number, what="λ"),
        help="From 0 (similar traits) to 1 (same customers).",
    ),
]

_COLUMNS, _TABLES = 'Which column holds what ("" for none)', "Related tables"


def _role(help: str, metavar: str = "COLUMN") -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel=_COLUMNS)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Roles:
    """What inference would work out from a data file. They are named as the keys of [sales]."""

    order: Annotated[list[str] | None, _role("The order's number. Repeat it where numbers restart.")] = None
    customer: Annotated[str | None, _role("Who bought.")] = None
    guests: Annotated[list[str] | None, _role("A customer id that stands for guests.", "VALUE")] = None
    guest_id: Annotated[str | None, _role("What tells guests apart.")] = None
    date: Annotated[str | None, _role("When.")] = None
    store: Annotated[str | None, _role("Where. Without order numbers, it parts a day's orders.")] = None
    product: Annotated[str | None, _role("What was bought.")] = None
    quantity: Annotated[str | None, _role("How many.")] = None
    price: Annotated[str | None, _role("What one piece came to.")] = None
    amount: Annotated[str | None, _role("What the whole line came to.")] = None
    total: Annotated[str | None, _role("What the whole order came to.")] = None
    discount: Annotated[str | None, _role("An amount to take off.")] = None
    discount_rate: Annotated[str | None, _role("A share to take off.")] = None
    refund: Annotated[str | None, _role("What was paid back.")] = None
    refund_date: Annotated[str | None, _role("When it was paid back.")] = None
    cost: Annotated[str | None, _role("What the whole line cost you.")] = None
    unit_cost: Annotated[str | None, _role("What one piece cost you.")] = None
    profit: Annotated[str | None, _role("What was left of the line.")] = None
    currency: Annotated[str | None, _role("The currency of the amounts.")] = None
    rates: Annotated[list[str] | None, _role("As in EUR=1 and SEK=0.09. Repeatable.", "CODE=RATE")] = None
    status: Annotated[str | None, _role("What became of the order.")] = None
    unpaid: Annotated[list[str] | None, _role("A status that counts nowhere. Repeatable.", "VALUE")] = None
    returned: Annotated[list[str] | None, _role("A status that is subtracted. Repeatable.", "VALUE")] = None
    opt_in: Annotated[str | None, _role("Lists hold only those who last said yes in it.")] = None
    opt_out: Annotated[str | None, _role("Lists leave out those who are marked in it.")] = None

    @property
    def roles(self) -> dict[str, Any]:
        given = {
            f.name: value for f in dataclasses.fields(_Roles) if (value := getattr(self, f.name)) is not None
        }
        return given | (
            {"rates": dict(rate.partition("=")[::2] for rate in self.rates)} if self.rates else {}
        )


@dataclasses.dataclass(frozen=True)
class Source(_Roles):
    """SOURCE, and how to read it."""

    source: Annotated[
        str,
        Argument(
            metavar="SOURCE",
            help="A dataset.toml, a data file or folder, a database, itemsets, stored:NAME or example:mall.",
        ),
    ]
    by: Annotated[
        str | None, Option(metavar="order|customer", help="Count orders, or customers with all their orders.")
    ] = None
    period: Annotated[
        str | None, Option(metavar="WHEN", help="As in 2026, 2026-Q3, 2026-07 or 2026-01..2026-05.")
    ] = None
    id: Annotated[
        str | None, Option(metavar="COLUMN", help="In a data file, the column that makes a transaction.")
    ] = None
    hierarchy: Annotated[
        Path | None, Option(metavar="FILE", help="A lookup file that gives the items their coarser levels.")
    ] = None
    transactions: Annotated[
        int | None, Option(metavar="N", help="How many transactions a file of itemsets was mined from.")
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="In a data file, how to read 03/04/2026.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, Option(help="In a data file, the decimal mark.")] = None
    words: Annotated[list[str] | None, _role("Free text whose words are to be mined. Repeatable.")] = None
    main: Annotated[
        str | None, Option(metavar="TABLE", help="The table that holds the sales.", rich_help_panel=_TABLES)
    ] = None
    join: Annotated[
        list[str] | None,
        Option(metavar="JOIN", help="As in products.csv:id=orders.csv:product.", rich_help_panel=_TABLES),
    ] = None

    @property
    def _reading(self) -> dict[str, Any]:
        keys = ("id", "hierarchy", "date_order", "decimal", "roles", "main")
        return {key: getattr(self, key) for key in keys} | {
            "joins": self.join or (),
            "words": self.words or (),
        }

    def protect_from(self, out: Path | None) -> None:
        """A result must not take the place of the data that it comes from."""
        if out is not None and out.exists():
            from sushi.loading import files_read_for

            read = [*files_read_for(self.source), *filter(None, [self.hierarchy])]
            if any(path.exists() and out.samefile(path) for path in read):
                raise SushiError(f"{out} is part of the source and would be lost. Write to another file.")

    def load(self) -> "Dataset | Itemsets":
        """Read the source, and say on standard error what was assumed or left out."""
        from sushi.loading import load
        from sushi.sales.dataset import Dataset

        data = load(self.source, transactions=self.transactions, **self._reading)
        say(*(data.report.notes() if isinstance(data, Dataset) else data.notes))
        if not (self.by or self.period):
            return data
        if not isinstance(data, Dataset):
            raise SushiError(
                f"--by and --period need the transactions, and {self.source} holds only itemsets."
            )
        return data.by(self.by, self.period)

    @contextmanager
    def on_spark(self, master: str) -> Iterator["SparkData"]:
        """As `load`, on a cluster that is ours for the length of the block."""
        from sushi.loading import load_on_spark
        from sushi.spark.session import spark_session

        with spark_session(master) as spark:
            data = load_on_spark(spark, self.source, **self._reading)
            say(*data.report.notes())
            yield data.by(self.by, self.period)

    def dataset(self) -> "Dataset":
        """For commands that need the transactions themselves."""
        from sushi.sales.dataset import Dataset

        data = self.load()
        if not isinstance(data, Dataset):
            raise SushiError(f"This command needs the transactions, and {self.source} holds only itemsets.")
        return data


@dataclasses.dataclass(frozen=True)
class Mining(Source):
    """SOURCE, and what to mine from it."""

    min_support: Annotated[
        str | None, Option(metavar="SHARE", help="The threshold as a share: 5% or 0.05. Chosen if not given.")
    ] = None
    min_count: Annotated[int | None, Option(metavar="N", help="The threshold as a count.")] = None
    max_length: Annotated[int | None, Option(metavar="N", help="At most this many items in a pattern.")] = (
        None
    )
    feature: Annotated[
        list[str] | None, Option(metavar="NAME", help="Mine only this feature. Repeatable.")
    ] = None
    level: Annotated[list[str] | None, Option(metavar="NAME", help="Mine only this level. Repeatable.")] = (
        None
    )
    favourites: Annotated[
        bool | None,
        Option("--favourites/--all-bought", help="Describe customers by what they buy unusually often."),
    ] = None
    spark: Spark = None

    def __post_init__(self) -> None:
        """A bad threshold is refused before the data is read."""
        from sushi.mining.threshold import given_count

        given_count(self.min_support, self.min_count, transactions=1)

    @contextmanager
    def kept_open(self) -> Iterator["SparkData | None"]:
        """With --spark, what to mine, on a cluster that is ours for the length of the block."""
        if self.spark is None:
            yield None
            return
        with self.on_spark(self.spark) as spread:
            yield spread.favourites() if self.favourites else spread

    def mine(self, data: "Dataset | Itemsets | SparkData | None" = None, **options: Any) -> "Itemsets":
        """Mine the source, or `data` if it is loaded already, and say what the threshold gave."""
        from sushi.mining.mine import mine
        from sushi.mining.threshold import describe, why_empty

        if self.spark is not None and data is None:
            with self.kept_open() as spread:
                return self.mine(spread, **options)
        if data is None:
            data = self.dataset().favourites() if self.favourites else self.load()
        itemsets = mine(
            data,
            min_support=self.min_support,
            min_count=self.min_count,
            max_length=self.max_length,
            features=self.feature,
            levels=self.level,
            **options,
        )
        say(f"{describe(itemsets)}." if len(itemsets) else why_empty(itemsets))
        return itemsets


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Let Typer see the fields of a command's first parameter, such as a Mining, as options of its own."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(first.annotation).parameters

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        source = first.annotation(**{name: values.pop(name) for name in shared})
        for option in ("out", "save"):
            source.protect_from(values.get(option))
        command(source, **values)

    argument, *options = shared.values()
    parameters = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in (argument, *own, *options)]
    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread
