"""Where a structure's alerts are sent."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.access import Rule
from labeling.alerts import channels
from labeling.api.base import Endpoint, Input, valid
from labeling.models import Structure
from labeling.models.alerts import Channel


class ChannelSettings(Input):
    kind = serializers.ChoiceField(Channel.Kind.values)
    address = serializers.CharField(max_length=1000, help_text="An e-mail address, or a webhook's URL.")


class ChannelReply(ChannelSettings):
    id = serializers.IntegerField()
    error = serializers.CharField(allow_blank=True, help_text="Why the latest alert has not arrived, if it has not.")


class NewChannelReply(ChannelReply):
    secret = serializers.CharField(allow_blank=True, help_text="What a webhook is signed with. Shown this once.")


def describe(channel: Channel) -> dict[str, Any]:
    latest = channel.deliveries.filter(attempts__gt=0).last()
    return {"id": channel.pk, "kind": channel.kind, "address": channel.address, "error": latest.error if latest else ""}


class Channels(Endpoint):
    rules = {"GET": Rule.ADMIN, "POST": Rule.ADMIN}

    @extend_schema(responses=ChannelReply(many=True))
    def get(self, request: Request, structure: Structure) -> Response:
        """The e-mail addresses and webhooks that get this structure's alerts."""
        return Response([describe(channel) for channel in structure.channels.order_by("pk")])

    @extend_schema(request=ChannelSettings, responses={201: NewChannelReply})
    def post(self, request: Request, structure: Structure) -> Response:
        """Send future alerts here too."""
        channel = channels.add(structure, user=self.user, **valid(ChannelSettings, request.data))
        return Response(describe(channel) | {"secret": channel.secret}, status.HTTP_201_CREATED)


class OneChannel(Endpoint):
    rules = {"DELETE": Rule.ADMIN}

    @extend_schema(responses={204: None})
    def delete(self, request: Request, structure: Structure, channel: int) -> Response:
        """Stop sending alerts here."""
        channels.remove(structure.channels.get(pk=channel), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ChannelTests(Endpoint):
    rules = {"POST": Rule.ADMIN}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, structure: Structure, channel: int) -> Response:
        """Send a test message now. If that fails, the refusal says why."""
        channels.send_test(structure.channels.get(pk=channel))
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("structures/<slug:structure>/channels/", Channels.as_view(), name="channels"),
    path("structures/<slug:structure>/channels/<int:channel>/", OneChannel.as_view(), name="channel"),
    path("structures/<slug:structure>/channels/<int:channel>/test/", ChannelTests.as_view(), name="channel-test"),
]
