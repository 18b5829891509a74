"""The services of docker-compose.yml as real processes: web, Celery workers, beat, Redis and PostgreSQL."""

import signal
import subprocess
from dataclasses import replace

import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import contention, faults, signals
from tests.deployments import PROGRAMS, SERVICES, Cluster
from tests.processes import wait_until
from tests.restores import assert_backup_under_load_restores


@pytest.fixture(scope="module")
def cluster():
    with Cluster(SHM_METRICS_TOKEN="watching") as site:
        yield site


def metrics(site):
    text = replace(site.admin, secret="watching").call("GET", "/metrics").body.decode()
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def test_the_loop_runs_through_celery_redis_and_postgresql(cluster):
    budget = {"labels": 15, "unit": "total"}
    sensor = cluster.add_stream("loop", signals.FEATURES, budget=budget, model="naive-bayes", strategy="alternating")
    for start in range(0, 210, 70):
        sensor.post("streams/loop/records/", signals.records(start, 70))
        for _ in range(5):
            cluster.settle()
            query = cluster.admin.post("queue/next/", {"stream": "loop"})
            cluster.admin.post(
                f"queue/{query['id']}/label/", {"label": signals.state(signals.number_of(query["record"]))}
            )

    rows = [",".join([row["time"], *map(str, row["values"].values())]) for row in signals.records(210, 210)]
    cluster.admin.post("streams/loop/imports/?name=more.csv", "\n".join(["time,f1,f2,f3,f4", *rows]).encode())
    wait_until(lambda: cluster.admin.get("streams/loop/")["records"] == 420, "the jobs worker")
    cluster.settle()

    later = cluster.admin.get("streams/loop/records/?limit=1000")["results"][210:]
    assert sum(record["state"] == signals.state(signals.number_of(record)) for record in later) > 190
    assert cluster.admin.post("queue/next/", {"stream": "loop"}) is None


def test_records_are_taken_while_redis_is_frozen_or_gone_and_scored_afterwards(cluster):
    sensors = {slug: cluster.add_stream(slug, signals.FEATURES) for slug in ("frozen", "gone")}
    redis = cluster.processes["redis"]
    redis.signal(signal.SIGSTOP)
    try:
        assert sensors["frozen"].post("streams/frozen/records/", signals.records(0, 5))["accepted"] == 5
        assert metrics(cluster)["shm_redis_up"] == 0
        redis.kill()
        assert sensors["gone"].post("streams/gone/records/", signals.records(0, 5))["accepted"] == 5
        assert sensors["gone"].call("GET", "/readyz").status == 200
        assert metrics(cluster)["shm_backlog_records"] == 10
    finally:
        redis.kill()
        redis.start().wait()
    cluster.settle()
    assert metrics(cluster)["shm_backlog_records"] == 0


def test_a_worker_that_holds_a_wake_up_outlives_redis(cluster):
    sensor = cluster.add_stream("held", signals.FEATURES)
    sensor.post("streams/held/records/", signals.records(0, 5))
    cluster.settle()  # So the worker is up.
    worker, redis = cluster.processes["worker"], cluster.processes["redis"]
    children, logged = worker.family()[1:], len(worker.log.read_text())
    for child in children:
        child.suspend()
    try:
        sensor.post("streams/held/records/", signals.records(5, 5))
        ask = [PROGRAMS / "celery", "--broker", redis.url, "inspect", "reserved"]
        wait_until(lambda: b"tasks.advance" in subprocess.run(ask, capture_output=True).stdout, "a held one", 30)
        redis.kill()
        wait_until(lambda: "Connection to broker lost" in worker.log.read_text()[logged:], "the worker to notice")
        redis.start().wait()
    finally:
        for child in children:
            child.resume()
    sensor.post("streams/held/records/", signals.records(10, 5))
    cluster.settle(30)
    assert "Unrecoverable" not in worker.log.read_text()


def test_wake_ups_do_not_pile_up_under_a_backlog(cluster):
    sensor = cluster.add_stream("backlog", signals.FEATURES)
    cluster.settle()
    worker, redis = cluster.processes["worker"], cluster.processes["redis"].client

    def looks_into_queues():
        return redis.info("commandstats").get("cmdstat_lrange", {"calls": 0})["calls"]

    worker.signal(signal.SIGSTOP)
    try:
        for number in range(20):
            sensor.post("streams/backlog/records/", signals.record(number))
        three_sweeps = looks_into_queues() + 6
        wait_until(lambda: looks_into_queues() >= three_sweeps, "three sweeps")
        seen = metrics(cluster)
    finally:
        worker.signal(signal.SIGCONT)
    assert seen["shm_celery_queue_depth scoring"] == 1
    assert seen["shm_backlog_records"] == 20
    assert seen["shm_scoring_lag_seconds"] > 1
    cluster.settle()


def test_without_the_database_the_answer_is_503(cluster):
    sensor = cluster.add_stream("outage", signals.FEATURES)
    cluster.processes["postgres"].kill()
    try:
        replies = [sensor.call("POST", "streams/outage/records/", signals.record(0)), sensor.call("GET", "/readyz")]
        assert sensor.answers()
    finally:
        cluster.processes["postgres"].start().wait()
    assert [(reply.status, reply.headers["Retry-After"]) for reply in replies] == [(503, "5")] * 2
    assert sensor.post("streams/outage/records/", signals.record(0))["accepted"] == 1
    password = cluster.env["DATABASE_URL"].split(":")[2].split("@")[0]
    assert not any(secret in cluster.processes["web"].log.read_text() for secret in (password, sensor.secret))


def test_the_beat_service_ends_if_only_its_timer_dies(cluster):
    service = cluster.processes["beat"]
    assert service.child.poll() is None
    for child in service.family()[1:]:
        child.kill()
    service.child.wait(60)
    service.start()


def test_eight_labelers_on_two_web_processes_share_no_record_and_keep_the_budget(cluster):
    outcome = contention.race_labelers(cluster, budget=28)
    assert outcome == {"budget": 28, "handed out": 28, "charged": 28, "given twice": 0, "ahead of the budget": 0}


def test_a_backup_under_load_restores_to_the_same_export(cluster, tmp_path):
    assert_backup_under_load_restores(cluster, tmp_path)


def test_killing_each_service_loses_nothing(cluster):
    counts, problems = faults.run(cluster, kills=len(faults.VICTIMS[Cluster]))
    assert not problems
    assert counts["labels"] > 0


def test_the_compose_file_publishes_only_the_web_on_loopback_and_has_no_default_secret():
    assert {name for name, service in SERVICES.items() if "ports" in service} == {"web"}
    assert all(port.startswith("127.0.0.1:") for port in SERVICES["web"]["ports"])
    assert {name for name, service in SERVICES.items() if "healthcheck" not in service} == {"migrate"}
    assert SERVICES["web"]["environment"]["SHM_SECRET_KEY"].startswith("${SHM_SECRET_KEY:?")
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
