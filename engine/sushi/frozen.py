"""The base of settings that users write: immutable, hashable, and refused with one plain message."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from sushi.errors import SushiError


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        """Only what differs from the defaults."""
        return [(name, value) for name, value in self if value != type(self).model_fields[name].default]

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            where = " ".join(str(part) for part in first["loc"])
            raise SushiError(str(cause or f"{where}: {first['msg']}, not {first['input']!r}.")) from None
