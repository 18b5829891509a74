"""A structure's prognosis models, and each stream's probability of failure."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.api.jobs import JobReply
from labeling.api.wire import JSONParser
from labeling.models import Stream, Structure
from labeling.times import to_datetime
from models_engine.prognosis.model import KINDS
from shm_app.studies.prognosis import fits, forecasts
from shm_app.studies.prognosis.models import Prognosis

TREND_POINTS = 300


class Threshold(Input):
    threshold = serializers.FloatField(min_value=0.01, max_value=0.99, help_text="The probability that alerts.")


class NewPrognosis(Input):
    horizon = serializers.IntegerField(min_value=1, max_value=100_000, help_text="In records, or a history's cycles.")
    model = serializers.ChoiceField(KINDS, default="light")
    threshold = serializers.FloatField(min_value=0.01, max_value=0.99, default=0.5)
    history = serializers.FileField(required=False, help_text="Columns unit, cycle and features; or a C-MAPSS file.")
    streams = serializers.ListField(
        child=serializers.SlugField(), required=False, help_text="Without a history, learn from these. Default: all."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "history" in attrs and attrs.get("streams"):
            raise serializers.ValidationError("Give a history or streams, not both.")
        return attrs


class QualityReply(serializers.Serializer[Any]):
    f1 = serializers.FloatField(help_text="At a threshold of 0.5.")
    brier = serializers.FloatField()
    calibration_error = serializers.FloatField()
    predicted = serializers.ListField(child=serializers.FloatField(), help_text="The mean probability in each bin.")
    observed = serializers.ListField(child=serializers.FloatField(), help_text="The share of it that did fail.")
    counts = serializers.ListField(child=serializers.IntegerField())


class PrognosisReply(Threshold):
    id = serializers.IntegerField()
    horizon = serializers.IntegerField()
    model = serializers.ChoiceField(KINDS)
    history = serializers.CharField(allow_null=True, help_text="The file's name, or null if learned from streams.")
    created_at = serializers.DateTimeField()
    job = JobReply(allow_null=True)
    features = serializers.ListField(child=serializers.CharField())
    units = serializers.IntegerField()
    failures = serializers.IntegerField()
    before = QualityReply(allow_null=True, help_text="On held-out units, before Platt scaling.")
    after = QualityReply(allow_null=True)


class SinceNew(Input):
    since_new = serializers.BooleanField(help_text="False if monitoring began when the unit was already in use.")


class TrendReply(serializers.Serializer[Any]):
    time = serializers.ListField(child=serializers.DateTimeField())
    probability = serializers.ListField(child=serializers.FloatField())


class ForecastReply(SinceNew):
    prognosis = PrognosisReply(allow_null=True, help_text="The newest model whose features the stream has.")
    horizon = serializers.IntegerField(allow_null=True, help_text="In records.")
    probability = serializers.FloatField(allow_null=True, help_text="Of failure within the horizon.")
    failed = serializers.BooleanField(help_text="A failure is labeled, and no repair after it.")
    trend = TrendReply(help_text=f"The latest {TREND_POINTS} records.")


def describe(prognosis: Prognosis, since_new: bool = True) -> dict[str, Any]:
    model = forecasts.model_of(prognosis.tag) if prognosis.fitted else None
    head = model and (model.since_new if since_new else model.joined_late)
    plain = ("id", "horizon", "threshold", "created_at", "features", "units", "failures")
    return {name: getattr(prognosis, name) for name in plain} | {
        "model": prognosis.kind,
        "history": prognosis.origin or None,
        "job": JobReply(prognosis.job).data if prognosis.job else None,
        "before": head and head.before,
        "after": head and head.after,
    }


def describe_forecast(stream: Stream) -> dict[str, Any]:
    prognosis, since_new = forecasts.serving(stream), forecasts.since_new(stream)
    trend = forecasts.trend(stream, prognosis, TREND_POINTS) if prognosis else None
    times, probabilities = (trend.rows.times.tolist(), trend.probabilities.tolist()) if trend else ([], [])
    return {
        "prognosis": prognosis and describe(prognosis, since_new),
        "horizon": prognosis and forecasts.model_of(prognosis.tag).early_rows,
        "since_new": since_new,
        "probability": probabilities[-1] if probabilities else None,
        "failed": bool(trend and trend.failed),
        "trend": {"time": [to_datetime(t, stream.zone).isoformat() for t in times], "probability": probabilities},
    }


class Prognoses(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ADMIN}
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(operation_id="structures_prognoses_list", responses=PrognosisReply(many=True))
    def get(self, request: Request, structure: Structure) -> Response:
        """The structure's prognosis models, newest first."""
        return Response([describe(prognosis) for prognosis in forecasts.prognoses(structure.pk).select_related("job")])

    @extend_schema(request=NewPrognosis, responses={202: PrognosisReply})
    def post(self, request: Request, structure: Structure) -> Response:
        """Fit a model in the background: to an uploaded history (multipart), or to streams that reached a failure."""
        given = valid(NewPrognosis, request.data)
        prognosis = Prognosis(
            structure=structure, horizon=given["horizon"], kind=given["model"], threshold=given["threshold"]
        )
        if "history" in given:
            prognosis.origin, prognosis.history = given["history"].name[:200], given["history"].read()
        fits.request_fit(prognosis, self.user, given.get("streams", []))
        return Response(describe(prognosis), status.HTTP_202_ACCEPTED)


class OnePrognosis(Endpoint):
    rules = {"GET": Rule.VIEWER, "PATCH": Rule.ADMIN, "DELETE": Rule.ADMIN}

    @extend_schema(responses=PrognosisReply)
    def get(self, request: Request, structure: Structure, prognosis: int) -> Response:
        """One model, with its quality on held-out units."""
        return Response(describe(forecasts.prognoses(structure.pk).get(pk=prognosis)))

    @extend_schema(request=Threshold, responses=PrognosisReply)
    def patch(self, request: Request, structure: Structure, prognosis: int) -> Response:
        """Set the alert threshold."""
        found = forecasts.prognoses(structure.pk).get(pk=prognosis)
        fits.set_threshold(found, self.user, valid(Threshold, request.data)["threshold"])
        return Response(describe(found))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, structure: Structure, prognosis: int) -> Response:
        """Delete the model. Its streams fall back to an older one, if one suits them."""
        fits.delete(forecasts.prognoses(structure.pk).get(pk=prognosis), self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class OneForecast(Endpoint):
    rules = {"GET": Rule.VIEWER, "PATCH": Rule.ADMIN}

    @extend_schema(responses=ForecastReply)
    def get(self, request: Request, stream: Stream) -> Response:
        """The stream's probability of failure at its latest record, and its trend."""
        return Response(describe_forecast(stream))

    @extend_schema(request=SinceNew, responses=ForecastReply)
    def patch(self, request: Request, stream: Stream) -> Response:
        """Say whether the stream began with a new unit. If not, its age and first records are not relied on."""
        forecasts.set_since_new(stream, self.user, valid(SinceNew, request.data)["since_new"])
        return Response(describe_forecast(stream))


urlpatterns = [
    path("structures/<slug:structure>/prognoses/", Prognoses.as_view(), name="prognoses"),
    path("structures/<slug:structure>/prognoses/<int:prognosis>/", OnePrognosis.as_view(), name="prognosis"),
    path("streams/<slug:stream>/prognosis/", OneForecast.as_view(), name="forecast"),
]
