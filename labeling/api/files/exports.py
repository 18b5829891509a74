"""Exporting records."""

from tempfile import TemporaryFile
from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from labeling import export, times
from labeling.access import Rule
from labeling.api.base import Endpoint, Input, valid
from labeling.models import Stream

PARQUET = "application/vnd.apache.parquet"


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
    return export.Selection(times.period(given.pop("from", None), given.pop("to", None), stream.zone), **given)


def csv_headers(name: str) -> dict[str, str]:
    return {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": f'attachment; filename="{name}.csv"'}


class CsvExport(Endpoint):
    rules = {"GET": Rule.VIEWER}

    @extend_schema(parameters=[Filters], responses={(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, stream: Stream) -> StreamingHttpResponse:
        """Records, oldest first: time, the features, label, state, probability and novelty."""
        parts = export.csv_parts(stream, _selection(request, stream))
        return StreamingHttpResponse(parts, headers=csv_headers(stream.slug))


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
]
