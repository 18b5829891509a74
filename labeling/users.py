"""Adding users and setting their roles. A user is deactivated, never deleted, because the history names them."""

from typing import Any

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.db.models import QuerySet
from django.db.models.functions import Lower

from labeling import audit
from labeling.errors import ConflictError
from labeling.locks import writing
from labeling.models import Grant, Role, Structure, User
from models_engine.errors import InputError

MAX_NAME_LENGTH = 150


def find(name: str) -> User | None:
    """Whatever the letter case, since a tablet capitalises the first letter."""
    return User.objects.filter(username__iexact=User.normalize_username(name.strip())).first()


def everyone() -> QuerySet[User]:
    """By name, the deactivated last."""
    return User.objects.prefetch_related("grants__structure").order_by("-is_active", Lower("username"))


def admins() -> QuerySet[User]:
    return User.objects.filter(role=Role.ADMIN, is_active=True)


def with_password(chosen: QuerySet[User]) -> QuerySet[User]:
    return chosen.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)


def free_name(name: str) -> str:
    """The name as it would be stored, if a new user can have it."""
    name = User.normalize_username(name.strip())
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError:
        raise InputError(
            f"A user name has 1 to {MAX_NAME_LENGTH} letters, digits and the signs @ . + - _, and no spaces."
        ) from None
    if namesake := find(name):
        raise ConflictError(f"There is a user “{namesake.username}” already.")
    return name


def create(name: str, role: Role, by: User | None, email: str = "") -> User:
    """Add a user without a password. They choose one through `accounts.password_path`."""
    try:
        with writing():
            user = User.objects.create_user(free_name(name), email, role=role)
            audit.log(by, "added user", name=user.username, role=role.label)
    except IntegrityError:
        raise ConflictError(f"There is a user “{name}” already.") from None
    return user


def change(user: User, by: User, **settings: Any) -> User:
    """Set `role`, `is_active`, `email` or `email_alerts`. Deactivating revokes the user's tokens and links."""
    with writing():
        # The admins' rows are held, so that two of them cannot each step down in trust of the other.
        others = [admin for admin in admins().select_for_update(no_key=True).order_by("pk") if admin.pk != user.pk]
        user = User.objects.get(pk=user.pk)
        changed = {name: value for name, value in settings.items() if getattr(user, name) != value}
        leaves = user.role == Role.ADMIN and user.is_active and changed.keys() & {"role", "is_active"}
        if leaves and not any(admin.has_usable_password() or not user.has_usable_password() for admin in others):
            raise ConflictError(f"{user.username} is the last admin who can sign in. Make someone else an admin first.")
        for name, value in changed.items():
            setattr(user, name, value)
        if user.email_alerts and not user.email:
            raise InputError("Alerts by e-mail need an e-mail address.")
        if changed:
            user.save(update_fields=changed)
            shown = changed | ({"role": Role(user.role).label} if "role" in changed else {})
            audit.log(by, "changed user", name=user.username, to=shown)
        if not user.is_active:
            user.links.all().delete()
            user.tokens.all().delete()
    return user


def grant(user: User, structure: Structure, role: Role, by: User) -> None:
    """Give a role on one structure. `Role.NONE` takes it away."""
    with writing():
        if role == Role.NONE:
            user.grants.filter(structure=structure).delete()
        else:
            Grant.objects.update_or_create(user=user, structure=structure, defaults={"role": role})
        audit.log(by, "granted role", structure, name=user.username, role=role.label)
