"""The cache on files and on Redis: its keys, its bound, and that its faults change no answer."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sushi
from sushi.errors import SushiError
from sushi.insights.forecasts.scores import Question
from sushi.summaries.settings import SummarySettings
from sushi_dashboard.pages.scores.state import scored
from sushi_dashboard.services.cache import keys, recent
from sushi_dashboard.services.cache.keys import key_of
from sushi_dashboard.services.cache.recent import MISSING, Recent
from sushi_dashboard.services.cache.shared import cached, pickled, shared
from sushi_dashboard.services.refusals import Unavailable
from sushi_dashboard.services.settings import settings
from sushi_dashboard.services.sources import get_source
from tests.dashboard.hosting.backing import redis_server, self_signed
from tests.servers import free_port

calls = []


def noise(seed, size=100_000):
    calls.append(seed)
    return np.random.default_rng(seed).bytes(size)


def as_another_process():
    recent.results.drop(lambda *_: True)
    calls.clear()


@pytest.fixture(params=["files", "redis"])
def stored(request, install):
    """A cache of 1 MB. Gives a function that lists its entries' bytes, each with a way to overwrite them."""
    calls.clear()
    if request.param == "files":
        entries = install(SUSHI_CACHE_MEGABYTES=1).folder / "cache" / "entries"
        return lambda: [(path.read_bytes(), path.write_bytes) for path in entries.iterdir()]
    url = request.getfixturevalue("redis").url
    install(SUSHI_CACHE_MEGABYTES=1, SUSHI_REDIS_URL=url)
    client = pytest.importorskip("redis").from_url(url)
    return lambda: [(client.get(k), lambda value, k=k: client.set(k, value)) for k in client.keys("sushi:*")]


def test_keys_tell_all_arguments_apart():
    long, other = np.zeros(5000), np.zeros(5000)
    other[2500] = 1
    arguments = [long, other, "1", 1, None, (1,), {1, 2}, SummarySettings(), SummarySettings(lam=0.31)]
    assert len({key_of(noise, (argument,)) for argument in arguments}) == len(arguments)
    assert key_of(noise, (SummarySettings(lam=0.3),)) == key_of(noise, (SummarySettings(),))
    with pytest.raises(TypeError):
        key_of(noise, (object(),))


def test_the_version_changes_with_any_line_of_code(tmp_path, monkeypatch):
    monkeypatch.setattr(sushi, "__path__", [str(tmp_path)])
    (tmp_path / "deep").mkdir()
    versions = set()
    for source in "a = 1", "a = 2":
        (tmp_path / "deep" / "module.py").write_text(source)
        monkeypatch.setattr(keys, "CODE_VERSION", keys._hash_code())
        versions.add(key_of(noise, ()))
    assert len(versions) == 2


def test_the_bound_holds_and_what_is_in_use_stays(stored):
    for seed in range(1, 40):
        cached(noise, seed)
        as_another_process()
        cached(noise, 1)
        assert calls == []
        assert sum(len(content) for content, _ in stored()) <= 1 << 20
    cached(noise, 2)
    assert calls == [2]
    assert cached(noise, 99, 2_000_000) == noise(99, 2_000_000)
    assert sum(len(content) for content, _ in stored()) <= 1 << 20


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:5000], lambda b: b[:6] + b"\xff" * 50, lambda b: b[:900] + b"??" + b[902:]],
    ids=["empty", "cut short", "garbled", "two bytes changed"],
)
def test_a_corrupt_entry_is_computed_again(stored, damage):
    right = cached(noise, 1)
    [(content, overwrite)] = stored()
    overwrite(damage(content))
    as_another_process()
    assert (cached(noise, 1), calls) == (right, [1])
    as_another_process()
    assert (cached(noise, 1), calls) == (right, [])


def test_one_claim_of_many_succeeds(stored):
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda n: shared().claim("open-lease", n, 60), range(8))) == 1


def test_a_deleted_data_set_loses_its_results_and_gets_no_late_ones(stored):
    for key in "gone-1", "kept-1", "stale-1":
        shared().put(key, 1, pickled(1))
    shared().purge("gone", for_good=True)
    shared().put("gone-2", 1, pickled(1))
    assert (shared().get("gone-1"), shared().get("gone-2")) == (MISSING, MISSING)
    shared().sweep(lambda: {"kept"})
    as_another_process()
    assert (shared().get("kept-1"), shared().get("stale-1")) == (1, MISSING)


