"""Every feature through every interface, at a usual size and at ten times that: python -m benchmarks.everything

Each column after the first multiplies one of records, features, states, labels and streams by ten. A cell is the median
in milliseconds. `*` marks one that is over three times the usual although its job is no larger. All data is simulated.
"""

import argparse
import json
import statistics
import time
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import polars as pl

from benchmarks import everything_studies
from benchmarks.signals import ORIGIN
from benchmarks.timing import Timer, signed_in
from models_engine.classifier import StateClassifier
from tests.deployments import Cluster, Embedded, Http
from tests.processes import wait_until


@dataclass(frozen=True)
class Size:
    records: int = 10_000
    features: int = 8
    states: int = 3
    labels: int = 100
    streams: int = 20


USUAL = Size()
SIZES = {"usual": USUAL} | {name: replace(USUAL, **{name: 10 * count}) for name, count in vars(USUAL).items()}
LIVE = 6000
"""Records kept back from the import, to be pushed."""
PAGES = ["", "label/", "model/", "baseline/", "prognosis/", "files/", "activity/", "settings/"]


def simulate(size):
    """States of random means take turns for 50 to 250 records. `size.labels` of the imported records are labeled."""
    random, count = np.random.default_rng(2024), size.records + LIVE
    truth = np.repeat(np.arange(count) % size.states, random.integers(50, 250, count))[:count]
    values = random.normal(0, 2, (size.states, size.features))[truth] + random.normal(size=(count, size.features))
    names = np.char.add("state ", truth.astype(str))
    labeled = np.isin(np.arange(count), random.choice(size.records, size.labels, replace=False))
    times = [(ORIGIN + timedelta(minutes=row)).isoformat() for row in range(count)]
    features = {f"f{number}": column.round(6) for number, column in enumerate(values.T)}
    return pl.DataFrame({"time": times, **features, "label": np.where(labeled, names, "")}), names


def settled(site, slug):
    while not site.admin.get(f"streams/{slug}/")["settled"]:
        time.sleep(0.002)


def commands(site, slug, table, size, timer):
    file = site.folder / f"{slug}.csv"
    table[: size.records].write_csv(file)
    timer("command: import", lambda: site.shm("import", file, "--stream", slug), 1, "records", "features")
    timer("command: export", lambda: site.shm("export", slug), 1, "records", "features")
    site.settle()


def pushes(site, slug, live, timer):
    sensor = Http(site.port, site.admin.post(f"streams/{slug}/keys/", {"name": "benchmark"})["key"])
    features, path = live.columns[1:-1], f"streams/{slug}/records/"
    records = [{"time": row[0], "values": dict(zip(features, row[1:-1], strict=True))} for row in live.rows()]

    def push_each(bodies, **headers):
        def push():
            reply = sensor.call("POST", path, bodies.pop(0), **headers)
            assert reply.json()["accepted"], reply.body
            settled(site, slug)

        return push

    as_json = [json.dumps(records[start : start + 1000]).encode() for start in (0, 1000, 2000)]
    as_csv = [live[start : start + 900].drop("label").write_csv().encode() for start in (3000, 3900, 4800)]
    timer("REST: push 1,000 as JSON, until scored", push_each(as_json), 3, "features")
    timer("REST: push 900 as CSV, until scored", push_each(as_csv, Content_Type="text/csv"), 3, "features")
    timer("REST: push one, until scored", push_each(records[5700:]), 15)


def labeling(site, slug, truth, timer):
    admin, queries = site.admin, []
    assert admin.call("PATCH", f"streams/{slug}/", {"strategy": "entropy"}).status == 200
    settled(site, slug)

    def answer():
        query = queries.pop()
        admin.post(f"queue/{query['id']}/label/", {"label": str(truth[query["record"]["id"] % 10**10 - 1])})
        settled(site, slug)

    def period_and_undo():
        bounds = {"start": ORIGIN.isoformat(), "end": (ORIGIN + timedelta(minutes=999)).isoformat()}
        event = admin.post(f"streams/{slug}/periods/", bounds | {"label": "state 0"})["event"]
        admin.post(f"streams/{slug}/events/{event}/undo/")
        settled(site, slug)

    timer("REST: next query", lambda: queries.append(admin.post("queue/next/", {"stream": slug})), 7)
    record = queries[0]["record"]["id"]
    timer("REST: label, until learned", answer, 7)
    timer("REST: label a period of 1,000, and undo", period_and_undo, 3)
    return record


