"""Receiving records, in whatever form a logger or gateway sends them."""

from collections import Counter
from functools import lru_cache
from time import monotonic
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import PermissionDenied, Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.api.base import valid
from labeling.api.bodies import Reading, reading, unpacked_body
from labeling.imports import claims
from labeling.models import Stream, User
from labeling.reading import Options, limits
from labeling.reading.bodies import read_body

_NO_OPTIONS = Options()


class RejectedRow(serializers.Serializer[Any]):
    row = serializers.IntegerField(help_text="Its place in a JSON list or its line in a text, from 1.")
    error = serializers.CharField()


class PushReply(serializers.Serializer[Any]):
    accepted = serializers.IntegerField()
    duplicates = serializers.IntegerField(help_text="Records with the time and values of one that is stored.")
    rejected = RejectedRow(many=True)
    notes = serializers.ListField(child=serializers.CharField(), required=False, help_text="Columns left out, if any.")


_RECORD = {
    "type": "object",
    "required": ["time", "values"],
    "properties": {
        "time": {"type": "string", "format": "date-time"},
        "values": {"type": "object", "additionalProperties": {"type": "number", "nullable": True}},
        "label": {"type": "string", "nullable": True, "maxLength": 100, "description": "Not from a sensor key."},
    },
}
schema = extend_schema(
    parameters=[Reading],
    request={
        "application/json": {"oneOf": [_RECORD, {"type": "array", "items": _RECORD}]},
        "text/csv": OpenApiTypes.STR,
        "text/plain": OpenApiTypes.STR,
    },
    responses=PushReply,
    examples=[
        OpenApiExample("JSON", {"time": "2024-05-01T12:00:00Z", "values": {"f1": 3.9}}, request_only=True),
        OpenApiExample("CSV", "time,f1\n2024-05-01T12:00:00Z,3.9\n", request_only=True, media_type="text/csv"),
        OpenApiExample("Line protocol", "deck f1=3.9 1714564800000000000", request_only=True, media_type="text/plain"),
    ],
)


def receive(request: Request, stream: Stream) -> Response:
    _count(request.user)
    zone, options = stream.zone, _NO_OPTIONS
    if request.META.get("QUERY_STRING"):
        zone, options = reading(valid(Reading, request.query_params), zone)
    batch, notes = read_body(unpacked_body(request), "json" in request.content_type, stream.features, zone, options)
    user = request.user if isinstance(request.user, User) else None
    if user is None and batch.labels:
        raise PermissionDenied("A sensor key cannot send labels.")
    receipt = claims.store_pushed(stream, batch, user)
    reply: dict[str, Any] = {"accepted": receipt.accepted, "duplicates": receipt.duplicates, "rejected": batch.rejected}
    if notes:
        reply["notes"] = notes
    if len(batch):
        return Response(reply)
    cause = f"Row {batch.rejected[0].row}: {batch.rejected[0].error}" if batch.rejected else "The body has no rows."
    return Response({"detail": f"No record can be used. {cause}", **reply}, status.HTTP_400_BAD_REQUEST)


@lru_cache(maxsize=1)
def _requests_in(minute: int) -> Counter[object]:
    return Counter()


def _count(caller: Any) -> None:
    """The count is this process's own, which spares each push a round trip to a shared store."""
    minute, second = divmod(int(monotonic()), 60)
    requests, key = _requests_in(minute), (type(caller), caller.pk)
    requests[key] += 1
    if requests[key] > limits.REQUESTS_PER_MINUTE:
        raise Throttled(60 - second, f"A key may push {limits.REQUESTS_PER_MINUTE:,} times a minute; send lists.")
