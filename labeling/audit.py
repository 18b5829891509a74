"""The append-only history."""

from typing import Any

from labeling import sql
from labeling.models import Event, Stream, Structure, User


def log(
    user: User | None,
    action: str,
    subject: Stream | Structure | None = None,
    *,
    note: str = "",
    undoes: Event | None = None,
    **details: Any,
) -> Event:
    """Add an event. Call it in the transaction that makes the change; no user means the command line."""
    stream = subject if isinstance(subject, Stream) else None
    structure_id = subject.pk if isinstance(subject, Structure) else None
    event = Event(
        user=user,
        action=action,
        stream=stream,
        structure_id=stream.structure_id if stream else structure_id,
        subject=subject.slug if subject else "",
        details=details,
        note=note,
        undoes=undoes,
    )
    return sql.insert(event)