def reading(site, slug, record, timer):
    def get(client, path, **headers):
        assert client.call("GET", path, **headers).status == 200, path

    browser, cookie = signed_in(site)
    paths = {
        "list 30 records": "records/?limit=30",
        "history plot": "history/",
        "table, sorted by a feature": "table/?sort=values.f1",
        "a record's context": f"records/{record}/context/",
        "model": "model/",
    }
    for name, path in paths.items():
        timer(f"REST: {name}", lambda path=path: get(site.admin, f"streams/{slug}/{path}"), 5)
    for path in ("export.csv", "export.parquet"):
        timer(f"REST: {path}", lambda path=path: get(site.admin, f"streams/{slug}/{path}"), 2, "records", "features")
    timer("REST: overview", lambda: get(site.admin, "overview/"), 5, "streams")
    for name in ("/", "/alerts/", *(f"/streams/SLUG/{page}" for page in PAGES)):
        path = name.replace("SLUG", slug)
        timer(f"page: {name}", lambda path=path: get(browser, path, Cookie=cookie), 5, "streams" * (path == "/"))


def baseline(site, slug, timer):
    def fit():
        period = {"start": ORIGIN.isoformat(), "end": (ORIGIN + timedelta(minutes=1999)).isoformat()}
        site.admin.post(f"streams/{slug}/baseline/", {"conditions": ["f0"], **period})
        wait_until(lambda: site.admin.get(f"streams/{slug}/baseline/")["fitted"], "the baseline", 600)

    timer("REST: fit a baseline to 2,000", fit, 1, "features")


def in_python(table, size, timer):
    values, labels = table[:, 1:-1].to_numpy(), np.array([label or None for label in table["label"]])
    classifier = StateClassifier().partial_fit(values[: size.records], labels[: size.records])
    batches, rows = np.split(values[size.records :], 6), iter(range(size.records, len(values), 500))
    timer("Python: observe 1,000", lambda: classifier.observe(batches.pop(0)), 6, "features", "states")
    timer("Python: predict_proba of 1,000", lambda: classifier.predict_proba(values[:1000]), 5, "features", "states")

    def teach():
        row = next(rows)
        classifier.teach(row, values[row], "state 0")
        classifier.ask(left=5, rate=0.02)

    timer("Python: teach one, and ask", teach, 7, "features", "states")


def measure(site):
    timers = {}
    for slug, size in SIZES.items():
        for number in range(len(site.admin.get("streams/")), size.streams - 1):
            site.admin.post("streams/", {"slug": f"other-{number}", "features": ["f0"]})
            site.admin.post(f"streams/other-{number}/records/", {"time": ORIGIN.isoformat(), "values": {"f0": 1}})
        timer, (table, truth) = timers.setdefault(slug, Timer()), simulate(size)
        commands(site, slug, table, size, timer)
        pushes(site, slug, table[size.records :], timer)
        reading(site, slug, labeling(site, slug, truth, timer), timer)
        baseline(site, slug, timer)
        in_python(table, size, timer)
    return timers


def report(title, timers):
    print(f"\n{title:44}", *(f"{name if name == 'usual' else '10x ' + name:>13}" for name in timers))
    for name, (usual, grows_with) in timers["usual"].results.items():
        cells = []
        for size, timer in timers.items():
            took = statistics.median(timer.results[name][0])
            cells.append(
                f"{took:12,.1f}{'*' if took > 3 * statistics.median(usual) and size not in grows_with else ' '}"
            )
        print(f"{name:44}", *cells, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options = parser.parse_args()
    for name, deployment in (("sqlite", Embedded), ("postgresql", Cluster)):
        if options.only in (None, name):
            with deployment() as site:
                report(name, measure(site))
                report(f"{name}: studies and files", everything_studies.measure(site))


if __name__ == "__main__":
    main()
