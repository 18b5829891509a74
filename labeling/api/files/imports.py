"""Importing files, and undoing that."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access
from labeling.access import Rule
from labeling.api.base import Endpoint, valid
from labeling.api.bodies import Unparsed, raw_body, reading
from labeling.api.files.exports import csv_headers
from labeling.api.files.uploads import FILE, Source, source
from labeling.api.push import RejectedRow
from labeling.imports import loading, undo, uploads
from labeling.imports.preview import preview
from labeling.models import Role, Stream
from labeling.models.imports import Import
from labeling.reading import read_records
from labeling.spreadsheets import write_csv


class IntoStream(Source):
    add = serializers.ListField(child=serializers.CharField(), default=list, help_text="Features to add, as an admin.")


class NewImport(IntoStream):
    name = serializers.CharField(max_length=200, default="upload", help_text="The name of a file in the body.")


class ImportReply(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    user = serializers.CharField(allow_null=True)
    started_at = serializers.DateTimeField()
    status = serializers.ChoiceField(Import.Status.values)
    job = serializers.IntegerField(allow_null=True, help_text="The job that shows its progress.")
    error = serializers.CharField(allow_blank=True)
    notes = serializers.ListField(child=serializers.CharField())
    accepted = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    rejected_count = serializers.IntegerField()
    rejected = RejectedRow(many=True, help_text=f"The first {loading.LISTED_REJECTIONS}.")
    removed = serializers.IntegerField(help_text="Records deleted by undoing it.")
    kept_labeled = serializers.IntegerField(help_text="Records that stayed because someone has labeled them.")
    kept_shared = serializers.IntegerField(help_text="Records that stayed because others sent them too.")


def describe(entry: Import) -> dict[str, Any]:
    plain = ("id", "name", "started_at", "notes", "accepted", "duplicates", "removed", "kept_labeled", "kept_shared")
    state, error = loading.outcome(entry)
    return {name: getattr(entry, name) for name in plain} | {
        "user": entry.user.username if entry.user else None,
        "status": state,
        "job": entry.job_id,
        "error": error,
        "rejected_count": entry.rejected,
        "rejected": [{"row": row, "error": cause} for row, cause in entry.rejections],
    }


def latest_imports(stream: Stream) -> list[dict[str, Any]]:
    return [describe(entry) for entry in stream.imports.select_related("user", "job")[:50]]


def _features(stream: Stream, added: list[str]) -> list[str]:
    return list(dict.fromkeys([*stream.features, *added]))


class Previews(Endpoint):
    rules = {"POST": Rule.ENGINEER}
    parser_classes = [Unparsed]

    @extend_schema(parameters=[IntoStream], request=FILE, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, stream: Stream) -> Response:
        """How a file would be read: its columns, first records and any `problem` to settle. Nothing is stored."""
        given = valid(IntoStream, request.query_params)
        with source(request, self.user, given) as file:
            return Response(preview(read_records(file, _features(stream, given["add"]), *reading(given, stream.zone))))


class Imports(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ENGINEER}
    parser_classes = [Unparsed]

    @extend_schema(operation_id="streams_imports_list", responses=ImportReply(many=True))
    def get(self, request: Request, stream: Stream) -> Response:
        """The latest 50 imports, newest first."""
        return Response(latest_imports(stream))

    @extend_schema(parameters=[NewImport], request=FILE, responses={202: ImportReply})
    def post(self, request: Request, stream: Stream) -> Response:
        """Import an upload, or the file in the body, in the background. Only records that are new are added."""
        given = valid(NewImport, request.query_params)
        if given["add"]:
            access.require(self.user, stream.structure_id, Role.ADMIN)
        if "upload" in given:
            upload = self.user.uploads.get(pk=given["upload"])
        else:
            upload = uploads.keep(self.user, given["name"], raw_body(request))
        entry = loading.start(stream, upload, _features(stream, given["add"]), *reading(given, stream.zone))
        return Response(describe(entry), status.HTTP_202_ACCEPTED)


class OneImport(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses=ImportReply)
    def get(self, request: Request, stream: Stream, entry: int) -> Response:
        """What an import has stored and rejected."""
        return Response(describe(stream.imports.get(pk=entry)))


class Rejections(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, stream: Stream, entry: int) -> HttpResponse:
        """The rejected rows' numbers and causes."""
        pairs = stream.imports.get(pk=entry).rejections
        table = write_csv({"row": [row for row, _ in pairs], "error": [error for _, error in pairs]})
        return HttpResponse(table, headers=csv_headers(f"{stream.slug}-rejected"))


class Undo(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=None, responses={202: ImportReply})
    def post(self, request: Request, stream: Stream, entry: int) -> Response:
        """Remove what an import added. Records that others sent too, or that someone has labeled since, stay."""
        return Response(describe(undo.start(stream.imports.get(pk=entry), self.user)), status.HTTP_202_ACCEPTED)


urlpatterns = [
    path("streams/<slug:stream>/imports/", Imports.as_view(), name="imports"),
    path("streams/<slug:stream>/imports/preview/", Previews.as_view(), name="import-preview"),
    path("streams/<slug:stream>/imports/<int:entry>/", OneImport.as_view(), name="import"),
    path("streams/<slug:stream>/imports/<int:entry>/rejected.csv", Rejections.as_view(), name="import-rejections"),
    path("streams/<slug:stream>/imports/<int:entry>/undo/", Undo.as_view(), name="import-undo"),
]
