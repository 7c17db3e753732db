"""The application factory."""

from pathlib import Path

from dash import Dash
from flask import Flask
from flask_compress import Compress

from sushi_dashboard.components import items
from sushi_dashboard.components.pins import pinning
from sushi_dashboard.components.questions import install_questions
from sushi_dashboard.components.shell import install_shell
from sushi_dashboard.internals import choose_react
from sushi_dashboard.pages import all_pages, page_groups
from sushi_dashboard.services import hosting
from sushi_dashboard.services.settings import settings

# A wheel carries the assets inside the package; in a checkout they lie at the top.
_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parents[1] / "assets"

INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app() -> Dash:
    choose_react()
    app = Dash(
        __name__,
        title="SUSHI",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(ASSETS),
        suppress_callback_exceptions=True,
    )
    if settings().sign_in:  # Otherwise the browser is on this machine, and compressing only takes time.
        _compress(app.server)
    app.server.register_blueprint(items.routes)
    for page in (*all_pages(), pinning):
        page.install(app)
    install_shell(app, page_groups())
    install_questions(app)
    hosting.install(app)
    return app


def _compress(server: Flask) -> None:
    # Downloads stream as they are. Pages may carry a secret, which compression would help to guess.
    server.config["COMPRESS_MIMETYPES"] = [
        "text/css",
        "text/javascript",
        "application/javascript",
        "application/json",
    ]
    server.config["COMPRESS_MIN_SIZE"] = 14_000  # Less than this goes out in one burst anyway.
    Compress(server)
