"""`shm serve` as a real process on SQLite."""

import re
import shutil
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import psutil
import pytest

from benchmarks import contention, faults, signals
from labeling import write_ahead_log
from labeling.reading.limits import BODY_BYTES
from shm_app import web
from tests.deployments import Embedded, Http, clean_environment, shm
from tests.processes import free_port, wait_until
from tests.restores import assert_backup_under_load_restores


@pytest.fixture(scope="module")
def embedded():
    with Embedded() as site:
        yield site


def test_it_listens_on_loopback_only_and_prints_the_first_admins_link(embedded):
    process = embedded.processes["web"]
    listening = [link.laddr for link in process.family()[0].net_connections() if link.status == "LISTEN"]
    assert listening == [("127.0.0.1", embedded.port)]
    path = re.search(rf"http://127.0.0.1:{embedded.port}(/first-admin/\w+/)", process.log.read_text())[1]
    assert Http(embedded.port).call("GET", path).status == 200


def test_a_taken_port_is_named(embedded):
    done = embedded.shm("serve", "--port", embedded.port, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"shm serve: Port {embedded.port} is in use.")


def test_another_host_name_is_refused_with_what_to_set(embedded):
    reply = embedded.admin.call("GET", "streams/", Host="bridge-pc")
    assert reply.status == 400
    assert "SHM_URL" in reply.json()["detail"]


def test_a_body_over_the_limit_is_refused_before_it_is_sent(embedded):
    announced = {"Content_Length": str(BODY_BYTES + 1), "Expect": "100-continue"}
    reply = embedded.admin.call("POST", "streams/", b"", **announced)
    assert (reply.status, reply.json()["detail"]) == (413, "The body is over the limit of 32 MiB. Send it in parts.")


def test_more_idle_sensors_than_there_are_places_keep_nobody_out(embedded):
    with ExitStack() as links:
        for _ in range(web.MAX_CONNECTIONS + 20):
            link = links.enter_context(closing(HTTPConnection("127.0.0.1", embedded.port, timeout=20)))
            link.request("GET", "/healthz")
            assert link.getresponse().read() == b"ok\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets one process limit another's files")
def test_a_full_disk_gives_503_and_loses_nothing(embedded):
    sensor, server = embedded.add_stream("full", signals.FEATURES), embedded.processes["web"].family()[0]
    embedded.settle()
    usual = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (4096, usual[1]))
    try:
        # The second is too large to be held in memory, so it fails before the app sees it.
        replies = [sensor.call("POST", "streams/full/records/", signals.records(0, count)) for count in (10, 3500)]
    finally:
        server.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert [(reply.status, reply.headers["Retry-After"]) for reply in replies] == [(503, "5")] * 2
    assert sensor.post("streams/full/records/", signals.records(0, 10))["accepted"] == 10


def test_eight_labelers_share_no_record_and_keep_the_budget(embedded):
    outcome = contention.race_labelers(embedded, budget=28)
    assert outcome == {"budget": 28, "handed out": 28, "charged": 28, "given twice": 0, "ahead of the budget": 0}


def test_a_backup_under_load_restores_to_the_same_export(embedded, tmp_path):
    assert_backup_under_load_restores(embedded, tmp_path)
    refused = embedded.shm("restore", tmp_path / "busy.backup", "--replace", check=False)
    assert "The database is in use" in refused.stderr


def test_killing_the_server_loses_nothing(embedded):
    counts, problems = faults.run(embedded, kills=2)
    assert not problems
    assert counts["labels"] > 0


def test_eight_batch_writers_meet_no_lock_error(embedded):
    acknowledged, _, failed = contention.write(embedded, "writer", writers=8, seconds=0.5)
    assert acknowledged > 0
    assert not failed


def test_a_stop_finishes_the_request_under_way(embedded):
    sensor, process = embedded.add_stream("last", signals.FEATURES), embedded.processes["web"]
    with ThreadPoolExecutor() as pool, embedded.connect() as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        receipt = pool.submit(sensor.post, "streams/last/records/", signals.records(0, 3))
        for _ in range(20):  # Requests are taken in order, so by the last of these the push is under way.
            assert sensor.answers()
        process.signal(signal.SIGTERM)
        wait_until(lambda: not sensor.answers(), "the port to close")
        blocker.rollback()
        assert receipt.result()["accepted"] == 3
    assert process.child.wait(30) == 0
    process.start().wait()


def test_the_log_is_given_back_when_idle_and_a_stop_leaves_one_whole_file(embedded, tmp_path):
    sensor, file = embedded.add_stream("burst", signals.FEATURES), embedded.folder / "data" / "shm.sqlite3"
    with embedded.connect() as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM labeling_stream").fetchall()
        sensor.post("streams/burst/records/", signals.records(0, 15_000))
        embedded.settle()
        log = file.with_name(f"{file.name}-wal")
        assert log.stat().st_size > write_ahead_log.WORTH_BYTES
        reader.rollback()
        wait_until(lambda: not log.stat().st_size, "the log to be emptied")
    sensor.post("streams/burst/records/", signals.records(15_000, 1))
    assert embedded.processes["web"].stop() == 0
    with closing(sqlite3.connect(shutil.copy(file, tmp_path))) as copy:
        assert copy.execute("SELECT record_count FROM labeling_stream WHERE slug = 'burst'").fetchall() == [(15_001,)]
    embedded.processes["web"].start().wait()


def test_on_every_interface_it_answers_to_any_name_and_says_so(embedded):
    client = Http(free_port())
    command = ["shm", "serve", "--host", "0.0.0.0", "--port", client.port]
    process = embedded.run("open", command, answers=client.answers).wait()
    assert client.call("GET", "/sign-in/", Host="bridge-pc").status == 200
    assert process.stop() == 0
    assert "Set SHM_URL" in process.log.read_text()


def test_behind_a_tls_proxy():
    with Embedded(SHM_URL="https://shm.example.org") as site:
        proxied = {"Host": "shm.example.org", "X_Forwarded_Proto": "https"}
        page = Http(site.port).call("GET", "/sign-in/", **proxied)
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age" in page.headers["Strict-Transport-Security"]
        plain = proxied | {"X_Forwarded_Proto": "http"}
        assert Http(site.port).call("GET", "/", **plain).headers["Location"] == "https://shm.example.org/"
        assert site.admin.call("GET", "streams/", **plain).status == 200
        assert "no issues (0 silenced)" in site.shm("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("DATABASE_URL", "postgresql://shm:se/cret@127.0.0.1/shm", "DATABASE_URL is not an address"),
        ("SHM_URL", "shm.example.org", "SHM_URL is not an address"),
        ("SHM_SECRET_KEY", "secret", "at least 50 random characters"),
    ],
)
def test_a_bad_setting_is_one_message_without_its_value(tmp_path, variable, value, message):
    done = shm(clean_environment(tmp_path) | {variable: value}, "backup", tmp_path / "file", check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert "se/cret" not in done.stderr
