"""Keeping a stream's open queries equal to what its learner would ask now."""

from labeling import budgets, reasons, records, sql
from labeling.models import Query, Stream
from labeling.models.queries import SECOND_OPINION
from models_engine.learning import Budget, Learner, Request

DEPTH = 20
"""The most open queries that the learner keeps on one stream."""

CURRENT = "stream_id = %s AND status IN ('open', 'leased', 'skipped')"

Status = Query.Status


def wish(stream: Stream, learner: Learner) -> list[Request]:
    """Ask the learner. This is the slow half of a refresh, and holds no lock."""
    queries = sql.select(Query, CURRENT, stream.pk)
    taken = [query.record_id for query in queries if _stays(query)]
    skipped = {query.record_id for query in queries if query.status == Status.SKIPPED}
    budget = Budget(max(0, budgets.left(stream) - len(taken)), budgets.per_record(stream))
    return learner.requests(budget, taken, skipped, DEPTH)


def refresh(stream: Stream, wished: list[Request]) -> list[Request]:
    """Raise and withdraw queries on a locked stream; return the urgent ones that the budget blocks.

    Leases, skips and labels may have come since the wish was made, so they are read again. The caller saves `due_at`.
    """
    queries = sql.select(Query, CURRENT, stream.pk)
    staying = [query for query in queries if _stays(query)]
    waiting = {query.record_id: query for query in queries if query.status != Status.SKIPPED and not _stays(query)}
    unwanted = {query.record_id for query in queries} - waiting.keys()
    unwanted |= records.labeled([request.id for request in wished])
    requests = [request for request in wished if request.id not in unwanted]
    room = max(0, budgets.left(stream) - len(staying))
    for rank, request in enumerate(requests[:room]):
        wanted = {"rank": rank, "kind": request.kind, "reason": request.reason, "urgent": request.urgent}
        wanted["evidence"] = reasons.evidence(request)
        query = waiting.pop(request.id, None)
        if query is None:
            sql.insert(Query(stream=stream, record_id=request.id, **wanted))
        elif query.status == Status.LEASED or any(getattr(query, name) != value for name, value in wanted.items()):
            vars(query).update(wanted, status=Status.OPEN)
            sql.save(query, *wanted, "status")
    _withdraw(list(waiting.values()))
    running = budgets.period(stream)
    moments = [query.expires_at for query in staying if query.held] + [running.end if running else None]
    stream.due_at = min(filter(None, moments), default=None)
    return [request for request in requests[room:] if request.urgent]


def _stays(query: Query) -> bool:
    """Whether it is out of the learner's hands, and has first call on the budget."""
    return query.held or (query.kind == SECOND_OPINION and query.status != Status.SKIPPED)


def _withdraw(queries: list[Query]) -> None:
    """A query that someone once held is kept, because their answer may yet come."""
    for query in queries:
        if query.holders:
            query.status = Status.WITHDRAWN
            sql.save(query, "status")
        else:
            sql.rows("DELETE FROM labeling_query WHERE id = %s", [query.pk])
