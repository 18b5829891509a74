"""What the labeling page shows beside a record, and what a label on it changed."""

from dataclasses import dataclass
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import records
from labeling.access import Rule
from labeling.api import streams
from labeling.api.base import Endpoint, Input, valid
from labeling.api.workbench import parameters
from labeling.api.workbench.shapes import extended, shape
from labeling.models import Stream
from labeling.workbench.context import Context, context
from labeling.workbench.surroundings import Surroundings, surroundings, wait_until_learned

MAX_WAIT, MAX_REACH = 1000, 1000


class Patience(Input):
    wait = serializers.IntegerField(
        default=0, min_value=0, max_value=MAX_WAIT, help_text="Milliseconds to wait for labels to be learned."
    )


class Reach(serializers.Serializer[Any]):
    reach = serializers.IntegerField(default=60, min_value=1, max_value=MAX_REACH, help_text="Records on each side.")


@dataclass(frozen=True)
class Progress:
    learned: bool


class RecordContext(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(
        parameters=[parameters.FEATURES, Reach], responses={200: extended(Context, stream={"type": "object"})}
    )
    def get(self, request: Request, stream: Stream, record: int) -> Response:
        """A record among its neighbours in time and among the labeled records, with the model's view of it."""
        reach = valid(Reach, request.query_params)["reach"]
        found = context(stream, records.get(stream, record), parameters.features(request, stream), reach)
        more = {"structure_name": stream.structure.name, "compensated": stream.compensated}
        return Response({"stream": streams.describe(stream) | more, **vars(found)})


class RecordSurroundings(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[Patience], responses={200: shape(Surroundings)})
    def get(self, request: Request, stream: Stream, record: int) -> Response:
        """The state ids of the records around one. Compare them before and after a label to see what it changed."""
        seconds = valid(Patience, request.query_params)["wait"] / 1000
        return Response(surroundings(stream, records.get(stream, record), seconds))


class Learned(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[Patience], responses={200: shape(Progress)})
    def get(self, request: Request, stream: Stream) -> Response:
        """Whether the model and the queue reflect everything that was stored before this call."""
        return Response(Progress(wait_until_learned(stream, valid(Patience, request.query_params)["wait"] / 1000)))


urlpatterns = [
    path("streams/<slug:stream>/records/<int:record>/context/", RecordContext.as_view(), name="context"),
    path("streams/<slug:stream>/records/<int:record>/surroundings/", RecordSurroundings.as_view(), name="surroundings"),
    path("streams/<slug:stream>/learned/", Learned.as_view(), name="learned"),
]
