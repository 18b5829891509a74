"""The OpenAPI schema."""

from functools import cache
from typing import Any

from django.urls import path
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.access import Rule
from labeling.api.base import Endpoint


class SecretScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "labeling.api.wire.SecretAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A user's API token, or a sensor key."}


@cache
def document() -> dict[str, Any]:
    schema: dict[str, Any] = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    detail = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
    refusal = {"description": "Refused; `detail` says why.", "content": {"application/json": {"schema": detail}}}
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = refusal
    return schema


class Schema(Endpoint):
    rules = {"GET": Rule.PUBLIC}

    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return Response(document())


urlpatterns = [path("schema/", Schema.as_view(), name="schema")]
