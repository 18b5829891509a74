"""An alert as the API, a webhook and an e-mail give it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings

from labeling.models import Structure
from labeling.models.alerts import Alert


@dataclass(frozen=True)
class Message:
    id: str
    """The same in every retry, so that a receiver can drop a repeat."""
    subject: str
    text: str
    payload: dict[str, Any]


def describe(alert: Alert) -> dict[str, Any]:
    stream = alert.stream

    def local(moment: datetime | None) -> str | None:
        return moment.astimezone(stream.zone).isoformat() if moment else None

    return {
        "id": alert.pk,
        "structure": stream.structure.slug,
        "stream": stream.slug,
        "kind": alert.kind,
        "title": alert.get_kind_display(),
        "message": alert.message,
        "record": alert.record_id,
        "raised_at": local(alert.raised_at),
        "ended_at": local(alert.ended_at),
        "acknowledged_at": local(alert.acknowledged_at),
        "acknowledged_by": alert.acknowledged_by.username if alert.acknowledged_by else None,
        "note": alert.note,
    }


def of_alert(alert: Alert) -> Message:
    stream, data = alert.stream, describe(alert)
    place, raised = f"{stream.structure.name} / {stream.name}", alert.raised_at.astimezone(stream.zone)
    link = f"{settings.SITE_URL}/alerts/?stream={stream.slug}" if settings.SITE_URL else None
    text = (
        f"{alert.message}\n\nStream: {place}\nRaised: {raised:%Y-%m-%d %H:%M %Z}\n\n"
        f"Acknowledge it {f'at {link}' if link else 'on the Alerts page of SHM Labeler.'}\n"
        "No more messages are sent about this episode.\n"
    )
    payload = {"type": "alert.raised", "timestamp": data["raised_at"], "data": data | {"url": link}}
    return Message(f"alert_{alert.pk}_{int(raised.timestamp())}", f"{data['title']}: {place}", text, payload)


def of_test(structure: Structure, now: datetime) -> Message:
    text = f"This is a test. Alerts about {structure.name} will arrive here."
    payload = {"type": "test", "timestamp": now.isoformat(), "data": {"structure": structure.slug, "message": text}}
    return Message(f"test_{now:%Y%m%d%H%M%S%f}", f"Test alert: {structure.name}", text + "\n", payload)
