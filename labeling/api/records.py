"""Reading records. Pushing them, at the same address, is in `push`."""

from typing import Any
from urllib.parse import urlencode

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import records, sql, states
from labeling.access import Rule
from labeling.api import fields, push
from labeling.api.base import Endpoint, valid
from labeling.api.bodies import Unparsed
from labeling.models import Record, Stream
from labeling.times import to_datetime

_SHOWN = "id, time, data, label, state, probability, novelty, arrival_state, arrival_probability, arrival_novelty"


class Paging(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=10_000, default=100)
    after = serializers.IntegerField(
        min_value=0, max_value=2**62, default=0, help_text="Set by `next`, to page through records that share a time."
    )


class Scored(serializers.Serializer[Any]):
    state = serializers.CharField(allow_null=True, help_text="The likeliest known state.")
    probability = serializers.FloatField(allow_null=True)
    novelty = serializers.FloatField(allow_null=True, help_text="The probability that it is in no known state.")


class RecordReply(Scored):
    id = serializers.IntegerField()
    time = serializers.DateTimeField()
    values = serializers.DictField(child=serializers.FloatField(allow_null=True))
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    on_arrival = Scored(help_text="What the model said at first, before later labels corrected it.")


class RecordPage(serializers.Serializer[Any]):
    results = RecordReply(many=True)
    next = serializers.URLField(allow_null=True)


def describe(stream: Stream, names: dict[int, str], where: str, *parameters: Any) -> list[dict[str, Any]]:
    rows = sql.rows(f"SELECT {_SHOWN} FROM labeling_record WHERE {where}", parameters)
    values = records.unpack([row[2] for row in rows], len(stream.features)).tolist()
    zone = stream.zone
    return [
        {
            "id": pk,
            "time": to_datetime(time, zone).isoformat(),
            "values": dict(zip(stream.features, numbers, strict=True)),
            "label": names.get(label),
            "state": names.get(state),
            "probability": probability,
            "novelty": novelty,
            "on_arrival": {"state": names.get(first[0]), "probability": first[1], "novelty": first[2]},
        }
        for (pk, time, _, label, state, probability, novelty, *first), numbers in zip(rows, values, strict=True)
    ]


def describe_one(stream: Stream, names: dict[int, str], record_id: int) -> dict[str, Any]:
    for record in describe(stream, names, "id = %s", record_id) if stream.owns(record_id) else ():
        return record
    raise Record.DoesNotExist


class Records(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.PUSH, "PUT": Rule.PUSH}
    parser_classes = [Unparsed]

    @extend_schema(operation_id="streams_records_list", parameters=[*fields.PERIOD, Paging], responses=RecordPage)
    def get(self, request: Request, stream: Stream) -> Response:
        """Records, oldest first."""
        given = request.query_params
        limit, after = valid(Paging, given).values()
        chosen = records.next_in_time(stream, fields.period(request, stream), after, limit + 1)
        results = describe(stream, states.names(stream), *chosen)
        following = None
        if len(results) > limit:
            del results[limit:]
            cursor = given.dict() | {"from": results[-1]["time"], "after": results[-1]["id"]}
            following = request.build_absolute_uri(f"?{urlencode(cursor)}")
        return Response({"results": results, "next": following})

    @push.schema
    def post(self, request: Request, stream: Stream) -> Response:
        """Store records. Good rows are stored even if others are rejected, and a resent record is stored once."""
        return push.receive(request, stream)

    put = post


class OneRecord(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses=RecordReply)
    def get(self, request: Request, stream: Stream, record: int) -> Response:
        """One record."""
        return Response(describe_one(stream, states.names(stream), record))


urlpatterns = [
    path("streams/<slug:stream>/records/", Records.as_view(), name="records"),
    path("streams/<slug:stream>/records/<int:record>/", OneRecord.as_view(), name="record"),
]
