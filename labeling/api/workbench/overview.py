"""How the streams stand."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import SlugField

from labeling import access
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.api.workbench.shapes import shape
from labeling.workbench.overview import Standing, standings


class Scope(Input):
    structure = SlugField(required=False)
    stream = SlugField(required=False)


class Overview(Endpoint):
    rules = {"GET": Rule.SIGNED_IN}

    @extend_schema(parameters=[Scope], responses={200: shape(list[Standing])})
    def get(self, request: Request) -> Response:
        """The streams you can see, worst first: each one's state, queries, budget and last record."""
        scope, streams = valid(Scope, request.query_params), access.streams_for(self.user)
        if "structure" in scope:
            streams = streams.filter(structure__slug=scope["structure"])
        if "stream" in scope:
            streams = streams.filter(slug=scope["stream"])
        return Response(standings(streams))


urlpatterns = [path("overview/", Overview.as_view(), name="overview")]
