"""The query parameters that several endpoints share."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from labeling.api.records import moment
from labeling.models import Stream
from labeling.summaries import ALWAYS, Period
from labeling.times import to_microseconds
from models_engine.errors import InputError

MAX_PLOTTED = 8

PERIOD: list[Any] = [OpenApiParameter(name, OpenApiTypes.DATETIME, description="Included.") for name in ("from", "to")]
FEATURES = OpenApiParameter("feature", str, many=True, description=f"A feature to plot. Give up to {MAX_PLOTTED}.")


def period(request: Request, stream: Stream) -> Period:
    start, end = (
        to_microseconds(moment(request.query_params[name], stream, name)) if name in request.query_params else default
        for name, default in zip(("from", "to"), ALWAYS, strict=True)
    )
    return start, end


def features(request: Request, stream: Stream) -> list[int]:
    names = request.query_params.getlist("feature")
    if len(names) > MAX_PLOTTED:
        raise InputError(f"feature: give at most {MAX_PLOTTED}.")
    return [feature(name, stream) for name in names]


def feature(name: str, stream: Stream) -> int:
    if name not in stream.features:
        raise InputError(f"The stream has no feature “{name}”.")
    return int(stream.features.index(name))
