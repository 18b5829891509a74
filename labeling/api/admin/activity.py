"""The history. It can only be read."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import activity
from labeling.access import Rule
from labeling.activity import Entry
from labeling.api.admin.paging import MAX_ID, Paging, page_of
from labeling.api.base import Endpoint, valid
from labeling.models import Event, Stream, Structure


class EventFilter(Paging):
    topic = serializers.ChoiceField(activity.TOPICS, allow_blank=True, default="")
    user = serializers.CharField(max_length=150, allow_blank=True, default="")
    record = serializers.IntegerField(min_value=0, max_value=MAX_ID, required=False, help_text="Only its labels.")


class EventReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    time = serializers.DateTimeField()
    user = serializers.CharField(allow_null=True, help_text="Null for the command line.")
    subject = serializers.CharField(allow_blank=True, help_text="The slug of the stream or structure.")
    action = serializers.CharField()
    text = serializers.CharField(help_text="The event in plain words.")
    details = serializers.DictField(help_text="For a label, `shown` is what the model said at the time.")
    note = serializers.CharField(allow_blank=True)
    undone = serializers.BooleanField()


class EventPage(serializers.Serializer[Any]):
    results = EventReply(many=True)
    next = serializers.URLField(allow_null=True)


def asked_for(request: HttpRequest, events: QuerySet[Event]) -> tuple[list[Entry], str | None]:
    """The entries that the request's parameters choose, and the address of the older ones."""
    wanted = valid(EventFilter, request.GET)
    limit, before = wanted.pop("limit"), wanted.pop("before")
    found, older = page_of(request, activity.narrowed(events, **wanted), limit, before)
    return activity.entries(found), older


def _reply(request: Request, events: QuerySet[Event]) -> Response:
    entries, older = asked_for(request, events)
    results = [
        {name: getattr(entry.event, name) for name in ("id", "subject", "action", "details", "note")}
        | {
            "time": entry.time.isoformat(),
            "user": entry.event.user.username if entry.event.user else None,
            "text": entry.text,
            "undone": entry.undone,
        }
        for entry in entries
    ]
    return Response({"results": results, "next": older})


listing = extend_schema(parameters=[EventFilter], responses=EventPage)


class StreamEvents(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @listing
    def get(self, request: Request, stream: Stream) -> Response:
        """Who labeled or changed what on this stream, newest first."""
        return _reply(request, Event.objects.filter(stream=stream))


class StructureEvents(Endpoint):
    rules = {"GET": Rule.ADMIN}

    @listing
    def get(self, request: Request, structure: Structure) -> Response:
        """The history of the structure and its streams, deleted ones included."""
        return _reply(request, Event.objects.filter(structure=structure))


class Events(Endpoint):
    rules = {"GET": Rule.SITE_ADMIN}

    @listing
    def get(self, request: Request) -> Response:
        """The whole history."""
        return _reply(request, Event.objects.all())


urlpatterns = [
    path("streams/<slug:stream>/events/", StreamEvents.as_view(), name="stream-events"),
    path("structures/<slug:structure>/events/", StructureEvents.as_view(), name="structure-events"),
    path("events/", Events.as_view(), name="events"),
]
