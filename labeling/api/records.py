"""Reading records. Pushing them, at the same address, is in `push`."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import path
from django.utils.dateparse import parse_datetime
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import records, states
from labeling.access import Rule
from labeling.api import push
from labeling.api.base import Endpoint
from labeling.models import Record, Stream
from labeling.times import to_datetime, to_microseconds
from models_engine.errors import InputError

DEFAULT_LIMIT, MAX_LIMIT = 100, 10_000

_SCORES = ("state", "probability", "novelty")
_SHOWN = ("id", "time", "data", "label", *_SCORES, *(f"arrival_{name}" for name in _SCORES))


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


def describe(stream: Stream, chosen: QuerySet[Record], names: dict[int, str] | None = None) -> list[dict[str, Any]]:
    return _described(stream, list(chosen.values_list(*_SHOWN)), names)


def describe_one(stream: Stream, record_id: int, names: dict[int, str] | None = None) -> dict[str, Any]:
    record = records.get(stream, record_id)
    return _described(stream, [[getattr(record, name) for name in _SHOWN]], names)[0]


def _described(stream: Stream, rows: list[Any], names: dict[int, str] | None) -> list[dict[str, Any]]:
    values = records.unpack([row[2] for row in rows], len(stream.features)).tolist()
    names, zone = names or states.names(stream), stream.zone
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


def moment(text: str, stream: Stream, field: str) -> datetime:
    """An ISO time from a parameter. Without an offset it is in the stream's zone."""
    # A "+" that was not escaped in a URL arrives as a space.
    head, _, tail = text.rpartition(" ")
    try:
        parsed = parse_datetime(f"{head}+{tail}" if ":" in head else text)
        if parsed:
            return (parsed if parsed.tzinfo else parsed.replace(tzinfo=stream.zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{field}: not a time such as 2025-01-31T12:00:00+01:00.")


def _whole_number(request: Request, name: str, default: int, lowest: int, highest: int) -> int:
    text = request.query_params.get(name, str(default))
    if not (text.isdecimal() and len(text) < 20 and lowest <= int(text) <= highest):
        raise InputError(f"{name}: not a whole number from {lowest} to {highest}.")
    return int(text)


class Records(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.PUSH, "PUT": Rule.PUSH}
    parser_classes = [push.Unparsed]

    @extend_schema(
        operation_id="streams_records_list",
        parameters=[
            OpenApiParameter("from", OpenApiTypes.DATETIME, description="Included."),
            OpenApiParameter("to", OpenApiTypes.DATETIME, description="Included."),
            OpenApiParameter("limit", {"type": "integer", "minimum": 1, "maximum": MAX_LIMIT}),
            OpenApiParameter("after", int, description="Set by `next`, to page through records that share a time."),
        ],
        responses=RecordPage,
    )
    def get(self, request: Request, stream: Stream) -> Response:
        """Records, oldest first."""
        given = request.query_params
        limit = _whole_number(request, "limit", DEFAULT_LIMIT, 1, MAX_LIMIT)
        chosen = records.of(stream).order_by("time", "pk")
        if "from" in given:
            start = to_microseconds(moment(given["from"], stream, "from"))
            chosen = records.following(chosen, start, _whole_number(request, "after", 0, 0, 2**62))
        if "to" in given:
            chosen = chosen.filter(time__lte=to_microseconds(moment(given["to"], stream, "to")))
        results = describe(stream, chosen[: limit + 1])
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
        return Response(describe_one(stream, record))


urlpatterns = [
    path("streams/<slug:stream>/records/", Records.as_view(), name="records"),
    path("streams/<slug:stream>/records/<int:record>/", OneRecord.as_view(), name="record"),
]
