"""Import and score simulated CSV files of growing length, then export them.

python -m benchmarks.importing [--rows 100000 1000000] [--labeled 0.001] [--upload]
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from tests.deployments import PROGRAMS, Embedded, clean_environment, shm

FEATURES = [f"f{number}" for number in range(1, 9)]
STATES = np.array(["normal", "cold", "damage"])
BLOCK = 50_000


def write_file(path, rows, labeled):
    """A record a second with nine-digit values. The state changes every 5,000 records."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(f"time,{','.join(FEATURES)},label\n")
        for start in range(0, rows, BLOCK):
            numbers = np.arange(start, min(start + BLOCK, rows))
            states = numbers // 5000 % len(STATES)
            times = (np.datetime64("2024-01-01T00:00:00") + numbers).astype(str).tolist()
            values = random.normal(states[:, None], 1, (len(numbers), len(FEATURES))).tolist()
            labels = np.where(random.random(len(numbers)) < labeled, STATES[states], "").tolist()
            line = "%s" + ",%.9g" * len(FEATURES) + ",%s\n"
            file.writelines(line % (t, *v, label) for t, v, label in zip(times, values, labels, strict=True))


def by_command(path, rows):
    """Seconds, CPU seconds and peak megabytes of `shm import`, start-up included; then seconds of `shm export`."""
    with tempfile.TemporaryDirectory() as folder:
        env = clean_environment(folder)
        shm(env, "adduser", "first", "--role", "viewer", "--token")  # which creates the database
        start = time.perf_counter()
        command = [PROGRAMS / "shm", "import", path, "--stream", "big"]
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        seconds, start = time.perf_counter() - start, time.perf_counter()
        exported = Path(folder, "export.csv")
        with exported.open("wb") as file:
            subprocess.run([PROGRAMS / "shm", "export", "big"], env=env, stdout=file, check=True)
        exporting = time.perf_counter() - start
        with exported.open("rb") as file:
            assert sum(1 for _ in file) == rows + 1
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, exporting


def by_upload(path, rows):
    """The same for the server, from the first part sent until the stream is settled; then the export by REST."""
    with Embedded() as site:
        site.add_stream("big", FEATURES)
        server = psutil.Process(site.processes["web"].child.pid)
        start, used = time.perf_counter(), sum(server.cpu_times()[:2])
        upload = site.admin.post("uploads/", {"name": path.name, "size": path.stat().st_size})
        with path.open("rb") as file:
            for number, part in enumerate(iter(lambda: file.read(upload["part_size"]), b"")):
                assert site.admin.call("PUT", f"uploads/{upload['id']}/{number}/", part).status == 204
        entry = site.admin.post(f"streams/big/imports/?upload={upload['id']}")
        while site.admin.get(f"streams/big/imports/{entry['id']}/")["status"] == "importing":
            time.sleep(0.2)
        site.settle(600)
        seconds, used = time.perf_counter() - start, sum(server.cpu_times()[:2]) - used
        start = time.perf_counter()
        exported = site.admin.call("GET", "streams/big/export.csv").body
        exporting = time.perf_counter() - start
        assert exported.count(b"\n") == rows + 1
        peak = Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        return seconds, used, int(peak) / 1024, exporting


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--labeled", type=float, default=0.001, help="the share of rows that have a label")
    parser.add_argument("--upload", action="store_true", help="through the server, as the upload page does")
    options = parser.parse_args()
    print(f"{'rows':>10}{'seconds':>9}{'rows/s':>9}{'CPU s':>8}{'peak MB':>9}{'export rows/s':>15}")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_file(path := Path(folder, "big.csv"), rows, options.labeled)
            seconds, used, peak, exporting = (by_upload if options.upload else by_command)(path, rows)
        print(f"{rows:10,}{seconds:9.1f}{rows / seconds:9,.0f}{used:8.1f}{peak:9.0f}{rows / exporting:15,.0f}")


if __name__ == "__main__":
    main()
