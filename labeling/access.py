"""Who may do what: the one place that pages and the API both ask."""

from enum import Enum, auto
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, QuerySet
from django.http import Http404

from labeling import sql
from labeling.models import Grant, Query, Role, SensorKey, Stream, Structure, User


class Rule(Enum):
    """What a route asks of its caller. A role is the one on the structure that the URL leads to."""

    PUBLIC = auto()
    SIGNED_IN = auto()
    """Any user. The view shows only what `streams_for` or `structures_for` gives."""
    VIEWER = auto()
    ENGINEER = auto()
    ADMIN = auto()
    PUSH = auto()
    """An engineer, or a sensor key of this very stream."""
    SITE_ADMIN = auto()


class NotSignedInError(Exception):
    pass


_ROLES = {Rule.VIEWER: Role.VIEWER, Rule.ENGINEER: Role.ENGINEER, Rule.PUSH: Role.ENGINEER, Rule.ADMIN: Role.ADMIN}


def admit(caller: object, rule: Rule, arguments: dict[str, Any]) -> None:
    """Enforce the rule, and replace the URL's `stream`, `structure` or `query` with the thing it names."""
    if rule is Rule.PUBLIC:
        return
    if isinstance(caller, SensorKey):
        stream = sql.get(Stream, "id = %s", caller.stream_id) if rule is Rule.PUSH else None
        if stream is None or stream.slug != arguments["stream"]:
            raise PermissionDenied("A sensor key can only push records to its own stream.")
        arguments["stream"] = stream
    elif not isinstance(caller, User):
        raise NotSignedInError
    elif rule is Rule.SITE_ADMIN:
        if caller.role != Role.ADMIN:
            raise PermissionDenied("This needs the admin role on all structures.")
    elif rule is not Rule.SIGNED_IN:
        require(caller, _resolve(arguments), _ROLES[rule])


def require(user: User, structure_id: int | None, needed: Role) -> None:
    """What the user has no role on looks the same as what does not exist."""
    role = Role.NONE if structure_id is None else role_on(user, structure_id)
    if role == Role.NONE:
        raise Http404("Not found, or not shared with you.")
    if role < needed:
        raise PermissionDenied(f"This needs the {needed.label} role on the structure.")


def require_anywhere(user: User, needed: Role) -> None:
    if not has_anywhere(user, needed):
        raise PermissionDenied(f"This needs the {needed.label} role on a structure.")


def has_anywhere(user: User, role: Role) -> bool:
    return user.role >= role or structures_for(user, role).exists()


def role_on(user: User, structure_id: int) -> Role:
    if user.role == Role.ADMIN:
        return Role.ADMIN
    grants = sql.select(Grant, "user_id = %s AND structure_id = %s", user.pk, structure_id)
    return Role(max([user.role, *(grant.role for grant in grants)]))


def structures_for(user: User, role: Role = Role.VIEWER) -> QuerySet[Structure]:
    if user.role >= role:
        return Structure.objects.all()
    return Structure.objects.filter(grants__user=user, grants__role__gte=role)


def streams_for(user: User, role: Role = Role.VIEWER) -> QuerySet[Stream]:
    if user.role >= role:
        return Stream.objects.all()
    return Stream.objects.filter(structure__in=structures_for(user, role))


def _resolve(arguments: dict[str, Any]) -> int | None:
    if "stream" in arguments:
        for stream in sql.select(Stream, "slug = %s", arguments["stream"]):
            arguments["stream"] = stream
            return stream.structure_id
    elif "query" in arguments:
        for query in sql.select(Query, "id = %s", min(arguments["query"], BigIntegerField.MAX_BIGINT)):
            arguments["query"] = query
            return sql.get(Stream, "id = %s", query.stream_id).structure_id
    else:
        for structure in sql.select(Structure, "slug = %s", arguments["structure"]):
            arguments["structure"] = structure
            return structure.pk
    return None
