"""The checks that every request passes, and the headers that every answer carries."""

import ipaddress
from urllib.parse import urlsplit

from flask import Response, redirect, request, session, url_for
from flask_login import current_user
from werkzeug import Response as AnyResponse

from sushi_dashboard.services.refusals import NotAllowed
from sushi_dashboard.services.settings import MEGABYTE, settings
from sushi_dashboard.services.web.receipts import receipt_asked_for

OPEN_ENDPOINTS = {
    "healthz",
    "door.sign_in",
    "door.sign_out",
    "door.join",
    "door.to_provider",
    "door.from_provider",
}
OPEN_FILES = {"/assets/base.css", "/assets/sign-in.css", "/assets/logo.svg"}
"""These are all that a stranger can reach. Any other route is closed, including one added tomorrow."""

_POLICY = (
    "default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'self'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def guard() -> AnyResponse | None:
    if not settings().sign_in:
        _check_host()
    elif not (
        request.endpoint in OPEN_ENDPOINTS or request.path in OPEN_FILES or current_user.is_authenticated
    ):
        return _turn_away()
    _check_origin()
    if request.method != "PUT":  # uploads have a limit of their own
        request.max_content_length = 16 * MEGABYTE
    return None


def harden(response: Response, script_hashes: list[str]) -> Response:
    headers = response.headers
    headers.setdefault("Content-Security-Policy", _POLICY.format(scripts=" ".join(script_hashes)))
    headers["X-Content-Type-Options"] = "nosniff"
    headers["Referrer-Policy"] = "strict-origin"
    headers["Cross-Origin-Resource-Policy"] = "same-origin"
    if response.cache_control.max_age or "ETag" in headers:
        response.cache_control.public, response.cache_control.private = False, True
    else:
        response.cache_control.no_store = True
    if request.is_secure:
        headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


def wants_page() -> bool:
    """Whether a person is opening an address, rather than a script asking for something, such as a file."""
    is_opened = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
    return is_opened and not receipt_asked_for()


def _turn_away() -> AnyResponse:
    if not wants_page():
        return Response("Sign in first: reload the page.", 401, mimetype="text/plain")
    page = request.full_path.removesuffix("?")
    return redirect(
        url_for("door.sign_in", next=None if page == "/" else page, ended=1 if "token" in session else None)
    )


def _check_host() -> None:
    """Another site can point its own name at 127.0.0.1, but the browser then sends that name as the Host."""
    host = urlsplit(f"//{request.host}").hostname or ""
    if not is_loopback(host) or "X-Forwarded-For" in request.headers or "Forwarded" in request.headers:
        raise NotAllowed(
            "Without sign-in, this server answers only at localhost. Set SUSHI_SIGN_IN=1 to share it."
        )


def _check_origin() -> None:
    """Another site may link to a page here, and nothing else. Browsers set these headers; pages cannot."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    is_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
    if site is not None:
        is_foreign = site not in ("same-origin", "none") and not is_link
    else:
        is_foreign = (
            origin is not None and origin != settings().url and origin.partition("://")[2] != request.host
        )
    if is_foreign:
        raise NotAllowed("This request came from another site, so it was refused.")
