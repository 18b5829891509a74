"""A stream's baseline, and its residuals."""

from typing import Any

import numpy as np
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import baselines, records, residuals
from labeling.access import Rule
from labeling.api import fields
from labeling.api.base import Endpoint, Input, valid
from labeling.api.jobs import JobReply
from labeling.models import Stream
from labeling.times import moment, to_datetime
from models_engine.regression.compensation import WINDOWS

RECENT = 100


class FitRequest(Input):
    conditions = serializers.ListField(child=serializers.CharField(), help_text="Such as temperature and load.")
    start = serializers.CharField(help_text="Of the healthy period: an ISO time, by default in the stream's zone.")
    end = serializers.CharField(help_text="Included.")


class Switch(Input):
    enabled = serializers.BooleanField(help_text="Whether the classifier works on the residuals.")


class ConditionReply(serializers.Serializer[Any]):
    name = serializers.CharField()
    low = serializers.FloatField()
    high = serializers.FloatField()
    outside = serializers.IntegerField(help_text=f"How many of the latest {RECENT} records are beyond that range.")


class FeatureReply(serializers.Serializer[Any]):
    name = serializers.CharField()
    spread = serializers.FloatField(help_text="The standard deviation in the healthy period.")
    residual_spread = serializers.FloatField()
    memory = serializers.IntegerField(help_text="Over how many records the conditions act on it.")


class FittedReply(serializers.Serializer[Any]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    records = serializers.IntegerField()
    conditions = ConditionReply(many=True)
    features = FeatureReply(many=True)
    recent = serializers.IntegerField(help_text="How many of the latest records `outside` and `blind` count.")
    blind = serializers.IntegerField(help_text="Those that lack a condition, and so have no residual.")


class BaselineReply(Switch):
    fitted = FittedReply(allow_null=True)
    job = JobReply(allow_null=True, help_text="The fit that is under way, or that failed.")


class SeriesReply(serializers.Serializer[Any]):
    time = serializers.ListField(child=serializers.DateTimeField())
    measured = serializers.ListField(child=serializers.FloatField(allow_null=True))
    expected = serializers.ListField(child=serializers.FloatField(allow_null=True))
    residual = serializers.ListField(child=serializers.FloatField(allow_null=True))
    outside = serializers.ListField(child=serializers.BooleanField(), help_text="A condition is out of its range.")
    thinned = serializers.BooleanField(help_text="Some records were left out. Ask for a shorter span to get all.")


def describe(stream: Stream) -> dict[str, Any]:
    found = {baseline.fitted: baseline for baseline in stream.baselines.select_related("job").defer("data")}
    job = found[False].job if False in found else None
    reply: dict[str, Any] = {"enabled": stream.compensated, "fitted": None, "job": JobReply(job).data if job else None}
    compensation = residuals.compensation_of(stream)
    if True not in found or compensation is None:
        return reply
    known, latest = compensation.conditions, records.read(stream, records.of(stream).order_by("-time")[:RECENT])
    ranges = zip(known.columns, known.low, known.high, known.outside(latest.values).sum(axis=0), strict=True)
    reply["fitted"] = {
        "start": to_datetime(found[True].start, stream.zone),
        "end": to_datetime(found[True].end, stream.zone),
        "records": found[True].records,
        "conditions": [
            {"name": stream.features[column], "low": low, "high": high, "outside": outside}
            for column, low, high, outside in ranges
        ],
        "features": [
            {
                "name": stream.features[model.column],
                "spread": model.spread,
                "residual_spread": model.residual_spread,
                "memory": WINDOWS[model.order - 1],
            }
            for model in compensation.features
        ],
        "recent": len(latest),
        "blind": np.isnan(residuals.expected(stream, compensation, latest)[:, 0]).sum(),
    }
    return reply


class OneBaseline(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ADMIN, "PATCH": Rule.ADMIN, "DELETE": Rule.ADMIN}

    @extend_schema(responses=BaselineReply)
    def get(self, request: Request, stream: Stream) -> Response:
        """The stream's baseline, and any fit that is under way."""
        return Response(describe(stream))

    @extend_schema(request=FitRequest, responses={202: BaselineReply})
    def post(self, request: Request, stream: Stream) -> Response:
        """Fit a baseline to a healthy period, in the background. It replaces the present one when it is ready."""
        given = valid(FitRequest, request.data)
        start, end = (moment(given[name], stream.zone, name) for name in ("start", "end"))
        baselines.request_fit(stream, self.user, given["conditions"], start, end)
        return Response(describe(stream), status.HTTP_202_ACCEPTED)

    @extend_schema(request=Switch, responses=BaselineReply)
    def patch(self, request: Request, stream: Stream) -> Response:
        """Switch the baseline on or off. The stream is then learned afresh from its labels."""
        return Response(describe(baselines.switch(stream, self.user, valid(Switch, request.data)["enabled"])))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, stream: Stream) -> Response:
        """Switch the baseline off, and discard it."""
        baselines.delete(stream, self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Residuals(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[OpenApiParameter("feature", required=True), *fields.PERIOD], responses=SeriesReply)
    def get(self, request: Request, stream: Stream) -> Response:
        """One feature's measured and expected values, as columns of at most 2,000 records."""
        feature, zone = request.query_params.get("feature", ""), stream.zone
        series = residuals.series(stream, feature, fields.period(request, stream))
        return Response(
            {
                "time": [to_datetime(time, zone).isoformat() for time in series.times.tolist()],
                "measured": series.measured,
                "expected": series.expected,
                "residual": series.measured - series.expected,
                "outside": series.outside,
                "thinned": series.thinned,
            }
        )


urlpatterns = [
    path("streams/<slug:stream>/baseline/", OneBaseline.as_view(), name="baseline"),
    path("streams/<slug:stream>/baseline/residuals/", Residuals.as_view(), name="residuals"),
]
