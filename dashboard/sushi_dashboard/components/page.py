"""A page: its state in the URL, a layout of controls, and views that draw results.

    control or click ─▶ URL ─▶ view(state) ─▶ outputs

assets/shell.js is the browser's half of this.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from itertools import chain
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qs, urlencode
from uuid import uuid4

import flask
from dash import Dash, Input, Output, State, no_update, set_props
from dash.exceptions import PreventUpdate

from sushi.errors import SushiError
from sushi.export.tables import MEDIA_TYPES, Table, stream_table
from sushi_dashboard.components import questions
from sushi_dashboard.components.markup import Node, widget
from sushi_dashboard.components.state import PageState
from sushi_dashboard.services.questions import Unanswered, answering
from sushi_dashboard.services.waiting import Stopped, Turn, Unfinished, current_turn

S = TypeVar("S", bound=PageState)
F = TypeVar("F", bound=Callable[..., Any])

UNEXPECTED = "Something went wrong on the server. The details are in its log."

log = logging.getLogger(__name__)
_differences: ContextVar[set[str] | None] = ContextVar("differences", default=None)


class Page(Generic[S]):
    """`routes` takes any further Flask routes, and `listed` says whether the navigation shows the page."""

    def __init__(
        self, path: str, title: str, state: type[S], icon: str, listed: Callable[[], bool] = lambda: True
    ) -> None:
        self.path, self.title, self.state, self.icon, self.listed = path, title, state, icon, listed
        self.name = path.strip("/") or "start"
        self.routes = flask.Blueprint(self.name, __name__)
        self._layout: Callable[[S], Node] = lambda state: None
        self._views: dict[str, tuple[str, ...]] = {}
        self._callbacks: list[tuple[tuple[Any, ...], dict[str, Any], Callable[..., Any]]] = []

    def layout(self, function: F) -> F:
        """layout(state) gives the controls and empty places for results, on arrival and per data set."""
        self._layout = function
        return function

    def view(self, *dependencies: Any, ignores: Iterable[str] = ()) -> Callable[[F], F]:
        """view(state, *further inputs) gives the Outputs, on arrival and whenever the URL changes.

        It is not run for changes to the fields that it `ignores`. A SushiError becomes the page's notice.
        """
        outputs = [dependency for dependency in dependencies if isinstance(dependency, Output)]
        inputs = [dependency for dependency in dependencies if not isinstance(dependency, Output)]

        def register(function: F) -> F:
            name = f"{self.name}-view-{function.__name__}"
            self._views[name] = tuple(ignores)

            def answer(ask: dict[str, Any], *values: Any) -> list[Any]:
                result, reply = self._take_turn(name, ask, lambda state: function(state, *values))
                if result is no_update:
                    return [reply, *[no_update] * len(outputs)]
                return [reply, result] if len(outputs) == 1 else [reply, *result]

            wiring = (Output(name, "answer"), *outputs, Input(name, "ask"), *inputs)
            self._callbacks.append((wiring, {}, answer))
            return function

        return register

    def action(self, *dependencies: Any) -> Callable[[F], F]:
        """action(state, *inputs) is a Dash callback for things that people do, such as saving.

        It needs no Output, and a SushiError becomes a toast. If it comes to `ask` something, as saving and
        deleting do, it is run again with the answer: so it should change nothing before that.
        """

        def register(function: F) -> F:
            outputs = [dependency for dependency in dependencies if isinstance(dependency, Output)]

            def act(*values: Any) -> Any:
                *inputs, answer, query = values
                try:
                    with answering(questions.answers_in(answer)):
                        return function(self.state.from_query(query), *inputs)
                except Unanswered as question:
                    questions.put(question)
                except SushiError as error:
                    _command(toast=str(error), failed=True)
                return no_update if outputs else None

            wiring = (*dependencies, questions.ANSWER, State("shell", "query"))
            self._callbacks.append((wiring, {"prevent_initial_call": True}, act))
            return function

        return register

    def download(self, name: str) -> Callable[[F], F]:
        """download(state) gives all rows of a table, which `export_menu(page, name)` offers as a file."""

        def register(function: F) -> F:
            def send(file_format: str) -> flask.Response:
                table = function(self.state.from_request())
                return table_response(table, name, file_format)

            rule = f"/download/{self.name}/{name}.<any(csv, xlsx):file_format>"
            self.routes.add_url_rule(rule, name, send)
            return function

        return register

    def render(self, query: str, tab: str) -> list[Node]:
        state = self.state.from_query(query)
        named, spelled_out = parse_qs(query.removeprefix("?")), state.spelled_out()
        if missing := {name: value for name, value in spelled_out.items() if name not in named}:
            query = "?" + "&".join(filter(None, [query.removeprefix("?"), urlencode(missing, safe="/:")]))
        ask = {"query": query, "tab": tab, "turn": 0, "retry": True}
        return [
            self._layout(state),
            *questions.dialog(),
            widget(
                "Rules", fleeting=self.state.fleeting, title=self.title, query=query, named=list(spelled_out)
            ),
            *(widget("View", id=name, ask=ask, ignores=ignores) for name, ignores in self._views.items()),
        ]

    def install(self, app: Dash) -> None:
        app.server.register_blueprint(self.routes)
        for dependencies, options, function in self._callbacks:
            app.callback(*dependencies, **options)(function)

    def _take_turn(
        self, name: str, ask: dict[str, Any], show: Callable[[S], Any]
    ) -> tuple[Any, dict[str, Any]]:
        turn = Turn(f"{ask['tab']}:{name}", bool(ask.get("retry")), bool(ask.get("cancel")))
        reply, result = {"turn": ask["turn"]}, no_update
        turn_token, differences_token = current_turn.set(turn), _differences.set(None)
        try:
            state = self.state.from_query(ask["query"])
            if ask.get("drawn") is not None:
                drawn = dict(self.state.from_query(ask["drawn"]))
                _differences.set({field for field, value in state if value != drawn[field]})
            result = show(state)
            reply["drawn"] = True
        except PreventUpdate:
            pass
        except Unfinished:
            reply["waiting"] = True
        except SushiError as error:
            return no_update, reply | {"message": str(error), "retry": isinstance(error, Stopped)}
        except Exception:
            log.exception("The view %s failed", name)
            return no_update, reply | {"message": UNEXPECTED, "retry": True}
        finally:
            current_turn.reset(turn_token)
            _differences.reset(differences_token)
        if turn.running:
            job = turn.running[-1]
            reply["job"] = {"stage": job.stage, "share": job.share, "partial": turn.is_partial}
        return result, reply


def only_changed(*fields: str) -> bool:
    """In a view: whether the page shows this state already, but for these fields.

    Outputs that do not depend on them can then be `no_update`.
    """
    differences = _differences.get()
    return differences is not None and differences <= set(fields)


def table_response(table: Table, name: str, file_format: str) -> flask.Response:
    return file_response(stream_table(table, file_format), name, file_format)


def file_response(pieces: Iterator[bytes], name: str, file_format: str) -> flask.Response:
    """A streamed download. The first piece is made at once, so that a refusal is not sent as a file."""
    response = flask.Response(chain([next(pieces)], pieces), mimetype=MEDIA_TYPES[file_format])
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.{file_format}")
    return response


def toast(message: str) -> None:
    """From an action: confirm in a few words that it is done."""
    _command(toast=message)


def set_state(**changes: Any) -> None:
    """From an action: change fields of the page's state, as a control does."""
    _command(set=changes)


def go(address: str) -> None:
    """From an action: open an address of this app, with its layout made anew."""
    _command(go=address)


def refresh() -> None:
    """From an action: run the page's views again, because something stored has changed."""
    _command(refresh=True)


def _command(**parts: Any) -> None:
    command = flask.g.setdefault("shell_command", {"id": uuid4().hex})
    command.update(parts)
    set_props("shell", {"command": command})
