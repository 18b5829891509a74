"""Requests whose body is records or a file, and whose query says how to read it."""

from collections.abc import Mapping
from typing import IO, Any
from zoneinfo import ZoneInfo

from rest_framework import exceptions, serializers, status
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from labeling.api.base import Input
from labeling.api.fields import ZoneField
from labeling.reading import limits
from labeling.reading.options import DATE_ORDERS, DECIMAL_MARKS, Options, column_pairs
from labeling.reading.source import GZIP, gunzip
from models_engine.errors import InputError


class Unparsed(BaseParser):
    """Leaves the body for the view. DRF's check of a session's CSRF token would otherwise consume it."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return {}


class TooLargeError(exceptions.APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE


class Reading(Input):
    time_zone = ZoneField(required=False, help_text="Of times without an offset; by default the stream's.")
    date_order = serializers.ChoiceField(list(DATE_ORDERS), required=False, help_text="For dates such as 01/02/2024.")
    decimal = serializers.ChoiceField(list(DECIMAL_MARKS), required=False, help_text="For numbers such as 1,234.")
    encoding = serializers.CharField(required=False, help_text="For text that is neither Unicode nor Western Windows.")
    sheet = serializers.CharField(required=False)
    column = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="COLUMN=FEATURE, COLUMN=time or COLUMN=label."
    )
    ignore = serializers.ListField(child=serializers.CharField(), required=False, help_text="Columns to leave out.")


def reading(given: dict[str, Any], zone: ZoneInfo) -> tuple[ZoneInfo, Options]:
    """From a valid `Reading`."""
    plain = {name: given[name] for name in ("date_order", "decimal", "encoding", "sheet") if given.get(name)}
    options = Options(**plain, columns=column_pairs(given.get("column", [])), ignore=given.get("ignore", []))
    return ZoneInfo(given["time_zone"]) if "time_zone" in given else zone, options


def raw_body(request: Request) -> bytes:
    # The server joins a chunked body and states its length, and Django reads no further than that.
    meta = request._request.META
    if str(length := meta.get("CONTENT_LENGTH", "")).isdecimal() and int(length) > limits.BODY_BYTES:
        raise TooLargeError(f"The body is over the limit of {limits.BODY_BYTES >> 20} MB; send it in parts.")
    if meta.get("HTTP_CONTENT_ENCODING", "").lower() not in ("", "identity", "gzip", "x-gzip"):
        raise InputError("Send the body as it is or with Content-Encoding: gzip.")
    if meta.get("CONTENT_TYPE", "").startswith("multipart/"):
        raise InputError("Send the file as the body itself, not as a form: with curl, use --data-binary @FILE.")
    return request._request.read()


def unpacked_body(request: Request) -> bytes:
    body = raw_body(request)
    if body.startswith(GZIP):
        body = gunzip(body, limits.UNPACKED_BODY_BYTES)
        if len(body) > limits.UNPACKED_BODY_BYTES:
            raise TooLargeError(f"The body unpacks to more than the limit of {limits.UNPACKED_BODY_BYTES >> 20} MB.")
        if body.startswith(GZIP):
            raise InputError("The body is gzipped twice.")
    return body
