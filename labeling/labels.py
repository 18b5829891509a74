"""Giving labels and taking them back. Only its author or an admin can replace a label."""

from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Case, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Cast

from labeling import access, audit, background, records, sql, states
from labeling.errors import ConflictError
from labeling.locks import locked
from labeling.models import Event, Label, Record, Role, Stream, User
from labeling.models.records import NO_LABEL
from labeling.times import to_microseconds
from models_engine.arrays import Ints
from models_engine.errors import InputError
from models_engine.learning import CANNOT_TELL

LABELED, LABELED_PERIOD, REMOVED = "labeled", "labeled period", "removed label"
"""The actions that can be undone."""

_ADD_HISTORY = "INSERT INTO labeling_label (event_id, applied, record_id, label, previous, previous_event)"


def give(stream: Stream, record_id: int, name: str | None, user: User, note: str = "") -> Event:
    """Label a record unasked, which costs no budget. No name removes its label."""
    with locked(stream.pk) as stream:
        event = label_one(stream, record_id, name, user, note)
        if not event.details["applied"]:
            raise ConflictError("A colleague labeled this record. Ask for a second opinion, or an admin to change it.")
        background.changed(stream, "label_count")
    return event


def label_one(stream: Stream, record_id: int, name: str | None, user: User, note: str, **details: Any) -> Event:
    """Label a record of a locked stream. If a colleague's label stands in the way, keep this as an opinion."""
    record = records.get(stream, record_id)
    code, names, named = _code(stream, name)
    # An answer to a query never replaces a colleague's label, even from an admin: it was given without seeing it.
    free = record.label in (NO_LABEL, CANNOT_TELL)
    applied = free or Record.objects.filter(_replaceable(stream, user, "query" not in details), pk=record.pk).exists()
    shown = {"state": names.get(record.state), "probability": record.probability, "novelty": record.novelty}
    action = REMOVED if name is None else LABELED
    details |= {"record": record.pk, "label": names.get(code), "previous": names.get(record.label), "shown": shown}
    event = audit.log(user, action, stream, note=note, applied=applied, named=named, **details)
    before = {"previous": record.label, "previous_event": record.label_event}
    sql.insert(Label(event=event, record_id=record.pk, label=code, applied=applied, **before))
    if applied:
        stream.label_count += (code != NO_LABEL) - (record.label != NO_LABEL)
        record.label, record.label_event = code, event.pk
        sql.save(record, "label", "label_event")
    return event


def give_period(stream: Stream, start: datetime, end: datetime, name: str, user: User, note: str = "") -> Event:
    """Label every record from start to end, both included, but for those a colleague has labeled."""
    with locked(stream.pk) as stream:
        period = records.of(stream).filter(time__range=(to_microseconds(start), to_microseconds(end)))
        chosen = period.filter(_replaceable(stream, user, as_admin=True))
        count, total = chosen.count(), period.count()
        if not count:
            raise InputError("Colleagues have labeled all of this period." if total else "No records in this period.")
        code, names, named = _code(stream, name)
        event = audit.log(
            user,
            LABELED_PERIOD,
            stream,
            note=note,
            label=names[code],
            named=named,
            start=start.isoformat(),
            end=end.isoformat(),
            records=count,
            kept=total - count,
        )
        _relabel(stream, chosen, event, Value(code), Value(event.pk))
        background.changed(stream, "label_count")
    return event


def bring(stream: Stream, ids: Ints, codes: Ints, user: User | None) -> None:
    """Give the labels that came with records, which have had none so far. The stream must be locked."""
    ids, first = np.unique(ids, return_index=True)
    if not len(ids):
        return
    event = audit.log(user, "sent labeled records", stream, records=len(ids))
    records.update(ids, label=codes[first], label_event=np.full_like(ids, event.pk))
    given = "SELECT label_event, TRUE, id, label, 0, 0 FROM labeling_record WHERE id BETWEEN %s AND %s"
    sql.rows(f"{_ADD_HISTORY} {given} AND label_event = %s", [int(ids[0]), int(ids[-1]), event.pk])
    stream.label_count += len(ids)


def clear(stream: Stream, chosen: QuerySet[Record], event: Event) -> None:
    """Remove labels as if they had never come, so that a file can bring them again. The stream must be locked."""
    _relabel(stream, chosen, event, Value(NO_LABEL), Value(0))


def take_back(stream: Stream, event: Event, user: User) -> Event:
    """Restore what the event replaced, wherever its label still stands. The stream must be locked."""
    if event.action not in (LABELED, LABELED_PERIOD, REMOVED):
        raise InputError("Only a label can be undone.")
    if event.user_id != user.pk and access.role_on(user, stream.structure_id) < Role.ADMIN:
        raise ConflictError("Only its author or an admin can undo a label.")
    if Event.objects.filter(undoes=event).exists():
        raise ConflictError("This was undone already.")
    undoing = audit.log(user, "undid", stream, undoes=event, label=event.details["label"])
    before = Label.objects.filter(record_id=OuterRef("pk"), event=event)
    standing = Record.objects.filter(pk__in=event.labels.values("record_id"), label_event=event.pk)
    heirs = stream.states.exclude(merged_into=None).values_list("pk", "merged_into")
    renamed = [When(previous=old, then=new) for old, new in heirs]
    previous = Case(*renamed, default=F("previous"), output_field=BigIntegerField())
    code = Subquery(before.annotate(code=previous).values("code"))
    _relabel(stream, standing, undoing, code, Subquery(before.values("previous_event")))
    if event.details.get("named"):
        states.withdraw_if_unused(stream, event.details["named"])
    return undoing


def _code(stream: Stream, name: str | None) -> tuple[int, dict[int, str], int | None]:
    """The name's code, the names of all codes, and the code again if this very label brings its state into use."""
    offered = {state.pk for state in states.offered(stream)}
    code = NO_LABEL if name is None else states.codes(stream, [name])[name]
    return code, states.names(stream), code if code > 0 and code not in offered else None


def _replaceable(stream: Stream, user: User, as_admin: bool) -> Q:
    if as_admin and access.role_on(user, stream.structure_id) == Role.ADMIN:
        return Q()
    own = Event.objects.filter(stream=stream, user=user).values("pk")
    return Q(label__in=[NO_LABEL, CANNOT_TELL]) | Q(label_event__in=own)


def _relabel(stream: Stream, chosen: QuerySet[Record], event: Event, code: Any, given_by: Any) -> None:
    """Change any number of labels, and write their history, without the records leaving the database."""
    history = chosen.annotate(new=Cast(code, BigIntegerField())).values_list("pk", "new", "label", "label_event")
    select, parameters = history.query.sql_with_params()
    sql.rows(f"{_ADD_HISTORY} SELECT {event.pk:d}, TRUE, chosen.* FROM ({select}) AS chosen", parameters)
    stream.label_count += history.exclude(new=NO_LABEL).count() - chosen.exclude(label=NO_LABEL).count()
    chosen.update(label=code, label_event=given_by)
