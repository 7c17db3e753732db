"""sushi serve"""

import gc
import signal
import socket
import sys
from typing import Annotated

from typer import Argument, Option

from sushi.cli.output import say
from sushi.errors import SushiError


def command(
    source: Annotated[
        str | None, Argument(metavar="[SOURCE]", help="What to open on. Without it, the shop example.")
    ] = None,
    host: Annotated[str, Option(help="On any address but loopback, everyone must sign in.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8050,
) -> None:
    """Run the dashboard. This is also what `sushi` alone does."""
    from werkzeug.serving import make_server

    from sushi_dashboard.services import hosting, sources
    from sushi_dashboard.services.settings import configure, left_alone, refuse_unclear_database, settings
    from sushi_dashboard.services.web.guards import is_loopback

    if configure().url or not is_loopback(host):
        configure(sign_in=True)
    if settings().sign_in:
        refuse_unclear_database()
    for variable in left_alone():
        say(f"{variable} is ignored, as it may be another application's. SUSHI_{variable} would be used.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that temporary files are removed
    with _listen(host, port) as listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        hosting.prepare(address)
        if settings().sign_in and not settings().url:
            say("Signing in needs https. On a network that you trust, set SUSHI_URL to the http:// address.")
        first_source = sources.serve_first(source)
        from sushi_dashboard.app import create_app

        server = make_server(host, port, create_app().server, threaded=True, fd=listener.fileno())
        gc.freeze()
        gc.set_threshold(700)  # Python's own again: unlike a command, a server lives to make garbage
        hosting.start_beside(first_source)
        print(f"SUSHI is at {address} with “{first_source.name}”. Ctrl+C stops it.", flush=True)
        server.serve_forever()


def _listen(host: str, port: int) -> socket.socket:
    """Before the source is read, so that a port in use is reported at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise SushiError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