def test_without_redis_the_folder_takes_over(install, redis):
    install(SUSHI_REDIS_URL=redis.url)
    right = cached(noise, 1)
    assert not list(settings().folder.glob("cache/entries/*"))
    assert shared().trouble() is None
    redis.kill()
    shared().check()
    assert "Redis does not answer" in shared().trouble()
    as_another_process()
    assert (cached(noise, 1), calls) == (right, [1])
    as_another_process()
    assert (cached(noise, 1), calls) == (right, [])


def test_a_self_signed_redis_stops_the_start_until_the_operator_trusts_it(install, tmp_path):
    (certificate, key), port = self_signed(tmp_path), free_port()
    tls = (
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        key,
        "--tls-auth-clients",
        "no",
    )
    url = f"rediss://:open@127.0.0.1:{port}"
    with redis_server(port, "--port", 0, "--requirepass", "open", *tls):
        install(SUSHI_REDIS_URL=url)
        with pytest.raises(SushiError, match="SUSHI_REDIS_CERTIFICATE"):
            shared().check()
        for trust in certificate, "unchecked":
            install(SUSHI_REDIS_URL=url, SUSHI_REDIS_CERTIFICATE=trust)
            assert shared().trouble() is None
        install(SUSHI_REDIS_URL=url.replace("open", "shut"), SUSHI_REDIS_CERTIFICATE=certificate)
        with pytest.raises(SushiError, match="refuses the password"):
            shared().check()
    with pytest.raises(SushiError, match="SUSHI_REDIS_CERTIFICATE must be"):
        install(SUSHI_REDIS_CERTIFICATE="no")


def test_a_full_redis_that_evicts_nothing_goes_on_sharing_or_says_why_not(install, redis, caplog):
    client = pytest.importorskip("redis").from_url(redis.url)
    client.config_set("maxmemory", client.info("memory")["used_memory"] + 3_000_000)
    install(SUSHI_REDIS_URL=redis.url)
    for seed in range(80):
        cached(noise, seed)
        as_another_process()
        cached(noise, seed)
        assert calls == []
    assert "Set SUSHI_CACHE_MEGABYTES below" in caplog.text
    assert (shared().trouble(), list(settings().folder.glob("cache/entries/*"))) == (None, [])

    client.config_set("maxmemory", 1)
    assert "Redis is full" in shared().trouble()


def test_the_folder_names_entries_by_their_keys_and_is_swept(install):
    entries = settings().subfolder("cache") / "entries"
    shared().put("kept-1", 1, pickled(1))
    shared().write_note("kept-expired", 1, -10)
    os.utime(tempfile.mkstemp(dir=entries)[1], (0, 0))  # as a writer that was killed leaves it
    shared().sweep(lambda: {"kept"})
    assert [path.name for path in entries.iterdir()] == ["kept-1"]


def test_recent_values_are_bounded_but_the_latest_giant_stays_beside_them():
    kept = Recent(max_bytes=100, max_entries=3)
    for key in "abc":
        kept.put(key, key, 10)
    kept.get("a")
    kept.put("d", "d", 10)
    assert [key for key in "abcd" if kept.get(key) == key] == ["a", "c", "d"]
    kept.put("huge", "huge", 1000)
    assert [key for key in ("c", "a", "huge", "d") if kept.get(key) == key] == ["c", "huge", "d"]
    kept.put("vast", "vast", 51)
    assert [key for key in ("huge", "vast", "d") if kept.get(key) == key] == ["vast", "d"]
    kept.put("e", "e", 50)
    kept.get("vast")
    kept.put("f", "f", 50)
    assert [key for key in ("d", "vast", "e", "f") if kept.get(key) == key] == ["vast", "e", "f"]


def test_a_refusal_is_kept_as_the_answer_but_a_failing_storage_is_not(install, monkeypatch):
    source, question = get_source("example:pizzeria"), Question(days=30)

    def out_of_reach(_):
        raise Unavailable("The server's file storage failed.")

    with monkeypatch.context() as patch:
        patch.setattr("sushi_dashboard.pages.scores.state.load_dataset", out_of_reach)
        with pytest.raises(Unavailable):
            cached(scored, source, question)
    assert "must say who bought and when" in cached(scored, source, question)
