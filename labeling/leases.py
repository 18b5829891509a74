"""Handing queries to engineers, and taking their answers."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from labeling import audit, background, budgets, labels, records, sql
from labeling.errors import ConflictError
from labeling.label_names import key_of
from labeling.locks import locked
from labeling.models import Event, Query, Stream, User
from labeling.models.queries import SECOND_OPINION
from labeling.queue import DEPTH

REMEMBERED_SKIPS = 200

Status = Query.Status


def take(user: User, streams: QuerySet[Stream], *, resume: bool = False) -> Query | None:
    """Lease the most pressing query on any of the streams. With `resume`, renew one the user holds instead."""
    live = Query.objects.filter(stream__in=streams, status__in=[Status.OPEN, Status.LEASED])
    own = live.filter(status=Status.LEASED, user=user).order_by("pk")
    free = live.filter(Q(status=Status.OPEN) | Q(expires_at__lte=timezone.now())).order_by("-urgent", "rank", "pk")
    for candidates in (own, free) if resume else (free,):
        for stream_id in dict.fromkeys(candidates.values_list("stream", flat=True)):
            if query := take_from(stream_id, user, resume=resume):
                return query
    return None


def take_from(stream_id: int, user: User, *, resume: bool = False) -> Query | None:
    """Under the stream's lock, so that no two engineers get one record and the budget holds."""
    with locked(stream_id) as stream:
        queries = sql.select(Query, "stream_id = %s AND status IN ('open', 'leased') ORDER BY rank, id", stream.pk)
        labeled = records.labeled([query.record_id for query in queries])
        held = [query for query in queries if query.held]
        own = [query for query in held if resume and query.user_id == user.pk]
        room = budgets.left(stream) - len(held)
        free = [
            query
            for query in queries
            if not query.held
            and (query.raised_by_id != user.pk if query.kind == SECOND_OPINION else query.record_id not in labeled)
        ]
        if not own and not (room > 0 and free):
            return None
        query = (own or free)[0]
        _lease(stream, query, user)
        if not own and len(free) < min(room, DEPTH // 2):
            background.changed(stream)  # The queue runs low, and the budget allows more.
    return query


def answer(query: Query, user: User, name: str, note: str = "") -> Event:
    """Store the answer, however late. Sending the same answer again changes nothing."""
    with locked(query.stream_id) as stream:
        query = _reread(query, user)
        if query.status == Status.ANSWERED and query.user_id == user.pk:
            given = Event.objects.filter(labels__record_id=query.record_id, user=user, action=labels.LABELED).last()
            if given and key_of(given.details["label"]) == key_of(name):
                return given
        # A lease has its budget set aside. A late answer that no longer fits counts as a label given unasked.
        charged = query.status != Status.ANSWERED and budgets.left(stream) > (0 if query.held else _held(stream))
        asked = {"query": query.pk, "reason": query.reason, "charged": charged}
        event = labels.label_one(stream, query.record_id, name, user, note, **asked)
        if charged:
            budgets.spend(stream)
            query.status, query.user, query.answered_at = Status.ANSWERED, user, timezone.now()
        elif query.status != Status.ANSWERED:
            query.status = Status.WITHDRAWN
        sql.save(query, "status", "user", "answered_at")
        background.changed(stream, "label_count", *budgets.SPENDING_FIELDS)
    return event


def skip(query: Query, user: User) -> None:
    """Give the query back at no cost. The learner asks about another record instead."""
    with locked(query.stream_id) as stream:
        query = _reread(query, user)
        if query.status == Status.ANSWERED or (query.held and query.user_id != user.pk):
            raise ConflictError("This query is no longer yours to skip.")
        query.status = Status.SKIPPED
        sql.save(query, "status")
        old = stream.queries.filter(status=Status.SKIPPED).order_by("-pk").values_list("pk", flat=True)
        Query.objects.filter(pk__in=list(old[REMEMBERED_SKIPS:])).update(status=Status.WITHDRAWN)
        audit.log(user, "skipped", stream, record=query.record_id, query=query.pk)
        background.changed(stream)


def ask_colleague(stream: Stream, record_id: int, user: User, note: str = "") -> Query:
    """Put a record to the other engineers. It takes the place of any query on that record."""
    with locked(stream.pk) as stream:
        record = records.get(stream, record_id)
        for query in stream.queries.filter(record_id=record.pk, status__in=[Status.OPEN, Status.LEASED]):
            if query.held and query.user_id != user.pk:
                raise ConflictError("A colleague is looking at this record already.")
            query.status = Status.WITHDRAWN
            sql.save(query, "status")
        reason = f"{user.username} asks for a second opinion{': ' + note if note else '.'}"
        query = stream.queries.create(record_id=record.pk, kind=SECOND_OPINION, reason=reason, raised_by=user, rank=-1)
        audit.log(user, "asked for second opinion", stream, note=note, record=record.pk)
        background.changed(stream)
    return query


def undo(stream: Stream, event: Event, user: User) -> Query | None:
    """Take a label or a labeled period back. If it answered a query, refund that and lease it to the user again."""
    with locked(stream.pk) as stream:
        labels.take_back(stream, event, user)
        query = None
        if event.details.get("charged"):
            query = stream.queries.get(pk=event.details["query"])
            budgets.refund(stream)
            query.answered_at = None
            rival = stream.queries.filter(record_id=query.record_id, status__in=[Status.OPEN, Status.LEASED])
            rival.update(status=Status.WITHDRAWN)
            _lease(stream, query, user)
        background.changed(stream, "label_count", *budgets.SPENDING_FIELDS)
    return query


def _lease(stream: Stream, query: Query, user: User) -> None:
    query.status, query.user, query.stream = Status.LEASED, user, stream
    query.expires_at = timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
    query.holders = sorted({*query.holders, user.pk})
    sql.save(query, "status", "user", "expires_at", "answered_at", "holders")
    if stream.due_at is None or stream.due_at > query.expires_at:
        stream.due_at = query.expires_at
        sql.save(stream, "due_at")


def _held(stream: Stream) -> int:
    return stream.queries.filter(status=Status.LEASED, expires_at__gt=timezone.now()).count()


def _reread(query: Query, user: User) -> Query:
    query = sql.get(Query, "id = %s", query.pk)
    if user.pk not in query.holders:
        raise ConflictError("This query was not leased to you. Ask for the next one.")
    return query
