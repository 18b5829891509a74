"""What the embedded server costs to have around: python -m benchmarks.footprint"""

import json
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.signals import Size, simulate
from benchmarks.timing import Timer
from tests.deployments import PROGRAMS, Embedded, Http, clean_environment, shm
from tests.processes import Process, free_port

RECORDS = 100_000


def first_page():
    with tempfile.TemporaryDirectory() as folder:
        env, client, timer = clean_environment(Path(folder, "data")), Http(free_port()), Timer()
        timer("help", lambda: shm(env, "--help"), 5)
        print(f"shm --help: {statistics.median(timer.results['help'][0]):.0f} ms")
        command = [PROGRAMS / "shm", "serve", "--port", client.port]
        server, start = Process(command, Path(folder, "log"), env=env, answers=client.answers), time.perf_counter()
        try:
            server.start().wait()
            assert client.call("GET", "/sign-in/").status == 200
            print(f"first page on an empty data folder: {time.perf_counter() - start:.1f} s")
            print(f"idle, empty: {resident(server):.0f} MB")
        finally:
            server.stop()


def resident(server):
    time.sleep(2)
    return psutil.Process(server.child.pid).memory_info().rss / 1e6


def after_records():
    table = simulate(Size(records=RECORDS))[0]
    features = table.columns[1:-1]
    with Embedded() as site:
        site.add_stream("deck", features)
        for batch in table.iter_slices(1000):
            records = [
                {"time": at, "values": dict(zip(features, values, strict=True)), "label": label or None}
                for at, *values, label in batch.rows()
            ]
            site.admin.post("streams/deck/records/", json.dumps(records).encode())
        site.settle()
        print(f"idle, after {RECORDS:,} records: {resident(site.processes['web']):.0f} MB")
        size = sum(file.stat().st_size for file in (site.folder / "data").iterdir() if file.is_file())
        print(f"on disk: {size / RECORDS:.0f} bytes per scored record of {len(features)} features")


if __name__ == "__main__":
    first_page()
    after_records()
