"""Alerts, and when a stream counts as silent."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.access import Rule
from labeling.alerts import episodes, messages, silence
from labeling.api.admin.paging import Paging, page_of
from labeling.api.base import Endpoint, Input, valid
from labeling.api.labels import Note
from labeling.models import Stream
from labeling.models.alerts import Alert, Watch

MAX_SILENCE_MINUTES = 366 * 24 * 60


class AlertFilter(Paging):
    stream = serializers.SlugField(required=False)
    status = serializers.ChoiceField(["open", "all"], default="open", help_text="Open is not yet acknowledged.")


class AlertReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    structure = serializers.SlugField()
    stream = serializers.SlugField()
    kind = serializers.ChoiceField(Alert.Kind.values)
    title = serializers.CharField()
    message = serializers.CharField()
    record = serializers.IntegerField(allow_null=True)
    raised_at = serializers.DateTimeField()
    ended_at = serializers.DateTimeField(allow_null=True, help_text="Null while the episode goes on.")
    acknowledged_at = serializers.DateTimeField(allow_null=True)
    acknowledged_by = serializers.CharField(allow_null=True)
    note = serializers.CharField(allow_blank=True)


class AlertPage(serializers.Serializer[Any]):
    results = AlertReply(many=True)
    next = serializers.URLField(allow_null=True)


class SilenceLimit(Input):
    minutes = serializers.IntegerField(
        min_value=0, max_value=MAX_SILENCE_MINUTES, allow_null=True, help_text="Null learns the limit; 0 is never."
    )


class SilenceReply(SilenceLimit):
    usual_pause_minutes = serializers.IntegerField(allow_null=True)
    silent_at = serializers.DateTimeField(allow_null=True, help_text="When it counts as silent, if nothing arrives.")


def asked_for(request: HttpRequest, streams: QuerySet[Stream]) -> tuple[list[Alert], str | None]:
    """The alerts that the request's parameters choose, and the address of the older ones."""
    wanted = valid(AlertFilter, request.GET)
    streams = streams.filter(slug=wanted["stream"]) if "stream" in wanted else streams
    chosen = episodes.newest_first(streams, only_open=wanted["status"] == "open")
    return page_of(request, chosen, wanted["limit"], wanted["before"])


class Alerts(Endpoint):
    rules = {"GET": Rule.SIGNED_IN}

    @extend_schema(parameters=[AlertFilter], responses=AlertPage)
    def get(self, request: Request) -> Response:
        """The alerts of the streams you can see, newest first."""
        found, older = asked_for(request, access.streams_for(self.user))
        return Response({"results": [messages.describe(alert) for alert in found], "next": older})


class Acknowledgements(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=Note, responses=AlertReply)
    def post(self, request: Request, stream: Stream, alert: int) -> Response:
        """Say that someone has seen to an alert. Doing so again changes nothing."""
        note = valid(Note, request.data)["note"]
        return Response(messages.describe(episodes.acknowledge(stream.alerts.get(pk=alert), self.user, note)))


class Silence(Endpoint):
    rules = {"GET": Rule.VIEWER, "PUT": Rule.ADMIN}

    @extend_schema(responses=SilenceReply)
    def get(self, request: Request, stream: Stream) -> Response:
        """When the stream's sensor counts as silent."""
        return _silence_reply(stream, silence.watch_of(stream))

    @extend_schema(request=SilenceLimit, responses=SilenceReply)
    def put(self, request: Request, stream: Stream) -> Response:
        """Set how long the sensor may be quiet."""
        minutes = valid(SilenceLimit, request.data)["minutes"]
        return _silence_reply(stream, silence.set_limit(stream, minutes, self.user))


def _silence_reply(stream: Stream, watch: Watch) -> Response:
    usual = silence.usual_pause(watch)
    return Response(
        {
            "minutes": watch.silence_minutes,
            "usual_pause_minutes": usual // silence.MINUTE if usual else None,
            "silent_at": watch.silent_at.astimezone(stream.zone).isoformat() if watch.silent_at else None,
        }
    )


urlpatterns = [
    path("alerts/", Alerts.as_view(), name="alerts"),
    path("streams/<slug:stream>/alerts/<int:alert>/acknowledge/", Acknowledgements.as_view(), name="acknowledge"),
    path("streams/<slug:stream>/silence/", Silence.as_view(), name="silence"),
]
