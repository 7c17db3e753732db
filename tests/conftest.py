"""Settings and fixtures for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded and quick. No deadline, because the first example may wait for a kernel to compile.
settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The workers and their servers fill the cores already, and OpenBLAS's threads spin while they wait.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

LONGEST = ("test_docs.py", "engine/insights", "engine/spark", "browser", "dashboard/hosting")
"""In the order in which they start. The first two compile the kernels, before any browser waits for one."""


def pytest_collection_modifyitems(items):
    """The short files come last, so that the workers finish together."""

    def place(item):
        starts = (item.nodeid.startswith(f"tests/{path}") for path in LONGEST)
        return [*starts, True].index(True)

    items.sort(key=place)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_home(tmp_path_factory):
    """No test touches the user's own stored data."""
    for name in ("DATABASE_URL", "REDIS_URL", "STORAGE_URL", "URL"):
        os.environ.pop(f"SUSHI_{name}", None)
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    os.environ["SUSHI_HOME"] = str(tmp_path_factory.mktemp("home"))


def pytest_sessionfinish(session):
    """With SUSHI_NO_SKIPS set, as in .ci/run, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SUSHI_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
