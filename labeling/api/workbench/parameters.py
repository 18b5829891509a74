"""Choosing features in a query."""

from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from labeling.models import Stream
from models_engine.errors import InputError

MAX_PLOTTED = 8

FEATURES = OpenApiParameter("feature", str, many=True, description=f"A feature to plot. Give up to {MAX_PLOTTED}.")


def features(request: Request, stream: Stream) -> list[int]:
    names = request.query_params.getlist("feature")
    if len(names) > MAX_PLOTTED:
        raise InputError(f"feature: give at most {MAX_PLOTTED}.")
    return [feature(name, stream) for name in names]


def feature(name: str, stream: Stream) -> int:
    if name not in stream.features:
        raise InputError(f"The stream has no feature “{name}”.")
    return int(stream.features.index(name))
