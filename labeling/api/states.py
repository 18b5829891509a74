"""A stream's states."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import states
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.models import State, Stream


class StateSettings(Input):
    name = serializers.CharField(max_length=100)
    colour = serializers.RegexField(r"^#[0-9a-fA-F]{6}$", required=False)
    severity = serializers.ChoiceField(State.Severity.values, required=False)


class StateReply(StateSettings):
    id = serializers.IntegerField()


class Merge(Input):
    into = serializers.IntegerField(help_text="The id of the state that remains.")


def describe(state: State) -> dict[str, Any]:
    return {"id": state.pk, "name": state.name, "colour": state.colour, "severity": state.severity}


class States(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ADMIN}

    @extend_schema(responses=StateReply(many=True))
    def get(self, request: Request, stream: Stream) -> Response:
        """The states, oldest first."""
        return Response([describe(state) for state in states.offered(stream)])

    @extend_schema(request=StateSettings, responses={201: StateReply})
    def post(self, request: Request, stream: Stream) -> Response:
        """Name a state before any record has it, so that labelers are offered it and it has its severity."""
        state = states.create(stream, self.user, **valid(StateSettings, request.data))
        return Response(describe(state), status.HTTP_201_CREATED)


class OneState(Endpoint):
    rules = {"PATCH": Rule.ADMIN}

    @extend_schema(request=StateSettings, responses=StateReply)
    def patch(self, request: Request, stream: Stream, state: int) -> Response:
        """Rename a state, or set its colour or severity. Its labels follow."""
        settings = valid(StateSettings, request.data, partial=True)
        return Response(describe(states.change(stream.states.get(pk=state, merged_into=None), self.user, **settings)))


class Merges(Endpoint):
    rules = {"POST": Rule.ADMIN}

    @extend_schema(request=Merge, responses=StateReply)
    def post(self, request: Request, stream: Stream, state: int) -> Response:
        """Merge this state into another. The stream is then learned afresh."""
        target = stream.states.get(pk=valid(Merge, request.data)["into"])
        states.merge(stream.states.get(pk=state), target, self.user)
        return Response(describe(target))


urlpatterns = [
    path("streams/<slug:stream>/states/", States.as_view(), name="states"),
    path("streams/<slug:stream>/states/<int:state>/", OneState.as_view(), name="state"),
    path("streams/<slug:stream>/states/<int:state>/merge/", Merges.as_view(), name="merge"),
]
