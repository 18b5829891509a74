"""Where a structure's alerts are sent."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from labeling import audit
from labeling.alerts import delivery, messages, webhooks
from labeling.errors import ConflictError
from labeling.locks import writing
from labeling.models import Structure, User
from labeling.models.alerts import Channel
from models_engine.errors import InputError

MAX_CHANNELS = 50


def add(structure: Structure, kind: str, address: str, user: User) -> Channel:
    if kind == Channel.Kind.WEBHOOK:
        webhooks.check(address)
    elif not settings.SEND_EMAIL:
        raise InputError(delivery.NO_MAIL_SERVER)
    else:
        try:
            validate_email(address)
        except ValidationError:
            raise InputError("Give one e-mail address, such as duty@example.org.") from None
    with writing():
        if structure.channels.filter(address=address).exists():
            raise ConflictError("Alerts are sent to this address already.")
        if structure.channels.count() >= MAX_CHANNELS:
            raise InputError(f"A structure can have at most {MAX_CHANNELS} channels.")
        secret = webhooks.new_secret() if kind == Channel.Kind.WEBHOOK else ""
        channel = structure.channels.create(kind=kind, address=address, secret=secret)
        audit.log(user, "added channel", structure, to=shown(channel))
    return channel


def remove(channel: Channel, user: User) -> None:
    """What was still to be sent there is dropped."""
    with writing():
        audit.log(user, "removed channel", channel.structure, to=shown(channel))
        channel.delete()


def send_test(channel: Channel) -> None:
    delivery.send(channel, channel.address, messages.of_test(channel.structure, timezone.now()))


def shown(channel: Channel) -> str:
    return webhooks.host_of(channel.address) if channel.kind == Channel.Kind.WEBHOOK else channel.address
