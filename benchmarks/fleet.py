"""A fleet of slow sensors: python -m benchmarks.fleet [--streams 1000] [--every 10] [--seconds 300] [--workers 1 2]

Each stream begins with a labeled history, then sends one record per request on a fixed schedule. The lag runs from
a record's acknowledgement until its score is seen in the database, which is read every 10 ms. `--workers 0` is the
embedded server. The costs that the last run measures are scaled up to a sizing table.
"""

import argparse
import math
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from benchmarks import signals
from tests.deployments import Cluster, Embedded

HISTORY, SENDERS, POLL_SECONDS, IDLE_SECONDS = 210, 16, 0.01, 10
SIZED_STREAMS, HEADROOM = 10_000, 0.5
INTERVALS = {"10 s": 10, "1 min": 60, "10 min": 600, "1 h": 3600}


@dataclass
class Costs:
    """By process, the CPU seconds per record above idling; and the bytes that a record takes."""

    seconds: dict[str, float]
    record_bytes: float


def prepare(site, streams):
    """Gives each stream's slug and sensor by its id."""
    history = signals.records(0, HISTORY)
    for number in range(5, HISTORY, 20):
        history[number]["label"] = signals.state(number)

    def add(slug):
        sensor = site.add_stream(slug, signals.FEATURES, structure="fleet")
        site.admin.post(f"streams/{slug}/records/", history)
        return slug, sensor

    slugs = [f"fleet-{number}" for number in range(streams)]
    with ThreadPoolExecutor(4) as pool:
        sensors = dict([add(slugs[0]), *pool.map(add, slugs[1:])])
    site.settle(1800)
    return {key: (slug, sensors[slug]) for key, slug in site.sql("SELECT id, slug FROM labeling_stream ORDER BY id")}


class Watch:
    """Follows acknowledged records until they are scored."""

    def __init__(self, site):
        self.site, self.acknowledged, self.lags, self.waiting = site, deque(), [], []
        self.sending = True

    def run(self):
        with self.site.connect() as database:
            while self.sending or self.waiting or self.acknowledged:
                time.sleep(POLL_SECONDS)
                self.waiting += [self.acknowledged.popleft() for _ in range(len(self.acknowledged))]
                if keys := ",".join({str(key) for key, _, _ in self.waiting}):
                    scored = dict(database.execute(f"SELECT id, arrived FROM labeling_stream WHERE id IN ({keys})"))
                    now = time.monotonic()
                    self.lags += [now - moment for key, place, moment in self.waiting if scored[key] >= place]
                    self.waiting = [entry for entry in self.waiting if scored[entry[0]] < entry[1]]


def cpu_seconds(site):
    return np.array([process.cpu_seconds() for process in site.processes.values()])


def hold(site, streams, every, seconds):
    print(f"Preparing {streams:,} streams", file=sys.stderr)
    sensors, watch = prepare(site, streams), Watch(site)
    resting = cpu_seconds(site)
    time.sleep(IDLE_SECONDS)
    before = cpu_seconds(site)
    idle = (before - resting) / IDLE_SECONDS
    [(steps,)] = site.sql("SELECT SUM(steps) FROM labeling_stream")
    keys, total, began = list(sensors), int(seconds / every * streams), time.monotonic()

    def send(turn):
        """Gives the time from when the record was due until it was acknowledged, so that falling behind shows."""
        due, key, number = began + turn * every / streams, keys[turn % streams], HISTORY + turn // streams
        slug, sensor = sensors[key]
        time.sleep(max(0, due - time.monotonic()))
        assert sensor.post(f"streams/{slug}/records/", signals.record(number))["accepted"] == 1
        watch.acknowledged.append((key, number + 1, time.monotonic()))
        return time.monotonic() - due

    watcher = threading.Thread(target=watch.run, daemon=True)
    watcher.start()
    with ThreadPoolExecutor(SENDERS) as pool:
        replies = pool.map(send, range(total))
        print("second  backlog  memory MB")
        for tenth in range(1, 11):
            backlogs = []
            while not backlogs or time.monotonic() < began + seconds * tenth / 10:
                time.sleep(0.1)
                backlogs.append(len(watch.waiting))
            megabytes = {name: process.megabytes() for name, process in site.processes.items()}
            print(f"{seconds * tenth / 10:6.0f} {np.mean(backlogs):8.1f} {sum(megabytes.values()):10.0f}", flush=True)
        replies = list(replies)
    watch.sending = False
    watcher.join()
    elapsed = time.monotonic() - began
    busy = np.maximum(cpu_seconds(site) - before - idle * elapsed, 0)
    steps = int(site.sql("SELECT SUM(steps) FROM labeling_stream")[0][0] - steps)
    print(f"{total:,} records in {steps:,} steps and {elapsed:.0f} s")
    for name, sample in (("due to acknowledged", replies), ("acknowledged to scored", watch.lags)):
        print(f"{name}: p50 {np.percentile(sample, 50) * 1e3:,.0f} ms, p99 {np.percentile(sample, 99) * 1e3:,.0f} ms")
    print("process   CPU ms per record  per step  idle CPU  memory MB")
    for name, spent, share in zip(site.processes, busy, idle, strict=True):
        print(f"{name:9} {spent / total * 1e3:17.2f} {spent / steps * 1e3:9.2f} {share:9.1%} {megabytes[name]:10.0f}")
    # Workers that fall behind take several records in a step. Sizing must not count on that.
    units = [total if name == "web" else min(steps, total) for name in site.processes]
    return Costs(dict(zip(site.processes, busy / units, strict=True)), record_bytes(site))


def record_bytes(site):
    """With its indexes, and with the dead row versions that scoring leaves behind."""
    if isinstance(site, Cluster):
        size = "pg_total_relation_size('labeling_record')"
    else:
        parts = "SELECT name FROM sqlite_master WHERE tbl_name = 'labeling_record'"
        size = f"(SELECT SUM(pgsize) FROM dbstat WHERE name IN ({parts}))"
    [(total, count)] = site.sql(f"SELECT {size}, COUNT(*) FROM labeling_record")
    return total / count


def print_sizing(costs):
    print(f"\nA record of {len(signals.FEATURES)} features takes {costs.record_bytes:.0f} bytes.")
    print(f"Estimate for {SIZED_STREAMS:,} streams, with each process at most {HEADROOM:.0%} busy:\n")
    print("| A record every | Records/s | Web processes | Workers | PostgreSQL cores | All cores | GB a year |")
    print("|---" * 7 + "|")
    for name, interval in INTERVALS.items():
        rate = SIZED_STREAMS / interval
        cores = {process: rate * seconds / HEADROOM for process, seconds in costs.seconds.items()}
        counts = [
            math.ceil(number) for number in (cores["web"], cores["worker"], cores["postgres"], sum(cores.values()))
        ]
        gigabytes = rate * 365 * 86400 * costs.record_bytes / 1e9
        print(f"| {name} | {rate:,.0f} | {' | '.join(map(str, counts))} | {gigabytes:,.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--every", type=float, default=10, help="seconds between a stream's records")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    for workers in options.workers:
        print(f"\n== {f'Celery worker processes: {workers}' if workers else 'The embedded server'}")
        with Cluster(SHM_WORKERS=str(workers)) if workers else Embedded() as site:
            costs = hold(site, options.streams, options.every, options.seconds)
    if "worker" in costs.seconds:
        print_sizing(costs)


if __name__ == "__main__":
    main()
