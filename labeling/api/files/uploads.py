"""Sending a file in parts, and looking at a file that has no stream yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.api.bodies import Reading, Unparsed, raw_body, reading
from labeling.imports import uploads
from labeling.imports.preview import preview
from labeling.models import Role, User
from labeling.reading import read_records

FILE = {"application/octet-stream": OpenApiTypes.BINARY}


class Source(Reading):
    upload = serializers.IntegerField(required=False, help_text="The id of an upload, in place of a body.")


class NewUpload(Input):
    name = serializers.CharField(max_length=200)
    size = serializers.IntegerField(min_value=0, help_text="In bytes.")


class UploadReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    part_size = serializers.IntegerField(help_text="The bytes in each part but the last.")


@contextmanager
def source(request: Request, user: User, given: dict[str, Any]) -> Iterator[Path | bytes]:
    """The file that a valid `Source` names."""
    if "upload" in given:
        with uploads.as_file(user.uploads.get(pk=given["upload"])) as file:
            yield file
    else:
        yield raw_body(request)


class Uploads(Endpoint):
    rules = {"POST": Rule.SIGNED_IN}

    @extend_schema(request=NewUpload, responses={201: UploadReply})
    def post(self, request: Request) -> Response:
        """Announce a file that is too large for one request. Only you can use it, and it is kept for a day."""
        access.require_anywhere(self.user, Role.ENGINEER)
        upload = uploads.begin(self.user, **valid(NewUpload, request.data))
        return Response({"id": upload.pk, "part_size": uploads.PART_BYTES}, status.HTTP_201_CREATED)


class Parts(Endpoint):
    rules = {"PUT": Rule.SIGNED_IN}
    parser_classes = [Unparsed]

    @extend_schema(request=FILE, responses={204: None})
    def put(self, request: Request, upload: int, part: int) -> Response:
        """Send a part of your upload, counting from 0."""
        uploads.put(self.user.uploads.get(pk=upload), part, raw_body(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class NewStreamPreview(Endpoint):
    rules = {"POST": Rule.SIGNED_IN}
    parser_classes = [Unparsed]

    @extend_schema(parameters=[Source], request=FILE, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request) -> Response:
        """The features and first records that a file would give a new stream. Nothing is stored."""
        access.require_anywhere(self.user, Role.ADMIN)
        given = valid(Source, request.query_params)
        with source(request, self.user, given) as file:
            return Response(preview(read_records(file, None, *reading(given, ZoneInfo("UTC")))))


urlpatterns = [
    path("uploads/", Uploads.as_view(), name="uploads"),
    path("uploads/<int:upload>/<int:part>/", Parts.as_view(), name="upload-part"),
    path("uploads/preview/", NewStreamPreview.as_view(), name="upload-preview"),
]
