"""Receiving records."""

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import ingest
from labeling.models import Stream, User
from labeling.reading.json_records import read_json

schema = extend_schema(request=dict, responses=dict)


def receive(request: Request, stream: Stream) -> Response:
    user = request.user if isinstance(request.user, User) else None
    batch = read_json(request.read(), stream.features, stream.zone)
    if user is None and batch.labels and any(batch.labels):
        raise PermissionDenied("A sensor key cannot send labels.")
    receipt = ingest.store(stream, batch, user)
    reply = {"accepted": receipt.accepted, "duplicates": receipt.duplicates, "rejected": receipt.rejected}
    return Response(reply, 200 if len(batch.times) else 400)
