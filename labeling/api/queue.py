"""The queue: lease a query, then answer or skip it."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access, leases, reasons, states
from labeling.access import Rule
from labeling.api import records
from labeling.api.base import Endpoint, Input, valid
from labeling.models import Event, Query, Role, Stream


class Wanted(Input):
    stream = serializers.SlugField(required=False, allow_null=True, help_text="By default, any you may label.")
    resume = serializers.BooleanField(default=False, help_text="Renew a lease you hold, before taking another.")


class Answer(Input):
    label = serializers.CharField(  # type: ignore[assignment]
        max_length=100, help_text="A state, “cannot tell” or “bad data”. A new name creates the state."
    )
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class QueryReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    stream = serializers.SlugField()
    kind = serializers.CharField()
    reason = serializers.CharField()
    urgent = serializers.BooleanField()
    expires_at = serializers.DateTimeField(allow_null=True)
    record = records.RecordReply()


class LabelReply(serializers.Serializer[Any]):
    event = serializers.IntegerField(help_text="The id to undo it by.")
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    records = serializers.IntegerField(help_text="How many got the label: none if a colleague's label stands.")


def describe(query: Query, stream: Stream) -> dict[str, Any]:
    names = states.names(stream)
    return {
        "id": query.pk,
        "stream": stream.slug,
        "kind": query.kind,
        "reason": reasons.sentence(query, stream, names),
        "urgent": query.urgent,
        "expires_at": query.expires_at and query.expires_at.isoformat(),
        "record": records.describe_one(stream, names, query.record_id),
    }


def labeled(event: Event) -> Response:
    count = event.details.get("records", event.details.get("applied"))
    return Response({"event": event.pk, "label": event.details["label"], "records": int(count)})


class NextQuery(Endpoint):
    rules = {"POST": Rule.SIGNED_IN}

    @extend_schema(request=Wanted, responses={200: QueryReply, 204: None})
    def post(self, request: Request) -> Response:
        """Lease the most pressing query. 204 means there is nothing worth asking, or no budget."""
        access.require_anywhere(self.user, Role.ENGINEER)
        wanted = valid(Wanted, request.data)
        if wanted.get("stream"):
            access.admit(self.user, Rule.ENGINEER, wanted)
            query = leases.take_from(wanted["stream"].pk, self.user, resume=wanted["resume"])
        else:
            query = leases.take(self.user, access.streams_for(self.user, Role.ENGINEER), resume=wanted["resume"])
        return Response(describe(query, query.stream)) if query else Response(status=status.HTTP_204_NO_CONTENT)


class Answers(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=Answer, responses=LabelReply)
    def post(self, request: Request, query: Query) -> Response:
        """Answer a query that was leased to you, even long after the lease ran out."""
        answer = valid(Answer, request.data)
        return labeled(leases.answer(query, self.user, answer["label"], answer["note"]))


class Skips(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, query: Query) -> Response:
        """Give a query back unanswered, at no cost."""
        leases.skip(query, self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("queue/next/", NextQuery.as_view(), name="next"),
    path("queue/<int:query>/label/", Answers.as_view(), name="answer"),
    path("queue/<int:query>/skip/", Skips.as_view(), name="skip"),
]
