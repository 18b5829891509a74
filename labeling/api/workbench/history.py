"""A stream's history as a plot and as a table."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import sql, states, summaries
from labeling.access import Rule
from labeling.api import fields, records
from labeling.api.base import Endpoint, valid
from labeling.api.workbench import parameters
from labeling.api.workbench.shapes import shape
from labeling.models import Stream
from labeling.workbench import table
from labeling.workbench.timeline import Timeline, timeline
from models_engine.errors import InputError

MAX_OFFSET, MAX_LIMIT, PLOTTED = 10_000, 500, 4
COLUMNS = {"time": summaries.TIME, "probability": summaries.PROBABILITY, "novelty": summaries.NOVELTY}


class TableChoice(serializers.Serializer[Any]):
    state = serializers.CharField(required=False)
    label = serializers.CharField(required=False)  # type: ignore[assignment]
    labeled = serializers.BooleanField(default=None, allow_null=True)
    unfamiliar = serializers.BooleanField(default=False, help_text="Only records with a novelty above 0.5.")
    sort = serializers.CharField(
        default="time", trim_whitespace=False, help_text="time, probability, novelty or values.FEATURE."
    )
    descending = serializers.BooleanField(default=False)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=MAX_OFFSET)
    limit = serializers.IntegerField(default=25, min_value=1, max_value=MAX_LIMIT)


class TablePage(serializers.Serializer[Any]):
    count = serializers.IntegerField(help_text="All the records that pass the filter.")
    results = records.RecordReply(many=True)


class History(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[*fields.PERIOD, parameters.FEATURES], responses={200: shape(Timeline)})
    def get(self, request: Request, stream: Stream) -> Response:
        """A period thinned for plotting, with the highest and lowest values of each state kept."""
        active = [place for place, name in enumerate(stream.features) if name not in stream.retired]
        features = parameters.features(request, stream) or active[:PLOTTED]
        return Response(timeline(stream, features, fields.period(request, stream)))


class Table(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[*fields.PERIOD, TableChoice], responses=TablePage)
    def get(self, request: Request, stream: Stream) -> Response:
        """Records, filtered and in any order. Missing values come last."""
        choice = valid(TableChoice, request.query_params.dict())
        codes = {name: states.code_of(stream, choice[name]) for name in ("state", "label") if name in choice}
        wanted = table.Filter(
            fields.period(request, stream), labeled=choice["labeled"], unfamiliar=choice["unfamiliar"], **codes
        )
        paging = {name: choice[name] for name in ("descending", "offset", "limit")}
        ids, count = table.page(stream, wanted, _column(stream, choice["sort"]), **paging)
        found = {record["id"]: record for record in records.describe(stream, states.names(stream), sql.among(ids))}
        return Response({"count": count, "results": [found[pk] for pk in ids if pk in found]})


def _column(stream: Stream, sort: str) -> int:
    if sort.startswith("values."):
        return summaries.FIRST_FEATURE + parameters.feature(sort.removeprefix("values."), stream)
    if sort not in COLUMNS:
        raise InputError("sort: give time, probability, novelty or values.FEATURE.")
    return COLUMNS[sort]


urlpatterns = [
    path("streams/<slug:stream>/history/", History.as_view(), name="history"),
    path("streams/<slug:stream>/table/", Table.as_view(), name="table"),
]
