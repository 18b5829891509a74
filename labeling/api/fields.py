"""Fields and query parameters that several endpoints take."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

from labeling import times
from labeling.models import Stream
from models_engine.errors import InputError

PERIOD: list[Any] = [OpenApiParameter(name, OpenApiTypes.DATETIME, description="Included.") for name in ("from", "to")]


class ZoneField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        try:
            return times.zone_named(super().to_internal_value(data)).key
        except InputError as error:
            raise serializers.ValidationError(str(error)) from None


def period(request: Request, stream: Stream) -> times.Period:
    """From the parameters of `PERIOD`."""
    return times.period(request.query_params.get("from"), request.query_params.get("to"), stream.zone)
