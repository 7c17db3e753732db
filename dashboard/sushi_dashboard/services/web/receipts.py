"""How a page learns that a download has begun, or why it was refused: from a cookie on the answer.

Fetching the file by script would tell it too, but would hold all of the file before the browser saved any.
"""

import re
from textwrap import shorten
from urllib.parse import quote

from flask import Response, request

MOST_LETTERS = 300
"""Quoted, they stay within the 4 kB that a cookie can hold."""


def receipt_asked_for() -> str | None:
    receipt = request.args.get("receipt", "")
    return receipt if re.fullmatch("[0-9a-z]{1,20}", receipt) else None


def with_receipt(response: Response) -> Response:
    if receipt := receipt_asked_for():
        words = ""
        if response.status_code >= 400:
            is_refusal = response.mimetype == "text/plain"
            words = (
                response.get_data(as_text=True) if is_refusal else "The file could not be made. Try again."
            )
        answer = quote(f"{response.status_code}{shorten(words, MOST_LETTERS, placeholder=' …')}", safe="")
        response.set_cookie(f"download-{receipt}", answer, 120, secure=request.is_secure, samesite="Strict")
    return response
