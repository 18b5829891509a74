"""Sending alerts, with retries. A delivery is a row, so none is lost with a worker; one may arrive twice."""

import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from labeling.alerts import messages, webhooks
from labeling.alerts.messages import Message
from labeling.locks import writing
from labeling.models.alerts import Channel, Delivery
from models_engine.errors import InputError

RETRY_MINUTES = (1, 2, 5, 15, 30, 60, 180, 360, 720)
"""The waits after each failed attempt, about a day in all. The first outlasts any one attempt."""

AT_ONCE = 16
"""Sent side by side, so that a receiver that hangs does not hold up the others."""
SWEEP_SECONDS = 4

NO_MAIL_SERVER = "This server cannot send e-mail. Whoever runs it can name a mail server with SHM_EMAIL_URL."

log = logging.getLogger(__name__)


def send_due() -> None:
    """One indexed query, unless something is due."""
    started = time.monotonic()
    while time.monotonic() - started < SWEEP_SECONDS and (claimed := _claim()):
        letters = [(due.channel, due.address, messages.of_alert(due.alert)) for due in claimed]
        with ThreadPoolExecutor(len(claimed)) as pool:
            errors = list(pool.map(lambda letter: _attempt(*letter), letters))
        with writing():
            for due, error in zip(claimed, errors, strict=True):
                sent = {} if error else {"sent_at": timezone.now(), "due_at": None}
                Delivery.objects.filter(pk=due.pk).update(error=error, **sent)


def send(channel: Channel | None, address: str, message: Message) -> None:
    """Send once. A failure is an InputError that names its cause."""
    if channel and channel.kind == Channel.Kind.WEBHOOK:
        webhooks.post(address, channel.secret, message.id, json.dumps(message.payload).encode())
        return
    if not settings.SEND_EMAIL:
        raise InputError(NO_MAIL_SERVER)
    # Plain text, and a subject on one line, so that a name is neither markup nor a header.
    subject = " ".join(f"[SHM Labeler] {message.subject}".split())
    try:
        EmailMessage(subject, message.text, to=[address], headers={"Auto-Submitted": "auto-generated"}).send()
    except OSError as error:  # which every error of smtplib is
        raise InputError(f"The mail server did not take the message: {error}") from None


def _claim() -> list[Delivery]:
    """Book the next attempt before making this one. That is the lock, and the retry if this worker dies."""
    now = timezone.now()
    due = Delivery.objects.filter(due_at__lte=now).order_by("attempts", "pk")
    ids = list(due.values_list("pk", "attempts")[:AT_ONCE])
    if not ids:
        return []
    claimed = []
    with writing():
        for pk, attempts in sorted(ids):
            retry = now + timedelta(minutes=RETRY_MINUTES[attempts]) if attempts < len(RETRY_MINUTES) else None
            if due.filter(pk=pk, attempts=attempts).update(attempts=attempts + 1, due_at=retry):
                claimed.append(pk)
    related = ("channel", "alert__stream__structure", "alert__acknowledged_by")
    return list(Delivery.objects.filter(pk__in=claimed).select_related(*related))


def _attempt(channel: Channel | None, address: str, message: Message) -> str:
    try:
        send(channel, address, message)
    except InputError as error:
        log.warning("Could not deliver %s: %s", message.id, error)
        return str(error)
    except Exception:  # One delivery's fault must not make the others be sent again.
        log.exception("Could not deliver %s", message.id)
        return "It could not be sent. The server's log has the cause."
    return ""
