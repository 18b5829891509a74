"""Structures, and who has which role on each."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access, structures, users
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.models import Role, Structure
from models_engine.errors import InputError


class StructureName(Input):
    name = serializers.CharField(max_length=200)


class StructureSettings(StructureName):
    slug = serializers.SlugField(max_length=100)


class Confirmation(serializers.Serializer[Any]):
    confirm = serializers.CharField(help_text="The structure's slug or name.")


class Member(Input):
    user = serializers.CharField(max_length=users.MAX_NAME_LENGTH, help_text="A user's name.")
    role = serializers.ChoiceField(Role.labels, help_text="`none` takes the role away.")


def describe(structure: Structure) -> dict[str, Any]:
    return {"slug": structure.slug, "name": structure.name}


class Structures(Endpoint):
    rules = {"GET": Rule.SIGNED_IN, "POST": Rule.SITE_ADMIN}

    @extend_schema(operation_id="structures_list", responses=StructureSettings(many=True))
    def get(self, request: Request) -> Response:
        """The structures you can see."""
        return Response([describe(structure) for structure in access.structures_for(self.user)])

    @extend_schema(request=StructureSettings, responses={201: StructureSettings})
    def post(self, request: Request) -> Response:
        """Create a structure. Creating a stream on a new one does so too."""
        structure = structures.create(user=self.user, **valid(StructureSettings, request.data))
        return Response(describe(structure), status.HTTP_201_CREATED)


class OneStructure(Endpoint):
    rules = {"GET": Rule.VIEWER, "PATCH": Rule.ADMIN, "DELETE": Rule.ADMIN}

    @extend_schema(responses=StructureSettings)
    def get(self, request: Request, structure: Structure) -> Response:
        """One structure."""
        return Response(describe(structure))

    @extend_schema(request=StructureName, responses=StructureSettings)
    def patch(self, request: Request, structure: Structure) -> Response:
        """Rename the structure. Its slug stays."""
        name = valid(StructureName, request.data, partial=True).get("name", structure.name)
        return Response(describe(structures.rename(structure, name, self.user)))

    @extend_schema(parameters=[Confirmation], responses={204: None})
    def delete(self, request: Request, structure: Structure) -> Response:
        """Delete a structure that has no streams."""
        structures.delete(structure, self.user, valid(Confirmation, request.query_params)["confirm"])
        return Response(status=status.HTTP_204_NO_CONTENT)


class Members(Endpoint):
    rules = {"GET": Rule.ADMIN, "POST": Rule.ADMIN}

    @extend_schema(responses=Member(many=True))
    def get(self, request: Request, structure: Structure) -> Response:
        """The roles granted on this structure. Those that users have on all structures come on top."""
        grants = structure.grants.select_related("user").order_by("user__username")
        return Response([{"user": grant.user.username, "role": grant.get_role_display()} for grant in grants])

    @extend_schema(request=Member, responses=Member)
    def post(self, request: Request, structure: Structure) -> Response:
        """Set a user's role on this structure."""
        member = valid(Member, request.data)
        user = users.find(member["user"])
        if user is None:
            raise InputError(f"There is no user “{member['user']}”. An admin of all structures can add one.")
        users.grant(user, structure, Role[member["role"].upper()], self.user)
        return Response({"user": user.username, "role": member["role"]})


urlpatterns = [
    path("structures/", Structures.as_view(), name="structures"),
    path("structures/<slug:structure>/", OneStructure.as_view(), name="structure"),
    path("structures/<slug:structure>/members/", Members.as_view(), name="members"),
]
