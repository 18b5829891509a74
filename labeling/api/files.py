"""Importing files and exporting records."""

from tempfile import TemporaryFile
from typing import Any
from zoneinfo import ZoneInfo

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import access, export
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.api.bodies import Reading, Unparsed, reading, uploaded_file
from labeling.api.push import RejectedRow
from labeling.api.records import moment
from labeling.imports import loading, undo
from labeling.imports.preview import preview
from labeling.models import Role, Stream
from labeling.models.imports import Import
from labeling.reading import read_records
from labeling.spreadsheets import write_csv

FILE = {"application/octet-stream": OpenApiTypes.BINARY}
CSV = "text/csv; charset=utf-8"
PARQUET = "application/vnd.apache.parquet"


class Upload(Reading):
    name = serializers.CharField(default="upload", help_text="The file's name, for the list of imports.")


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


class NewStreamPreview(Endpoint):
    rules = {"POST": Rule.SIGNED_IN}
    parser_classes = [Unparsed]

    @extend_schema(parameters=[Reading], request=FILE, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request) -> Response:
        """The features and first records that a file would give a new stream. Nothing is stored."""
        if self.user.role != Role.ADMIN and not access.structures_for(self.user, Role.ADMIN).exists():
            raise PermissionDenied("Creating a stream needs the admin role.")
        zone, options = reading(valid(Reading, request.query_params), ZoneInfo("UTC"))
        with uploaded_file(request) as file:
            return Response(preview(read_records(file, None, zone, options)))


class Previews(Endpoint):
    rules = {"POST": Rule.ENGINEER}
    parser_classes = [Unparsed]

    @extend_schema(parameters=[Reading], request=FILE, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, stream: Stream) -> Response:
        """How a file would be read: its columns, first records and any `problem` to settle. Nothing is stored."""
        zone, options = reading(valid(Reading, request.query_params), stream.zone)
        with uploaded_file(request) as file:
            return Response(preview(read_records(file, stream.features, zone, options)))


class Imports(Endpoint):
    rules = {"GET": Rule.VIEWER, "POST": Rule.ENGINEER}
    parser_classes = [Unparsed]

    @extend_schema(operation_id="streams_imports_list", responses=ImportReply(many=True))
    def get(self, request: Request, stream: Stream) -> Response:
        """The latest 50 imports, newest first."""
        return Response(latest_imports(stream))

    @extend_schema(parameters=[Upload], request=FILE, responses={202: ImportReply})
    def post(self, request: Request, stream: Stream) -> Response:
        """Import the file in the body, in the background. Records that the stream has already are not added again."""
        given = valid(Upload, request.query_params)
        with uploaded_file(request) as file:
            entry = loading.start(stream, file, given["name"], self.user, *reading(given, stream.zone))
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
        return HttpResponse(table, CSV, headers=_download(f"{stream.slug}-rejected.csv"))


class Undo(Endpoint):
    rules = {"POST": Rule.ENGINEER}

    @extend_schema(request=None, responses={202: ImportReply})
    def post(self, request: Request, stream: Stream, entry: int) -> Response:
        """Remove what an import added. Records that others sent too, or that someone has labeled since, stay."""
        return Response(describe(undo.start(stream.imports.get(pk=entry), self.user)), status.HTTP_202_ACCEPTED)


class Filters(Input):
    to = serializers.CharField(required=False, help_text="An ISO time, included.")
    state = serializers.CharField(required=False, help_text="Only records that the model puts in this state.")
    label = serializers.CharField(required=False, help_text="Only records with this label.")  # type: ignore[assignment]
    labeled = serializers.BooleanField(default=False, help_text="Only records with a label.")
    history = serializers.BooleanField(default=False, help_text="Add a column with each record's label history.")

    def get_fields(self) -> dict[str, Any]:
        return {
            "from": serializers.CharField(required=False, help_text="An ISO time, included."),
            **super().get_fields(),
        }


def _selection(request: Request, stream: Stream) -> export.Selection:
    given = valid(Filters, request.query_params)
    start, end = (moment(given.pop(name), stream, name) if name in given else None for name in ("from", "to"))
    return export.Selection(start, end, **given)


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


class CsvExport(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[Filters], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, stream: Stream) -> StreamingHttpResponse:
        """Records, oldest first: time, the features, label, state, probability and novelty."""
        parts = export.csv_parts(stream, _selection(request, stream))
        return StreamingHttpResponse(parts, CSV, headers=_download(f"{stream.slug}.csv"))


class ParquetExport(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[Filters], responses={(200, PARQUET): OpenApiTypes.BINARY})
    def get(self, request: Request, stream: Stream) -> FileResponse:
        """The same columns as the CSV export."""
        selection = _selection(request, stream)
        file = TemporaryFile()  # noqa: SIM115 (the response closes it)
        export.write_parquet(stream, selection, file)
        file.seek(0)
        return FileResponse(file, content_type=PARQUET, as_attachment=True, filename=f"{stream.slug}.parquet")


urlpatterns = [
    path("streams/<slug:stream>/export.csv", CsvExport.as_view(), name="export-csv"),
    path("streams/<slug:stream>/export.parquet", ParquetExport.as_view(), name="export-parquet"),
    path("streams/<slug:stream>/imports/", Imports.as_view(), name="imports"),
    path("streams/<slug:stream>/imports/preview/", Previews.as_view(), name="import-preview"),
    path("streams/<slug:stream>/imports/<int:entry>/", OneImport.as_view(), name="import"),
    path("streams/<slug:stream>/imports/<int:entry>/rejected.csv", Rejections.as_view(), name="import-rejections"),
    path("streams/<slug:stream>/imports/<int:entry>/undo/", Undo.as_view(), name="import-undo"),
    path("preview/", NewStreamPreview.as_view(), name="preview"),
]
