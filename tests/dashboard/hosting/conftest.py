"""Installations inside the test's own process, and the servers that they can be pointed at."""

import os
from contextlib import ExitStack

import pytest

from sushi_dashboard.app import create_app
from sushi_dashboard.services import settings
from sushi_dashboard.services.cache import recent
from tests.dashboard.hosting import backing
from tests.dashboard.hosting.provider import in_thread
from tests.databases import mariadb_server
from tests.servers import environment, free_port


@pytest.fixture
def install(tmp_path, monkeypatch):
    """install(**variables) makes the services use another installation, until the test ends."""
    # Never None: the scheduler's thread would then read the environment too, and might finish last.
    monkeypatch.setattr(settings, "_current", settings.settings())

    def switch(home="home", **variables):
        wanted = environment(tmp_path / home, **variables)
        for name in os.environ.keys() - wanted.keys():
            monkeypatch.delenv(name)
        for name in wanted.keys() - {"PATH"}:
            monkeypatch.setenv(name, wanted[name])
        recent.results.drop(lambda *_: True)
        return settings.configure()

    switch()
    return switch


@pytest.fixture(scope="session")
def new_database():
    with backing.postgres_server() as make:
        yield make


@pytest.fixture(scope="session")
def new_mariadb():
    with mariadb_server() as make:
        yield make


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def database(request, tmp_path):
    """The address of an empty database that is not SUSHI's own."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shop.sqlite"
    return request.getfixturevalue("new_database" if request.param == "postgresql" else "new_mariadb")()


@pytest.fixture(scope="session")
def new_bucket():
    with backing.s3_server() as make:
        yield make


@pytest.fixture(params=["embedded", "hosted"])
def storage(request, install):
    """The variables of the installation in use."""
    variables = {}
    if request.param == "hosted":
        variables = request.getfixturevalue("new_bucket")()
        variables["DATABASE_URL"] = request.getfixturevalue("new_database")()
    install(**variables)
    return variables


@pytest.fixture
def redis():
    with backing.redis_server(port := free_port()) as server:
        server.url = f"redis://127.0.0.1:{port}"
        yield server


@pytest.fixture
def closed(install):
    """closed(**variables) gives the real app, with sign-in, served from this process at its `url`."""
    with ExitStack() as stack:

        def start(**variables):
            url = stack.enter_context(in_thread(lambda *request: app.server(*request)))
            install(SUSHI_SIGN_IN=1, SUSHI_URL=url, **variables)
            app = create_app()
            app.url = url
            return app

        yield start
