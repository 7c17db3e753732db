"""Puts the services around a finished Dash app, and starts what runs beside it."""

import mimetypes
import threading
import time
from typing import Any

from dash import Dash
from flask import Response, g, request
from werkzeug.middleware.proxy_fix import ProxyFix

from sushi.errors import SushiError
from sushi_dashboard.services.accounts.invitations import open_first_door
from sushi_dashboard.services.cache.shared import shared
from sushi_dashboard.services.logs import log, start_logging
from sushi_dashboard.services.refusals import status_of
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.sources import SourceRef
from sushi_dashboard.services.storage import files
from sushi_dashboard.services.storage.access import NO_LASTING_STORAGE
from sushi_dashboard.services.storage.database import reading
from sushi_dashboard.services.storage.tables import teams
from sushi_dashboard.services.storage.tidying import keep_house
from sushi_dashboard.services.unattended.clock import keep_time
from sushi_dashboard.services.warm_up import warm_up
from sushi_dashboard.services.web.auth_routes import install_auth_routes
from sushi_dashboard.services.web.guards import guard, harden
from sushi_dashboard.services.web.receipts import with_receipt
from sushi_dashboard.services.web.slow_answers import install_slow_answers

HOUSEKEEPING_SECONDS = 600
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
"""Python takes these from Windows' registry, where a script can be text/plain. No browser would run it."""


def install(app: Dash) -> None:
    """Call this last: the content security policy lists the scripts that the app has by then."""
    server, script_hashes = app.server, list(app.csp_hashes())
    for ending, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)
    if settings().sign_in:
        install_auth_routes(server)
    if settings().on_procfile_host:
        install_slow_answers(server)
    if settings().on_procfile_host or "proxies" in settings().model_fields_set:
        server.wsgi_app = ProxyFix(
            server.wsgi_app, x_for=settings().proxies, x_proto=min(settings().proxies, 1)
        )
    server.before_request_funcs.setdefault(None, [])[:0] = [_start_clock, guard]
    server.after_request(lambda response: harden(response, script_hashes))
    server.after_request(with_receipt)
    server.after_request(lambda response: _log_request(response, app.callback_map))
    server.add_url_rule("/healthz", "healthz", _health)
    server.register_error_handler(SushiError, _refuse)
    server.log_exception = lambda raised: log.error("%s failed", request.url_rule, exc_info=raised)


def prepare(address: str = "") -> None:
    """Check the storage before anything is served, and see to it that a first administrator can come in."""
    start_logging()
    files.check()
    _health()
    shared().check()
    if not settings().storage_lasts:
        log.warning(NO_LASTING_STORAGE)
    if settings().sign_in and (path := open_first_door()):
        link = f"{settings().url or address}{path}"
        log.warning("Nobody can sign in yet. To become the first administrator, open this once: %s", link)


def start_beside(first_source: SourceRef) -> None:
    """In each web worker, never before it is forked."""
    threading.Thread(target=_keep_house, name="housekeeping", daemon=True).start()
    threading.Thread(target=keep_time, name="schedules", daemon=True).start()
    if settings().warm_up:
        threading.Thread(target=warm_up, args=[first_source], name="warm-up", daemon=True).start()


def _keep_house() -> None:
    while True:
        try:
            keep_house()
        except Exception:
            log.exception("Housekeeping failed")
        time.sleep(HOUSEKEEPING_SECONDS)


def _health() -> Response:
    """The app can serve without Redis, so trouble with that is told, but fails no health check."""
    with reading() as connection:
        connection.execute(teams.select().limit(1)).all()
    return Response(shared().trouble() or "ok", mimetype="text/plain")


def _refuse(refusal: SushiError) -> Response:
    return Response(str(refusal), status_of(refusal), mimetype="text/plain")


def _start_clock() -> None:
    g.started_at = time.perf_counter()


def _log_request(response: Response, callbacks: dict[str, Any]) -> Response:
    """The route's pattern, not the address: that can name items, files and invitations.

    A callback goes by the id of its first input, as it was registered.
    """
    if settings().sign_in and request.endpoint != "healthz":
        what = str(request.url_rule)
        if response.status_code < 400 and (request.method, what) == ("POST", "/_dash-update-component"):
            what = callbacks[request.get_json()["output"]]["inputs"][0]["id"]
        person = request.environ.get("REMOTE_USER", "-")
        took = (time.perf_counter() - g.started_at) * 1000
        log.info("%s %s %d %.0fms person=%s", request.method, what, response.status_code, took, person)
    return response
