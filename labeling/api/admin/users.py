"""Users, for the admins of all structures."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import accounts, users
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.locks import writing
from labeling.models import Role, Structure, User
from models_engine.errors import InputError


class Rights(Input):
    email = serializers.EmailField(max_length=254, allow_blank=True, required=False)
    role = serializers.ChoiceField(Role.labels, required=False, help_text="The role on every structure.")
    grants = serializers.DictField(
        child=serializers.ChoiceField(Role.labels),
        required=False,
        help_text="A role for each structure named by its slug; `none` takes one away.",
    )


class NewUser(Rights):
    name = serializers.CharField(max_length=users.MAX_NAME_LENGTH)


class UserSettings(Rights):
    active = serializers.BooleanField(required=False)


class UserReply(NewUser):
    id = serializers.IntegerField()
    active = serializers.BooleanField()
    email_alerts = serializers.BooleanField()
    has_password = serializers.BooleanField()


class InvitedReply(UserReply):
    link = serializers.URLField(help_text="Where the user chooses a password. It works once.")


def describe(user: User) -> dict[str, Any]:
    return {
        "id": user.pk,
        "name": user.username,
        "email": user.email,
        "email_alerts": user.email_alerts,
        "role": user.get_role_display(),
        "grants": {grant.structure.slug: grant.get_role_display() for grant in user.grants.all()},
        "active": user.is_active,
        "has_password": user.has_usable_password(),
    }


def outside_address(request: HttpRequest, own_path: str) -> str:
    """The address to hand to someone else, who may not reach the app the way that the caller does."""
    return settings.SITE_URL + own_path if settings.SITE_URL else request.build_absolute_uri(own_path)


def _grant_all(user: User, grants: dict[str, str], by: User) -> None:
    for slug, role in grants.items():
        structure = Structure.objects.filter(slug=slug).first() if slug.isprintable() else None
        if structure is None:
            raise InputError(f"grants: there is no structure “{slug}”.")
        users.grant(user, structure, Role[role.upper()], by)


class Users(Endpoint):
    rules = {"GET": Rule.SITE_ADMIN, "POST": Rule.SITE_ADMIN}

    @extend_schema(operation_id="users_list", responses=UserReply(many=True))
    def get(self, request: Request) -> Response:
        """All users, by name."""
        return Response([describe(user) for user in users.everyone()])

    @extend_schema(request=NewUser, responses={201: InvitedReply})
    def post(self, request: Request) -> Response:
        """Add a user, and get the link to pass on to them."""
        new = valid(NewUser, request.data)
        with writing():
            user = users.create(new["name"], Role[new.get("role", "none").upper()], self.user, new.get("email", ""))
            _grant_all(user, new.get("grants", {}), self.user)
            link = outside_address(request, accounts.password_path(user, self.user))
        return Response(describe(user) | {"link": link}, status.HTTP_201_CREATED)


class OneUser(Endpoint):
    rules = {"GET": Rule.SITE_ADMIN, "PATCH": Rule.SITE_ADMIN}

    @extend_schema(responses=UserReply)
    def get(self, request: Request, user: int) -> Response:
        """One user."""
        return Response(describe(User.objects.get(pk=user)))

    @extend_schema(request=UserSettings, responses=UserReply)
    def patch(self, request: Request, user: int) -> Response:
        """Change a user's roles, or deactivate them. The last admin who can sign in stays one."""
        given = valid(UserSettings, request.data, partial=True)
        grants = given.pop("grants", {})
        if "role" in given:
            given["role"] = Role[given["role"].upper()]
        if "active" in given:
            given["is_active"] = given.pop("active")
        with writing():
            changed = users.change(User.objects.get(pk=user), self.user, **given)
            _grant_all(changed, grants, self.user)
        return Response(describe(changed))


class PasswordLinks(Endpoint):
    rules = {"POST": Rule.SITE_ADMIN}

    @extend_schema(request=None, responses={201: InvitedReply})
    def post(self, request: Request, user: int) -> Response:
        """Make a link where the user chooses a new password. The old one works until then."""
        invited = User.objects.get(pk=user)
        link = outside_address(request, accounts.password_path(invited, self.user))
        return Response(describe(invited) | {"link": link}, status.HTTP_201_CREATED)


urlpatterns = [
    path("users/", Users.as_view(), name="users"),
    path("users/<int:user>/", OneUser.as_view(), name="user"),
    path("users/<int:user>/link/", PasswordLinks.as_view(), name="password-link"),
]
