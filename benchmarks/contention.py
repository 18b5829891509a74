"""Many clients at once: python -m benchmarks.contention [labelers] [writers] [--seconds 10] [--rounds 3]

labelers: eight engineers with no think time, on SQLite and on PostgreSQL with two web processes.
writers: eight sensors that send batches to the embedded server, against one. Each has a stream of its own.
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

from benchmarks import signals
from tests.deployments import Cluster, Embedded
from tests.processes import free_port

CLIENTS, BATCH = 8, 1000


def race_labelers(site, budget=112):
    """The budget accrues while they label, and each checks after each answer that it has not been passed."""
    rate = {"labels": 1, "per": 10, "unit": "records"}
    sensor = site.add_stream("race", signals.FEATURES, budget=rate, strategy="alternating")
    engineers = site.add_engineers(CLIENTS, "race")
    if isinstance(site, Cluster):
        site.add_web("second-web", port := free_port()).wait()
        engineers[::2] = [replace(engineer, port=port) for engineer in engineers[::2]]
    handed_out, overdrawn, deadline = [], [], time.monotonic() + 300

    def label(engineer):
        while time.monotonic() < deadline:
            finished = len(handed_out) >= budget
            if query := engineer.post("queue/next/", {"stream": "race"}):
                handed_out.append(query["record"]["id"])
                if len(handed_out) > engineer.get("streams/race/")["records"] // 10:
                    overdrawn.append(query["id"])
                name = signals.state(signals.number_of(query["record"]))
                engineer.post(f"queue/{query['id']}/label/", {"label": name})
            elif finished:
                return

    with ThreadPoolExecutor(CLIENTS) as pool:
        labelers = [pool.submit(label, engineer) for engineer in engineers]
        for start in range(0, budget * 10, 70):
            sensor.post("streams/race/records/", signals.records(start, min(70, budget * 10 - start)))
            time.sleep(0.05)
        for labeler in labelers:
            labeler.result()
    site.settle()
    return {
        "budget": budget,
        "handed out": len(handed_out) + bool(engineers[0].post("queue/next/", {"stream": "race"})),
        "charged": site.admin.get("streams/race/")["budget_spent"],
        "given twice": sum(count > 1 for count in Counter(handed_out).values()),
        "ahead of the budget": len(overdrawn),
    }


def write(site, name, writers, seconds):
    """Records acknowledged a second, the same until all are scored, and the requests that failed."""
    slugs = [f"{name}-{number}" for number in range(writers)]
    sensors = {slug: site.add_stream(slug, signals.FEATURES) for slug in slugs}
    # Changing the date makes a new batch at next to no cost, so that the clients leave the cores to the server.
    template = json.dumps(signals.records(0, BATCH)).encode()
    began = time.monotonic()

    def send(slug):
        accepted = failed = 0
        day = date(1980, 1, 1)
        while time.monotonic() < began + seconds:
            day += timedelta(days=1)
            body = template.replace(b"2024-01-01T", f"{day}T".encode())
            reply = sensors[slug].call("POST", f"streams/{slug}/records/", body)
            accepted += reply.json()["accepted"] if reply.status == 200 else 0
            failed += reply.status != 200
        return accepted, failed

    with ThreadPoolExecutor(writers) as pool:
        accepted, failed = map(sum, zip(*pool.map(send, slugs), strict=True))
    acknowledged = time.monotonic() - began
    site.settle(600)
    scored = time.monotonic() - began
    assert accepted == sum(site.admin.get(f"streams/{slug}/")["records"] for slug in slugs)
    return accepted / acknowledged, accepted / scored, failed


def compare_writers(seconds, rounds):
    results = {1: [], CLIENTS: []}
    for _ in range(rounds):
        for writers, runs in results.items():
            with Embedded() as site:
                runs.append(write(site, "writer", writers, seconds))
    rates = {writers: [statistics.median(run[n] for run in runs) for n in (0, 1)] for writers, runs in results.items()}
    for writers, (acknowledged, scored) in rates.items():
        failed = sum(run[2] for run in results[writers])
        print(f"{writers} writing: {acknowledged:,.0f} records/s acknowledged, {scored:,.0f} scored, {failed} errors")
    ratios = [many / one for many, one in zip(rates[CLIENTS], rates[1], strict=True)]
    print(f"{CLIENTS} against 1: {ratios[0]:.0%} acknowledged, {ratios[1]:.0%} scored (medians of {rounds})")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["labelers", "writers"])
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not {"labelers", "writers"} >= set(options.parts):
        sys.exit("The parts are labelers and writers.")
    for database, deployment in (("SQLite", Embedded), ("PostgreSQL", Cluster)) * ("labelers" in options.parts):
        with deployment() as site:
            print(f"{database}:", ", ".join(f"{name} {count}" for name, count in race_labelers(site).items()))
    if "writers" in options.parts:
        compare_writers(options.seconds, options.rounds)


if __name__ == "__main__":
    main()
