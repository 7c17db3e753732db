"""Twenty people explore for five minutes while a sweep runs, under the Procfile on loopback.

A click lasts until every part of the page that it affects is drawn. One person alone makes the same mix of
clicks first. The visitors run on the server's machine, so they take some of its processor time.
"""

import json
import os
import random
import re
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlencode

import numpy as np
import psutil
import requests

import sushi
from benchmarks.harness import QUICK, SHARED, Figures
from sushi.wording import duration
from sushi_dashboard.services import store
from sushi_dashboard.services.accounts import invitations
from sushi_dashboard.services.settings import configure
from tests.servers import environment, hosting
from tests.visitor import Visitor, components

PEOPLE, SECONDS, CLICKS_ALONE = (3, 10, 5) if QUICK else (20, 300, 200)
PASSWORD = "a password for the load test"
LAMBDAS, STRATEGIES = (0.1, 0.3, 0.5), ("medoid", "top", "bottom")
MIX = {"cluster": 50, "back": 14, "view": 12, "k": 12, "strategy": 5, "lam": 5, "unseen": 2}
"""Per hundred clicks. An unseen λ is one that nobody has asked for, so its summary has to be computed."""


class Explorer:
    def __init__(self, url, number, source):
        self.visitor = Visitor(url).sign_in(f"person{number}@example.com", PASSWORD)
        self.random, self.clusters = random.Random(number), []
        self.state = {"source": source, "goods": "favourites", "strategy": "medoid"}
        self.visitor.arrive(f"/explore?{urlencode(self.state)}")
        self.times, self.failures = [], []
        self.show(self.state, first=True)

    def show(self, state, first=False):
        changed = {name for name in {*state, *self.state} if state.get(name) != self.state.get(name)}
        drawn, self.state = None if first else urlencode(self.state), state
        self.clusters = []
        for view in self.visitor.views:
            if first or not changed <= set(view["ignores"]):
                answer = self.visitor.view(view["id"], urlencode(state), drawn)
                if message := answer[view["id"]]["answer"].get("message"):
                    self.failures.append(message)
                self.clusters += clusters_in(answer)

    def click(self):
        [kind] = self.random.choices(list(MIX), MIX.values())
        overview = {name: value for name, value in self.state.items() if name not in ("focus", "open")}
        if overview.get("lam", LAMBDAS[0]) not in LAMBDAS and kind in ("strategy", "lam"):
            del overview["lam"]
        cluster = self.random.choice(self.clusters or [None])
        state = {
            "cluster": overview | {"open" if self.state.get("view") == "graph" else "focus": cluster},
            "back": overview,
            "view": overview | {"view": self.random.choice(["treemap", "graph", "table"])},
            "k": overview | {"k": self.random.randint(5, 50)},
            "strategy": overview | {"strategy": self.random.choice(STRATEGIES)},
            "lam": overview | {"lam": self.random.choice(LAMBDAS)},
            "unseen": overview | {"lam": round(self.random.random(), 6)},
        }[kind]
        if state == self.state or None in state.values():
            return self.click()
        started = time.perf_counter()
        try:
            self.show(state)
        except requests.RequestException as error:
            self.failures.append(repr(error))
        self.times.append((kind, time.perf_counter() - started))
        return None

    def explore(self, until):
        while not until.wait(self.random.uniform(1, 2)):
            self.click()


def clusters_in(answer):
    """The clusters that a picture or a table offers to open."""
    marks = [found["props"]["marks"] for found in components(answer) if "marks" in found["props"]]
    drawn = [
        group for one in marks for group, size in zip(one["group"], one["size"], strict=True) if size > 1
    ]
    return [group for group in drawn if group >= 0] or re.findall(r'"focus\\": (\d+)', json.dumps(answer))


