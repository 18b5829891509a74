"""Beginning, ending and acknowledging alerts."""

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from labeling import audit
from labeling.locks import locked
from labeling.models import Grant, Role, Stream, User
from labeling.models.alerts import Alert, Delivery


def begin(stream: Stream, kind: str, message: str, *, about: int = 0, record_id: int | None = None) -> None:
    """Raise an alert and have it sent, unless this episode is ongoing already. The stream must be locked."""
    if stream.alerts.filter(kind=kind, about=about, ended_at=None).exists():
        return
    alert = stream.alerts.create(kind=kind, about=about, message=message, record_id=record_id)
    channels = {channel.address: channel for channel in stream.structure.channels.order_by("pk")}
    addresses = dict.fromkeys([*channels, *subscribers(stream.structure_id).values_list("email", flat=True)])
    Delivery.objects.bulk_create(Delivery(alert=alert, channel=channels.get(to), address=to) for to in addresses)


def end(stream: Stream, kind: str, *, about: int = 0) -> None:
    """End the episode, if there is one. Its alert stays open until it is acknowledged. The stream must be locked."""
    stream.alerts.filter(kind=kind, about=about, ended_at=None).update(ended_at=timezone.now())


def acknowledge(alert: Alert, user: User, note: str = "") -> Alert:
    """The first to acknowledge an alert stays on record."""
    with locked(alert.stream_id) as stream:
        alert = stream.alerts.get(pk=alert.pk)
        if alert.acknowledged_at is None:
            alert.acknowledged_at, alert.acknowledged_by, alert.note = timezone.now(), user, note
            alert.save(update_fields=["acknowledged_at", "acknowledged_by", "note"])
            audit.log(user, "acknowledged alert", stream, note=note, alert=alert.pk, message=alert.message)
    return alert


def newest_first(streams: QuerySet[Stream], *, only_open: bool) -> QuerySet[Alert]:
    chosen = Alert.objects.select_related("stream__structure", "acknowledged_by")
    if streams.query.has_filters():  # Asked for "every stream", the database would sort all alerts there ever were.
        chosen = chosen.filter(stream__in=streams)
    return (chosen.filter(acknowledged_at=None) if only_open else chosen).order_by("-pk")


def subscribers(structure_id: int) -> QuerySet[User]:
    """The users who can see the structure and asked for its alerts by e-mail."""
    if not settings.SEND_EMAIL:
        return User.objects.none()
    members = Grant.objects.filter(structure=structure_id).values("user")
    return User.objects.filter(Q(role__gt=Role.NONE) | Q(pk__in=members), is_active=True, email_alerts=True)
