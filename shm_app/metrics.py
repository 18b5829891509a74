"""Prometheus metrics. They are read from the database and Redis, so every web process gives the same."""

from django.conf import settings
from django.db.models import Count, F, Min, Q, Sum
from django.utils import timezone
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from labeling.models import Job, Query, Stream


def exposition() -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, value: float) -> None:
        Gauge(f"shm_{name}", meaning, registry=registry).set(value)

    def gauges(name: str, meaning: str, label: str, values: dict[str, int]) -> None:
        family = Gauge(f"shm_{name}", meaning, [label], registry=registry)
        for key, value in values.items():
            family.labels(key).set(value)

    unsettled = ~Q(changes=F("caught_up"))
    streams = Stream.objects.aggregate(
        count=Count("pk"),
        unsettled=Count("pk", filter=unsettled),
        failing=Count("pk", filter=~Q(failure="")),
        records=Sum("record_count", default=0),
        labels=Sum("label_count", default=0),
        backlog=Sum(F("stored") - F("scored"), default=0),
        oldest=Min("waiting_since", filter=unsettled),
    )
    lag = (timezone.now() - streams["oldest"]).total_seconds() if streams["oldest"] else 0
    gauge("streams", "Streams.", streams["count"])
    gauge("streams_unsettled", "Streams with background work to do.", streams["unsettled"])
    gauge("streams_failing", "Streams whose last step failed.", streams["failing"])
    gauge("records", "Stored records.", streams["records"])
    gauge("labels", "Labeled records.", streams["labels"])
    gauge("backlog_records", "Records that wait to be scored.", streams["backlog"])
    gauge("scoring_lag_seconds", "How long the oldest pending work has waited.", lag)
    queries = {status: Query.objects.filter(status=status).count() for status in ("open", "leased")}
    gauges("queries", "Queries that wait for an answer.", "status", queries)
    jobs = {status: Job.objects.filter(status=status).count() for status in ("waiting", "running")}
    gauges("jobs", "Imports, fits and plans that have not ended.", "status", jobs)
    if settings.REDIS_URL:
        from labeling import broker

        depths = broker.depths()
        gauge("redis_up", "Whether Redis answers.", depths is not None)
        gauges("celery_queue_depth", "Messages that no worker has taken yet.", "queue", depths or {})
    return generate_latest(registry)
