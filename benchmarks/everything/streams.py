"""A stream's whole life, from its import to its deletion."""

import json
import time

import numpy as np

from benchmarks.signals import ORIGIN, minute, simulate
from benchmarks.timing import open_page
from models_engine.classifier import StateClassifier
from tests.deployments import Http, clean_environment, shm
from tests.processes import wait_until

LIVE = 16_000
"""Records kept back from the first import, to be sent later."""
DRAWN = {
    "": "#timeline .point",
    "label/": "#work[data-record]",
    "model/": "#looks-table td",
    "files/": ".import",
    "activity/": ".activity td",
    "settings/": "#curl",
}
"""For each of a stream's pages, what shows that it is complete."""


class Run:
    def __init__(self, site, slug, size, timer):
        self.site, self.admin, self.slug, self.size, self.timer = site, site.admin, slug, size, timer
        self.table, self.truth = simulate(size, LIVE)
        self.path, self.sent = f"streams/{slug}/", size.records

    def settled(self):
        while not self.admin.get(self.path)["settled"]:
            time.sleep(0.002)

    def fresh(self, count):
        self.sent += count
        return self.table[self.sent - count : self.sent].drop("label")

    def as_json(self, count):
        rows = self.fresh(count).to_dicts()
        return json.dumps([{"time": row.pop("time"), "values": row} for row in rows]).encode()

    def as_lines(self, count):
        first, rows = int(ORIGIN.timestamp()) + 60 * self.sent, self.fresh(count).drop("time").to_dicts()
        fields = (",".join(f"{name}={value}" for name, value in row.items()) for row in rows)
        return "\n".join(f"deck {text} {first + 60 * number}" for number, text in enumerate(fields)).encode()

    def push(self, name, bodies, *grows_with):
        def send():
            reply = self.sensor.call("POST", f"{self.path}records/", bodies.pop(0), Content_Type="text/plain")
            assert reply.json()["accepted"], reply.body
            self.settled()

        self.timer(f"REST: {name}, until scored", send, len(bodies), *grows_with)

    def get(self, name, path, *grows_with):
        def fetch():
            assert self.admin.call("GET", path).status == 200, path

        self.timer(f"REST: {name}", fetch, 3, *grows_with)

    def commands(self):
        file = self.site.folder / f"{self.slug}.csv"
        self.table[: self.size.records].write_csv(file)
        for name, words in (("import", [file, "--stream", self.slug]), ("export", [self.slug])):
            self.timer(f"command: {name}", lambda n=name, w=words: self.site.shm(n, *w), 1, "records", "features")
        self.site.settle(600)

    def pushes(self):
        self.sensor = Http(self.site.port, self.admin.post(f"{self.path}keys/", {"name": "benchmark"})["key"])
        self.push("push 1,000 as JSON", [self.as_json(1000) for _ in range(3)], "features")
        self.push("push 1,000 as CSV", [self.fresh(1000).write_csv().encode() for _ in range(3)], "features")
        self.push("push 1,000 as lines", [self.as_lines(1000) for _ in range(3)], "features")
        self.push("push one", [self.as_json(1) for _ in range(15)])

    def labeling(self):
        admin, queries = self.admin, []
        assert admin.call("PATCH", self.path, {"strategy": "entropy"}).status == 200
        self.settled()

        def answer():
            query = queries.pop()
            admin.post(f"queue/{query['id']}/label/", {"label": str(self.truth[query["record"]["id"] % 10**10 - 1])})
            self.settled()

        def period_and_undo():
            period = {"start": minute(0), "end": minute(999), "label": "state 0"}
            admin.post(f"{self.path}events/{admin.post(f'{self.path}periods/', period)['event']}/undo/")
            self.settled()

        self.timer("REST: next query", lambda: queries.append(admin.post("queue/next/", {"stream": self.slug})), 7)
        self.get("a record's context", f"{self.path}records/{queries[0]['record']['id']}/context/")
        self.timer("REST: label, until learned", answer, 7, "features", "states")
        self.timer("REST: label a period of 1,000, and undo", period_and_undo, 3, "features", "states")
        self.timer("REST: next query of any stream", lambda: admin.post("queue/next/", {"resume": True}), 5)

    def reading(self):
        for _ in range(20):  # Each of the server's threads connects to the database on its first request.
            self.admin.get(f"{self.path}records/?limit=1")
        self.get("list 30 records", f"{self.path}records/?limit=30")
        self.get("history plot", f"{self.path}history/")
        self.get("table, sorted by a feature", f"{self.path}table/?sort=values.f1")
        self.get("model", f"{self.path}model/", "features", "states")
        self.get("activity", f"{self.path}events/")
        self.get("export CSV", f"{self.path}export.csv", "records", "features")
        self.get("export Parquet", f"{self.path}export.parquet", "records", "features")
        self.get("export labels with history", f"{self.path}export.csv?labeled=true&history=true", "labels", "features")
        self.get("alerts", "alerts/?status=all")
        self.get("overview", "overview/", "streams")

    def pages(self, page):
        self.timer("page: overview", lambda: open_page(page, "/", "#streams td"), 3, "streams")
        self.timer("page: alerts", lambda: open_page(page, "/alerts/", "#alert-list"), 3)
        for name, drawn in DRAWN.items():
            path = f"/{self.path}{name}"
            self.timer(f"page: {name[:-1] or 'history'}", lambda p=path, d=drawn: open_page(page, p, d), 3)

    def baseline(self, page):
        def fit():
            self.admin.post(f"{self.path}baseline/", {"conditions": ["f0"], "start": minute(0), "end": minute(1999)})
            wait_until(lambda: self.admin.get(f"{self.path}baseline/")["fitted"], "the baseline", 600)

        def switch(enabled):
            assert self.admin.call("PATCH", f"{self.path}baseline/", {"enabled": enabled}).status == 200
            self.settled()

        self.timer("REST: fit a baseline to 2,000", fit, 1, "features")
        self.timer("REST: switch it on, until relearned", lambda: switch(True), 1, "records", "features", "labels")
        self.site.settle(600)
        self.push("push one with a baseline", [self.as_json(1) for _ in range(9)], "features")
        self.timer("page: baseline", lambda: open_page(page, f"/{self.path}baseline/", "#residual .point"), 3)
        page.goto("about:blank")
        switch(False)
        self.site.settle(600)

    def corrections(self):
        admin, entries = self.admin, []

        def finished(status):
            wait_until(lambda: admin.get(f"{self.path}imports/{entries[0]}/")["status"] == status, status)
            self.settled()

        def upload():
            entries.append(admin.post(f"{self.path}imports/", self.fresh(5000).write_csv().encode())["id"])
            finished("imported")

        def undo():
            admin.post(f"{self.path}imports/{entries[0]}/undo/")
            finished("undone")

        def merge():
            first, *_, last = admin.get(f"{self.path}states/")
            admin.post(f"{self.path}states/{last['id']}/merge/", {"into": first["id"]})
            self.settled()

        self.timer("REST: import 5,000, until scored", upload, 1, "features")
        for name, action in (("undo it", undo), ("merge states", merge)):
            self.timer(f"REST: {name}, until relearned", action, 1, "records", "features", "labels")
            self.site.settle(600)

    def keeping(self):
        file, elsewhere = self.site.folder / "all.backup", clean_environment(self.site.folder / f"restored-{self.slug}")
        self.timer("command: backup", lambda: self.site.shm("backup", file), 1, "records", "features", "streams")
        self.timer("command: restore", lambda: shm(elsewhere, "restore", file), 1, "records", "features", "streams")

        def delete():
            assert self.admin.call("DELETE", f"{self.path}?confirm={self.slug}").status == 204

        self.timer("REST: delete the stream", delete, 1, "records", "features")

    def in_python(self):
        count, timer, grows_with = self.size.records, self.timer, ("features", "states")
        values, labels = self.table[:, 1:-1].to_numpy(), np.array([label or None for label in self.table["label"]])
        classifier = StateClassifier().partial_fit(values[:count], labels[:count])
        batches, rows = np.split(values[count : count + 6000], 6), iter(range(count, len(values), 500))
        timer("Python: observe 1,000", lambda: classifier.observe(batches.pop(0)), 6, *grows_with)
        timer("Python: predict_proba of 1,000", lambda: classifier.predict_proba(values[:1000]), 5, *grows_with)

        def teach():
            row = next(rows)
            classifier.teach(row, values[row], self.truth[row])
            classifier.ask(left=5, rate=0.02)

        timer("Python: teach one, and ask", teach, 7, *grows_with)


def measure(site, page, slug, size, timer):
    for number in range(len(site.admin.get("streams/")), size.streams - 1):
        site.admin.post("streams/", {"slug": f"other-{number}", "features": ["f0"]})
        site.admin.post(f"streams/other-{number}/records/", {"time": minute(0), "values": {"f0": 1}})
    run = Run(site, slug, size, timer)
    run.commands()
    run.pushes()
    run.labeling()
    run.reading()
    run.pages(page)
    run.baseline(page)
    run.corrections()
    run.keeping()
    run.in_python()
