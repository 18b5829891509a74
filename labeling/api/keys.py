"""A stream's sensor keys."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import credentials
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.models import SensorKey, Stream, Token


class CredentialName(Input):
    name = serializers.CharField(max_length=100)


class CredentialReply(CredentialName):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()


class NewKeyReply(CredentialReply):
    key = serializers.CharField(help_text="Shown this once.")


def describe(credential: SensorKey | Token) -> dict[str, Any]:
    return {"id": credential.pk, "name": credential.name, "created_at": credential.created_at.isoformat()}


class Keys(Endpoint):
    rules = {"GET": Rule.ADMIN, "POST": Rule.ADMIN}

    @extend_schema(responses=CredentialReply(many=True))
    def get(self, request: Request, stream: Stream) -> Response:
        """The sensor keys, by name."""
        return Response([describe(key) for key in stream.keys.order_by("pk")])

    @extend_schema(request=CredentialName, responses={201: NewKeyReply})
    def post(self, request: Request, stream: Stream) -> Response:
        """Create a key that can only push unlabeled records to this stream."""
        key, secret = credentials.issue_key(stream, valid(CredentialName, request.data)["name"], self.user)
        return Response(describe(key) | {"key": secret}, status.HTTP_201_CREATED)


class OneKey(Endpoint):
    rules = {"DELETE": Rule.ADMIN}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, stream: Stream, key: int) -> Response:
        """Revoke a key."""
        credentials.revoke(stream.keys.get(pk=key), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("streams/<slug:stream>/keys/", Keys.as_view(), name="keys"),
    path("streams/<slug:stream>/keys/<int:key>/", OneKey.as_view(), name="key"),
]
