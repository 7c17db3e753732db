"""What people have pinned to a report: findings, tiles and charts, as they were on that day."""

import hashlib
from typing import Annotated, Any

from pydantic import Field

from sushi.frozen import Frozen
from sushi.insights.changes.news import News
from sushi.insights.findings.headlines import Headline

MAX_WORDS = 10_000
MAX_COMMENT = 2000
MAX_PICTURE = 2_000_000

Words = Annotated[str, Field(max_length=MAX_WORDS)]


class Pin(Frozen):
    """It travels with the report, so it holds no customer's id."""

    title: Words
    """A few words on what it is, as in "Goes together", or a chart's name."""
    figure: Words = ""
    """The one number to remember, if there is one."""
    claim: Words = ""
    """Reads on from the figure, without a full stop."""
    detail: Words = ""
    advice: Words = ""
    """What to do about it."""
    stake: Words = ""
    """What it is worth, as in "£12,000 lost in all"."""
    picture: str = Field("", pattern=r"^(data:image/png;base64,[A-Za-z0-9+/=]+)?$", max_length=MAX_PICTURE)
    origin: Words = ""
    """Where and when it was pinned, and on which period."""
    comment: str = Field("", max_length=MAX_COMMENT)

    @classmethod
    def of(cls, line: Headline | News) -> "Pin":
        words = ("title", "figure", "claim", "detail", "advice", "stake")
        return cls(**{name: getattr(line, name, "")[:MAX_WORDS] for name in words})

    @property
    def key(self) -> str:
        """The same statement has the same key, wherever and whenever it is made."""
        parts = (self.title, self.figure, self.claim, self.picture)
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]

    def changed(self, **changes: Any) -> "Pin":
        return Pin(**dict(self) | changes)
