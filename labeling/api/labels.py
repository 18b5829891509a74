"""Labels given unasked, second opinions, and undo."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import labels, leases
from labeling.access import Rule
from labeling.api import queue
from labeling.api.base import Endpoint, Input, valid
from labeling.models import Event, Stream
from labeling.times import moment


class Period(queue.Answer):
    start = serializers.CharField(help_text="An ISO time, included. Without an offset it is in the stream's zone.")
    end = serializers.CharField(help_text="Likewise.")


class Note(Input):
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class UndoReply(serializers.Serializer[Any]):
    query = queue.QueryReply(allow_null=True, help_text="The query that the label answered, leased to you again.")


class RecordLabel(Endpoint):
    rules = {"POST": Rule.ENGINEER, "DELETE": Rule.ENGINEER}

    @extend_schema(request=queue.Answer, responses=queue.LabelReply)
    def post(self, request: Request, stream: Stream, record: int) -> Response:
        """Label a record unasked, at no cost. Only its author or an admin can replace a label."""
        answer = valid(queue.Answer, request.data)
        return queue.labeled(labels.give(stream, record, answer["label"], self.user, answer["note"]))

    @extend_schema(responses={200: queue.LabelReply})
    def delete(self, request: Request, stream: Stream, record: int) -> Response:
        """Remove a record's label."""
        return queue.labeled(labels.give(stream, record, None, self.user))


class Periods(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=Period, responses=queue.LabelReply)
    def post(self, request: Request, stream: Stream) -> Response:
        """Label every record of a period, at no cost. Colleagues' labels stay, unless you are an admin."""
        period = valid(Period, request.data)
        start, end = (moment(period[bound], stream.zone, bound) for bound in ("start", "end"))
        return queue.labeled(labels.give_period(stream, start, end, period["label"], self.user, period["note"]))


class SecondOpinions(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=Note, responses={201: queue.QueryReply})
    def post(self, request: Request, stream: Stream, record: int) -> Response:
        """Put a record to the other engineers. Their answer is charged to the budget like any other."""
        query = leases.ask_colleague(stream, record, self.user, valid(Note, request.data)["note"])
        return Response(queue.describe(query, stream), status.HTTP_201_CREATED)


class Undo(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=None, responses=UndoReply)
    def post(self, request: Request, stream: Stream, event: int) -> Response:
        """Take a label or a labeled period back whole, and refund what it cost."""
        query = leases.undo(stream, Event.objects.get(pk=event, stream=stream), self.user)
        return Response({"query": query and queue.describe(query, stream)})


urlpatterns = [
    path("streams/<slug:stream>/records/<int:record>/label/", RecordLabel.as_view(), name="label"),
    path("streams/<slug:stream>/records/<int:record>/second-opinion/", SecondOpinions.as_view(), name="second-opinion"),
    path("streams/<slug:stream>/periods/", Periods.as_view(), name="periods"),
    path("streams/<slug:stream>/events/<int:event>/undo/", Undo.as_view(), name="undo"),
]