def keep_sweeping(visitor, source, until):
    """One sweep after another, each over values that are new. Gives the number that were finished."""
    finished = 0
    while not until.is_set():
        lambdas = ", ".join(f"{step / 10 + (finished + 1) / 10_000:.4f}" for step in range(7))
        query = urlencode({"source": source, "lambdas": lambdas})
        visitor.arrive(f"/sweep?{query}")
        name = "sweep-view-result"
        while (status := visitor.view(name, query)[name]["answer"]).get("job") and not until.wait(0.5):
            pass
        assert "message" not in status, status
        finished += not status.get("job")
    return finished


def megabytes(server):
    """Of all the server's processes, with shared pages counted once."""
    top, total = psutil.Process(server.process.pid), 0
    for process in top, *top.children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def set_up(home):
    """A team, and the mall survey or else the mall example as its data set."""
    variables = environment(home)
    os.environ.clear()
    os.environ.update(variables)
    configure()
    for number in range(PEOPLE + 2):
        link = invitations.invite_as_operator(f"person{number}@example.com", "editor", None)
        invitations.accept(link.removeprefix("/join/"), "", f"Person {number}", PASSWORD)
    survey = SHARED / "mall-survey" / "dataset.toml"
    data = sushi.load("example:pizzeria" if QUICK else survey if survey.exists() else "example:mall")
    draft = store.create_draft()
    return store.commit_draft(draft.id, store.stage(draft, data), data.name, "")


def percentile(explorers, share, kinds=MIX):
    times = [took for explorer in explorers for kind, took in explorer.times if kind in kinds]
    return np.percentile(times, share) if times else float("nan")


def main():
    with tempfile.TemporaryDirectory() as home:
        source = set_up(home)
        with hosting(home, SUSHI_WARM_UP=1) as server, ThreadPoolExecutor(PEOPLE + 1) as pool:
            alone = Explorer(server.url, PEOPLE, source.id)
            for lam in LAMBDAS:  # so that the person alone is not the only one who waits for these
                query = urlencode({"source": source.id, "lam": lam})
                for view in alone.visitor.views:
                    alone.visitor.view(view["id"], query, background=True)
            crowd = [Explorer(server.url, number, source.id) for number in range(PEOPLE)]
            for _ in range(CLICKS_ALONE):
                alone.click()
                time.sleep(0.05)

            until, memory = threading.Event(), []
            analyst = Visitor(server.url).sign_in(f"person{PEOPLE + 1}@example.com", PASSWORD)
            sweeps = pool.submit(keep_sweeping, analyst, source.id, until)
            exploring = [pool.submit(explorer.explore, until) for explorer in crowd]
            for _ in range(5):
                time.sleep(SECONDS / 5)
                memory.append(megabytes(server))
            until.set()
            for future in *exploring, sweeps:
                future.result()

    figures = Figures(
        f"{PEOPLE} people on “{source.name}” for {SECONDS} s, beside {sweeps.result()} whole sweeps"
    )
    failures = [failure for explorer in (alone, *crowd) for failure in explorer.failures]
    clicks = sum(len(explorer.times) for explorer in crowd)
    figures.row(
        "Failed requests",
        f"{len(failures)} in {clicks:,} clicks",
        target=f"none: {'**missed**' if failures else 'met'}",
    )
    figures.at_most("A click, 95th percentile", percentile(crowd, 95), "alone", percentile([alone], 95), 5)
    for name, *which in (
        ("A click, median", 50, MIX),
        ("A summary that is not cached, median", 50, ["unseen"]),
        ("The slowest click", 100, MIX),
    ):
        figures.row(
            name, duration(percentile(crowd, *which)), f"alone, {duration(percentile([alone], *which))}"
        )
    figures.at_most(
        "Memory at the end", memory[-1], "two minutes before", memory[-3], 1.1, "{:,.0f} MB".format
    )
    figures.row("Memory, minute by minute", ", ".join(f"{value:,.0f}" for value in memory) + " MB")
    print(*dict.fromkeys(failures), sep="\n")


if __name__ == "__main__":
    main()
