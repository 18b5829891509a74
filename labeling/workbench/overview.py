"""How each stream stands now, worst first."""

from dataclasses import dataclass

from django.db.models import Count, F, Func, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from labeling import budgets
from labeling.models import Query, Record, State, Stream
from labeling.models.alerts import Alert
from labeling.models.streams import IDS_PER_STREAM
from labeling.summaries import UNFAMILIAR
from labeling.times import ALWAYS, to_datetime

RECENT = 100
"""Unfamiliar records are counted among this many of the latest."""


@dataclass(frozen=True)
class Current:
    name: str
    colour: str
    severity: str
    probability: float | None
    """None if an engineer labeled the record."""


@dataclass(frozen=True)
class Standing:
    slug: str
    name: str
    structure: str
    structure_name: str
    state: Current | None
    """Of the latest record that has been scored."""
    novel: bool
    """Whether that record is unfamiliar, so that its state is only the nearest known one."""
    unfamiliar: int
    queries: int
    urgent: int
    alerts: int
    """Those that nobody has acknowledged."""
    silent: bool
    budget_left: int
    budget_returns: str
    """When more budget comes, as a sentence."""
    last_record: str | None
    records: int
    labels: int
    unscored: int
    failing: bool
    version: int
    """Changes whenever the stream's states may have."""


def standings(streams: QuerySet[Stream]) -> list[Standing]:
    """A fixed number of queries, each with a cost that does not depend on the length of a history."""
    newest = Record.objects.filter(stream=OuterRef("pk")).order_by("-time")
    # "+ 0" keeps the database on the time index.
    scored = newest.alias(arrival=F("pk") + 0).filter(
        arrival__lte=OuterRef("pk") * IDS_PER_STREAM + OuterRef("arrived")
    )
    oldest = (
        Record.objects.filter(stream=OuterRef(OuterRef("pk"))).order_by("-time").values("time")[RECENT - 1 : RECENT]
    )
    unfamiliar = newest.filter(time__gte=Coalesce(Subquery(oldest), ALWAYS[0]), novelty__gt=UNFAMILIAR).order_by()
    found = list(
        streams.defer("features", "units", "retired", "instructions", "heard_at", "due_at").annotate(
            structure_slug=F("structure__slug"),
            structure_name=F("structure__name"),
            last_time=Subquery(newest.values("time")[:1]),
            latest=Subquery(scored.values("pk")[:1]),
            unfamiliar=Subquery(unfamiliar.values(count=Func("pk", function="COUNT"))),
        )
    )
    chosen = Record.objects.filter(pk__in=[stream.latest for stream in found])
    latest = {row[0]: row[1:] for row in chosen.values_list("pk", "label", "state", "probability", "novelty")}
    named = State.objects.filter(pk__in={code for row in latest.values() for code in row[:2]})
    states = {pk: rest for pk, *rest in named.values_list("pk", "name", "colour", "severity")}
    waiting = Query.objects.filter(stream__in=streams, status__in=[Query.Status.OPEN, Query.Status.LEASED])
    queries = _counts(waiting, Q(), Q(urgent=True))
    unseen, silent = Q(acknowledged_at=None), Q(kind=Alert.Kind.SILENT, ended_at=None)
    alerts = _counts(Alert.objects.filter(unseen | silent, stream__in=streams), unseen, silent)
    rows = []
    for stream in found:
        label, state, probability, novelty = latest.get(stream.latest, (0, 0, None, None))
        name = states.get(label if label > 0 else state)
        (asked, urgent), (open_alerts, silences) = (counts.get(stream.pk, (0, 0)) for counts in (queries, alerts))
        rows.append(
            Standing(
                slug=stream.slug,
                name=stream.name,
                structure=stream.structure_slug,
                structure_name=stream.structure_name,
                state=Current(name[0], name[1], name[2], None if label > 0 else probability) if name else None,
                novel=label <= 0 and (novelty or 0) > UNFAMILIAR,
                unfamiliar=min(stream.unfamiliar, RECENT),
                queries=asked,
                urgent=urgent,
                alerts=open_alerts,
                silent=silences > 0,
                budget_left=budgets.left(stream),
                budget_returns=_returns(stream),
                last_record=None
                if stream.last_time is None
                else to_datetime(stream.last_time, stream.zone).isoformat(),
                records=stream.record_count,
                labels=stream.label_count,
                unscored=min(stream.stored - stream.scored, stream.record_count),
                failing=bool(stream.failure),
                version=stream.steps,
            )
        )
    return sorted(rows, key=_concern, reverse=True)


def _counts(rows: QuerySet[Query] | QuerySet[Alert], one: Q, other: Q) -> dict[int, tuple[int, int]]:
    counted = rows.values("stream").annotate(one=Count("pk", filter=one), other=Count("pk", filter=other))
    return {row["stream"]: (row["one"], row["other"]) for row in counted}


def _concern(row: Standing) -> tuple[int, ...]:
    """A severe state comes first. Not knowing, for any reason, is worse than a state to watch."""
    severity = State.Severity.values.index(row.state.severity) if row.state else 0
    severe = severity if severity >= State.Severity.values.index(State.Severity.SEVERE) else 0
    return (
        severe,
        row.novel,
        row.silent or row.failing,
        row.alerts > 0,
        severity,
        row.urgent,
        row.unfamiliar,
        row.queries,
    )


def _returns(stream: Stream) -> str:
    if not stream.budget_labels or stream.budget_unit == Stream.Unit.TOTAL:
        return "It does not grow by itself."
    if running := budgets.period(stream):
        return f"It grows by {stream.budget_labels:,} on {running.end:%Y-%m-%d}."
    return f"It grows by {stream.budget_labels:,} with every {stream.budget_per:,} records."
