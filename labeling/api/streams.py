"""Streams, their settings and their budgets."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access, budgets, sql, streams
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.api.fields import ZoneField
from labeling.models import Role, Stream, Structure
from models_engine.learning import MODELS, STRATEGIES

MAX_LABELS = 10**9


class BudgetInput(Input):
    labels = serializers.IntegerField(min_value=0, max_value=MAX_LABELS)
    per = serializers.IntegerField(min_value=1, max_value=MAX_LABELS, default=1, help_text="So many of the unit.")
    unit = serializers.ChoiceField(Stream.Unit.values)
    cap = serializers.IntegerField(
        min_value=1, max_value=MAX_LABELS, allow_null=True, required=False, help_text="The most that carries over."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs.keys() >= {"labels", "unit"}:  # which a PATCH would otherwise let pass
            raise serializers.ValidationError("Give the whole budget: labels, per and unit.")
        return attrs


class StreamSettings(Input):
    name = serializers.CharField(max_length=200, required=False)
    structure = serializers.SlugField(max_length=100, required=False)
    features = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=streams.MAX_FEATURES)
    units = serializers.DictField(child=serializers.CharField(max_length=40, allow_blank=True), required=False)
    retired = serializers.ListField(child=serializers.CharField(), required=False, help_text="Kept, but not learned.")
    time_zone = ZoneField(required=False)
    instructions = serializers.CharField(max_length=10_000, allow_blank=True, required=False)
    model = serializers.ChoiceField(MODELS, required=False)
    strategy = serializers.ChoiceField(STRATEGIES, required=False)
    budget = BudgetInput(required=False)


class NewStream(StreamSettings):
    slug = serializers.SlugField(max_length=100)


class StreamReply(NewStream):
    records = serializers.IntegerField()
    labels = serializers.IntegerField()
    budget_spent = serializers.IntegerField(help_text="Answered queries.")
    budget_left = serializers.IntegerField(help_text="Queries that may still be answered, leased ones included.")
    settled = serializers.BooleanField(help_text="All is scored and learned, and the queue reflects it.")
    failure = serializers.CharField(allow_blank=True, help_text="Why the background work fails, if it does.")


class TopUp(Input):
    labels = serializers.IntegerField(min_value=1, max_value=MAX_LABELS)


class Deletion(serializers.Serializer[Any]):
    confirm = serializers.CharField(help_text="The stream's slug or name.")


def describe(stream: Stream, structure: Structure | None = None) -> dict[str, Any]:
    structure = structure or sql.get(Structure, "id = %s", stream.structure_id)
    plain = ("slug", "name", "features", "units", "retired", "time_zone", "instructions", "model", "strategy")
    budget = {"labels": stream.budget_labels, "per": stream.budget_per, "unit": stream.budget_unit}
    return {name: getattr(stream, name) for name in plain} | {
        "structure": structure.slug,
        "budget": budget if stream.budget_cap is None else budget | {"cap": stream.budget_cap},
        "records": stream.record_count,
        "labels": stream.label_count,
        "budget_spent": stream.spent,
        "budget_left": budgets.left(stream),
        "settled": stream.settled,
        "failure": stream.failure,
    }


class Streams(Endpoint):
    rules = {"GET": Rule.SIGNED_IN, "POST": Rule.SIGNED_IN}

    @extend_schema(operation_id="streams_list", responses=StreamReply(many=True))
    def get(self, request: Request) -> Response:
        """The streams you can see."""
        visible = access.streams_for(self.user).select_related("structure")
        return Response([describe(stream, stream.structure) for stream in visible])

    @extend_schema(request=NewStream, responses={201: StreamReply})
    def post(self, request: Request) -> Response:
        """Create a stream, as an admin of its structure. A new structure is created too, for an admin of all."""
        access.require_anywhere(self.user, Role.ADMIN)
        settings = valid(NewStream, request.data)
        if self.user.role != Role.ADMIN:
            access.admit(self.user, Rule.ADMIN, {"structure": settings.get("structure", "")})
        return Response(describe(streams.create(user=self.user, **settings)), status.HTTP_201_CREATED)


class OneStream(Endpoint):
    rules = {"GET": Rule.VIEWER, "PATCH": Rule.ADMIN, "DELETE": Rule.ADMIN}

    @extend_schema(responses=StreamReply)
    def get(self, request: Request, stream: Stream) -> Response:
        """The stream's settings and counts."""
        return Response(describe(stream))

    @extend_schema(request=StreamSettings, responses=StreamReply)
    def patch(self, request: Request, stream: Stream) -> Response:
        """Change settings. Features can be added or retired, never removed."""
        settings = valid(StreamSettings, request.data, partial=True)
        if "structure" in settings:
            access.admit(self.user, Rule.ADMIN, {"structure": settings["structure"]})
        return Response(describe(streams.change(stream, self.user, **settings)))

    @extend_schema(parameters=[Deletion], responses={204: None})
    def delete(self, request: Request, stream: Stream) -> Response:
        """Delete the stream with its records and labels."""
        streams.delete(stream, self.user, valid(Deletion, request.query_params)["confirm"])
        return Response(status=status.HTTP_204_NO_CONTENT)


class TopUps(Endpoint):
    rules = {"POST": Rule.ADMIN}

    @extend_schema(request=TopUp, responses=StreamReply)
    def post(self, request: Request, stream: Stream) -> Response:
        """Allow so many more queries, once."""
        return Response(describe(budgets.top_up(stream, valid(TopUp, request.data)["labels"], self.user)))


urlpatterns = [
    path("streams/", Streams.as_view(), name="streams"),
    path("streams/<slug:stream>/", OneStream.as_view(), name="stream"),
    path("streams/<slug:stream>/top-up/", TopUps.as_view(), name="top-up"),
]
