"""Passwords, and the one-time links that lead to them. Nobody is ever given a password."""

import secrets
from datetime import timedelta

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone

from labeling import audit, credentials, users
from labeling.errors import ConflictError
from labeling.locks import writing
from labeling.models import Role, User
from labeling.models.access import Link
from models_engine.errors import InputError

LINK_DAYS = 7

Purpose = Link.Purpose


def needs_first_admin() -> bool:
    return not users.with_password(users.admins()).exists()


def first_admin_path() -> str | None:
    """A one-time path that sets up an admin, while no admin can sign in. Only the terminal may show it."""
    return _issue(Purpose.FIRST_ADMIN, None) if needs_first_admin() else None


def sign_in_path(user: User) -> str:
    """A one-time path that signs the user in."""
    return _issue(Purpose.SIGN_IN, user)


def password_path(user: User, by: User | None) -> str:
    """A one-time path where the user chooses a password. It replaces their earlier links."""
    if not user.is_active:
        raise ConflictError(f"{user.username} is deactivated. Activate them first.")
    with writing():
        user.links.all().delete()
        audit.log(by, "made password link", name=user.username)
        return _issue(Purpose.PASSWORD, user)


def find_link(purpose: Purpose, secret: str) -> Link | None:
    if purpose == Purpose.FIRST_ADMIN and not needs_first_admin():
        return None
    return Link.objects.filter(
        purpose=purpose, digest=credentials.digest(secret), expires_at__gt=timezone.now()
    ).first()


def use(link: Link) -> None:
    """Of two requests with the same link, only one gets past this."""
    with writing():
        if not Link.objects.filter(pk=link.pk).delete()[0]:
            raise ConflictError("This link was used a moment ago.")


def set_up_first_admin(link: Link, name: str, password: str) -> User:
    """Add the admin, or give a password to one that the command line added."""
    with writing():
        use(link)
        Link.objects.filter(purpose=Purpose.FIRST_ADMIN).delete()
        user = users.find(name)
        if user is None or user not in users.admins():
            user = users.create(name, Role.ADMIN, None)
        set_password(user, password)
    return user


def choose_password(link: Link, password: str) -> User:
    with writing():
        use(link)
        user = User.objects.get(pk=link.user_id or 0)
        set_password(user, password)
    return user


def set_password(user: User, password: str) -> None:
    """This ends the user's sessions and links. Their API tokens stay."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InputError(error.messages[0]) from None
    user.set_password(password)
    with writing():
        user.save(update_fields=["password"])
        user.links.all().delete()
        audit.log(user, "set password")


def _issue(purpose: Purpose, user: User | None) -> str:
    secret, now = secrets.token_hex(20), timezone.now()
    with writing():
        Link.objects.filter(expires_at__lte=now).delete()
        Link.objects.create(
            purpose=purpose, user=user, digest=credentials.digest(secret), expires_at=now + timedelta(days=LINK_DAYS)
        )
    return f"/{purpose}/{secret}/"
