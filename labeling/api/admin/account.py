"""The caller's own e-mail address, password and API tokens."""

from django.contrib import auth
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import accounts, credentials, users
from labeling.access import Rule
from labeling.api import keys
from labeling.api.admin.users import UserReply, describe
from labeling.api.base import Endpoint, Input, valid
from models_engine.errors import InputError


class AccountSettings(Input):
    email = serializers.EmailField(max_length=254, allow_blank=True, required=False)
    email_alerts = serializers.BooleanField(required=False, help_text="Mail me the alerts of all I can see.")


class NewPassword(Input):
    current = serializers.CharField(trim_whitespace=False, default="", help_text="Unless you have none yet.")
    password = serializers.CharField(trim_whitespace=False, max_length=1000)


class NewTokenReply(keys.CredentialReply):
    token = serializers.CharField(help_text="Shown this once.")


class Account(Endpoint):
    rules = {"GET": Rule.SIGNED_IN, "PATCH": Rule.SIGNED_IN}

    @extend_schema(responses=UserReply)
    def get(self, request: Request) -> Response:
        """Who you are, and your roles."""
        return Response(describe(self.user))

    @extend_schema(request=AccountSettings, responses=UserReply)
    def patch(self, request: Request) -> Response:
        """Set your e-mail address, and whether alerts go there."""
        return Response(describe(users.change(self.user, self.user, **valid(AccountSettings, request.data))))


class Password(Endpoint):
    rules = {"POST": Rule.SIGNED_IN}

    @extend_schema(request=NewPassword, responses={204: None})
    def post(self, request: Request) -> Response:
        """Change your password, which ends your other sessions. Wrong guesses are throttled as at sign-in."""
        given = valid(NewPassword, request.data)
        attempt = {"username": self.user.username, "password": given["current"]}
        if self.user.has_usable_password() and not auth.authenticate(request._request, **attempt):
            # Left in place, the flag would have the reply replaced with the lock-out page.
            if vars(request._request).pop("axes_locked_out", False):
                raise exceptions.Throttled(detail="Too many wrong passwords. Try again later.")
            raise InputError("The current password is wrong.")
        accounts.set_password(self.user, given["password"])
        if request.session.session_key:
            auth.update_session_auth_hash(request, self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Tokens(Endpoint):
    rules = {"GET": Rule.SIGNED_IN, "POST": Rule.SIGNED_IN}

    @extend_schema(responses=keys.CredentialReply(many=True))
    def get(self, request: Request) -> Response:
        """Your API tokens, by name."""
        return Response([keys.describe(token) for token in self.user.tokens.order_by("pk")])

    @extend_schema(request=keys.CredentialName, responses={201: NewTokenReply})
    def post(self, request: Request) -> Response:
        """Create a token that can do all that you can."""
        token, secret = credentials.issue_token(self.user, valid(keys.CredentialName, request.data)["name"])
        return Response(keys.describe(token) | {"token": secret}, status.HTTP_201_CREATED)


class OneToken(Endpoint):
    rules = {"DELETE": Rule.SIGNED_IN}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, token: int) -> Response:
        """Revoke one of your tokens."""
        credentials.revoke(self.user.tokens.get(pk=token), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("account/", Account.as_view(), name="account"),
    path("account/password/", Password.as_view(), name="password"),
    path("account/tokens/", Tokens.as_view(), name="tokens"),
    path("account/tokens/<int:token>/", OneToken.as_view(), name="token"),
]
