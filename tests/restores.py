"""The check of a backup taken under load, which both deployments must pass."""

import threading
from concurrent.futures import ThreadPoolExecutor

from benchmarks import signals
from tests.deployments import clean_environment, shm

HISTORY, BATCH = 210, 7


def assert_backup_under_load_restores(site, folder):
    sensor, stopping, acknowledged = site.add_stream("busy", signals.FEATURES), threading.Event(), [HISTORY]
    site.admin.post("streams/busy/records/", [signals.record(n) | {"label": signals.state(n)} for n in range(HISTORY)])
    site.settle()

    def sense():
        while not stopping.wait(0.005):
            sensor.post("streams/busy/records/", signals.records(acknowledged[-1], BATCH))
            acknowledged.append(acknowledged[-1] + BATCH)

    with ThreadPoolExecutor() as pool:
        sensing = pool.submit(sense)
        try:
            site.shm("backup", folder / "busy.backup")
        finally:
            stopping.set()
        sensing.result()
    site.settle()
    original = site.admin.call("GET", "streams/busy/export.csv").body.decode("utf-8-sig").splitlines()[1:]

    elsewhere = clean_environment(folder / "restored")
    shm(elsewhere, "restore", folder / "busy.backup")
    restored = shm(elsewhere, "export", "busy").stdout.splitlines()[1:]
    counts = "from labeling.models import Stream; s = Stream.objects.get(slug='busy'); print(s.record_count, s.scored)"
    stored, scored = map(int, shm(elsewhere, "shell", "-v0", "-c", counts).stdout.split())

    assert len(restored) == stored, "The tables are from different moments."
    assert stored in acknowledged[1:]
    assert restored[:scored] == original[:scored]
    # The last few had no score yet at that moment.
    assert [row.rsplit(",", 3)[0] for row in restored] == [row.rsplit(",", 3)[0] for row in original[:stored]]
