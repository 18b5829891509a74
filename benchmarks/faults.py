"""kill -9 under load, then an audit: python -m benchmarks.faults cluster|embedded [--kills 60] [--seed 0]

Sensors and labelers behave as real ones should: they send again until they get an answer, and never after it.
Each kill waits until records, labels and scoring have all moved on since the last, so that it hits a working site
and every recovery is checked.
"""

import argparse
import json
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from benchmarks import signals
from tests.deployments import UNREACHABLE, Cluster, Embedded
from tests.processes import wait_until

STREAMS, LABELERS = 4, 4
ONE_PROCESS = "one process of the worker"
VICTIMS = {Cluster: ["web", "worker", "redis", "postgres", "beat", ONE_PROCESS], Embedded: ["web"]}

LEARNED = """
import json
from labeling import learners, states
from labeling.models import Stream
print(json.dumps({
    stream.slug: {states.names(stream)[p.state]: int(p.labels) for p in learners.current(stream).profiles()}
    for stream in Stream.objects.all()
}))
"""


class Load:
    """The clients, and what was acknowledged to them."""

    def __init__(self, site, seed):
        self.site, self.seed, self.stopping = site, seed, threading.Event()
        budget = {"labels": 1, "per": 4, "unit": "records"}
        self.sensors = {
            slug: site.add_stream(slug, signals.FEATURES, budget=budget, strategy="alternating")
            for slug in (f"faults-{number}" for number in range(STREAMS))
        }
        self.engineers = site.add_engineers(LABELERS, "faults")
        self.sent = dict.fromkeys(self.sensors, 0)
        self.labels = []
        self.resent = []
        self.abandoned = False

    def insist(self, client, path, body):
        while not self.abandoned:
            with suppress(*UNREACHABLE):
                reply = client.call("POST", path, body)
                if reply.status != 503:
                    assert reply.status < 300, (path, reply.status, reply.body[:300])
                    return reply.json()
                assert reply.headers["Retry-After"]
            time.sleep(0.1)
        raise RuntimeError("The run was abandoned.")

    def sense(self, slug):
        chance = random.Random(f"{self.seed} {slug}")
        while not self.stopping.wait(chance.uniform(0, 0.05)):
            count = chance.choice([1, 1, 5, 40])
            receipt = self.insist(
                self.sensors[slug], f"streams/{slug}/records/", signals.records(self.sent[slug], count)
            )
            assert sorted([receipt["accepted"], receipt["duplicates"]]) == [0, count], "A request was stored in part."
            self.resent += [slug] * bool(receipt["duplicates"])
            self.sent[slug] += count

    def label(self, engineer):
        chance = random.Random(self.seed)
        while not self.stopping.wait(chance.uniform(0, 0.1)):
            if query := self.insist(
                engineer, "queue/next/", {"stream": chance.choice([*self.sensors]), "resume": True}
            ):
                number = signals.number_of(query["record"])
                self.insist(engineer, f"queue/{query['id']}/label/", {"label": signals.state(number)})
                self.labels.append((query["stream"], number))

    def progress(self):
        [(scored,)] = self.site.sql("SELECT SUM(arrived) FROM labeling_stream")
        return sum(self.sent.values()), len(self.labels), scored


def strike(site, victim, chance):
    if victim == ONE_PROCESS:  # Celery replaces it by itself.
        with suppress(psutil.NoSuchProcess):
            chance.choice(site.processes["worker"].family()[1:]).kill()
        return
    site.processes[victim].kill()
    time.sleep(chance.uniform(0, 0.5))
    site.processes[victim].start().wait()


def run(site, kills, seed=0):
    """Gives the counts of what happened, and the list of what is wrong afterwards."""
    load, chance, victims = Load(site, seed), random.Random(seed), VICTIMS[type(site)]
    order = [victim for _ in range(kills) for victim in chance.sample(victims, len(victims))][:kills]
    with ThreadPoolExecutor(STREAMS + LABELERS) as pool:
        clients = [pool.submit(load.sense, slug) for slug in load.sensors]
        clients += [pool.submit(load.label, engineer) for engineer in load.engineers]

        def moved_on(before):
            for client in clients:
                if client.done():
                    client.result()
            return all(now > then for now, then in zip(load.progress(), before, strict=True))

        try:
            for count, victim in enumerate([*order, None], 1):
                wait_until(lambda before=load.progress(): moved_on(before), "the site to work again")  # noqa: B008
                if victim:
                    time.sleep(chance.uniform(0, 0.5))
                    print(f"kill {count} of {kills}: {victim}", file=sys.stderr)
                    strike(site, victim, chance)
            # Until its first label a stream's records have no state, and the audit could not tell them from unscored.
            wait_until(lambda: {slug for slug, _ in load.labels} == set(load.sensors), "a label on every stream")
        except BaseException:
            load.abandoned = True
            raise
        finally:
            load.stopping.set()
    for client in clients:
        client.result()
    site.settle()
    counts = {"kills": dict(Counter(order)), "records": sum(load.sent.values()), "labels": len(load.labels)}
    return counts | {"requests stored but not answered": len(load.resent)}, list(audit(site, load))


def stored_records(site, slug):
    path = f"streams/{slug}/records/?limit=10000"
    while path:
        page = site.admin.get(path)
        yield from page["results"]
        path = page["next"] and page["next"].partition("/api/v1/")[2]


def audit(site, load):
    learned = json.loads(site.shm("shell", "-v0", "-c", LEARNED).stdout)
    for slug, sent in load.sent.items():
        stored, stream = list(stored_records(site, slug)), site.admin.get(f"streams/{slug}/")
        given = sorted((number, signals.state(number)) for owner, number in load.labels if owner == slug)
        kept = [(signals.number_of(record), record["label"]) for record in stored if record["label"]]
        [(history, unscored)] = site.sql(
            "SELECT (SELECT COUNT(*) FROM labeling_label l JOIN labeling_record r ON r.id = l.record_id "
            f"WHERE r.stream_id = s.id), stored - arrived FROM labeling_stream s WHERE slug = '{slug}'"
        )
        checks = {
            "each acknowledged record is stored once": signals.records(0, sent)
            == [{"time": record["time"], "values": record["values"]} for record in stored],
            "each acknowledged label is stored once": kept == given and history == len(given),
            "each record is scored": not unscored and all(record["state"] for record in stored),
            "each label is learned once": learned[slug] == Counter(name for _, name in given),
            "each label is charged once": stream["budget_spent"] == len(given) <= sent // 4,
            "the counts agree": (stream["records"], stream["labels"]) == (sent, len(given)),
            "the stream has not failed": not stream["failure"],
        }
        yield from (f"{slug}: not true that {claim}" for claim, holds in checks.items() if not holds)
    # A rebuild would mend a learner that had been taught twice, and so hide it.
    if any("Rebuilding the learner" in process.log.read_text() for process in site.processes.values()):
        yield "a learner had to be rebuilt"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("deployment", choices=["cluster", "embedded"])
    parser.add_argument("--kills", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with Cluster() if options.deployment == "cluster" else Embedded() as site:
        counts, problems = run(site, options.kills, options.seed)
    print(*(f"{name}: {count}" for name, count in counts.items()), sep="\n")
    print(
        *problems or ["Nothing was lost or doubled, every record is scored, and each label is learned once."], sep="\n"
    )
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
