"""How good a stream's model is."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.access import Rule
from labeling.api.base import Endpoint
from labeling.api.workbench.shapes import shape
from labeling.models import Stream
from labeling.workbench.assessment import Assessment, assess


class Model(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses={200: shape(Assessment)})
    def get(self, request: Request, stream: Stream) -> Response:
        """Accuracy, confusion, reliability, each state's usual values, and the labels that deserve a second look."""
        return Response(assess(stream))


urlpatterns = [path("streams/<slug:stream>/model/", Model.as_view(), name="model")]
