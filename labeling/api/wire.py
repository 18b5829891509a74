"""How DRF reads and writes: credentials, JSON, and errors as `{"detail": one sentence}`."""

import base64
from collections.abc import Iterator, Mapping
from typing import IO, Any

import msgspec
import numpy as np
from django.core.exceptions import ObjectDoesNotExist
from rest_framework import exceptions, status
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from labeling import credentials
from labeling.errors import ConflictError
from models_engine.errors import InputError

MAX_SETTINGS_BYTES = 4 * 2**20
"""For every JSON body but records, which have limits of their own."""


class SecretAuthentication(BaseAuthentication):
    """A token or sensor key, as Bearer or as the password of Basic, which is all that some loggers can send."""

    def authenticate(self, request: Request) -> tuple[Any, None] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if not scheme:
            return None
        if scheme.lower() == "basic":
            try:
                name, _, password = base64.b64decode(secret).decode().partition(":")
            except ValueError:
                raise exceptions.AuthenticationFailed("The Basic credentials are not base64 text.") from None
            secret = password or name
        elif scheme.lower() != "bearer":
            raise exceptions.AuthenticationFailed("Send the token or sensor key as Bearer or Basic.")
        caller = credentials.identify(secret.strip())
        if caller is None:
            raise exceptions.AuthenticationFailed("This token or sensor key is unknown or revoked.")
        return caller, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        body = stream.read(MAX_SETTINGS_BYTES + 1)
        if len(body) > MAX_SETTINGS_BYTES:
            raise exceptions.ParseError(f"The body is over the limit of {MAX_SETTINGS_BYTES // 2**20} MiB.")
        try:
            return msgspec.json.decode(body)
        except (ValueError, RecursionError) as error:
            raise exceptions.ParseError(f"The body is not usable JSON: {error}") from None


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, str):
        return str.__str__(value)
    raise NotImplementedError(f"{type(value).__name__} has no form in JSON")


class JSONRenderer(BaseRenderer):
    """Also takes dataclasses and NumPy arrays. NaN becomes null."""

    media_type = "application/json"
    format = "json"
    charset = None
    _encoder = msgspec.json.Encoder(enc_hook=_plain)

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return b"" if data is None else self._encoder.encode(data)


class FirstRenderer(DefaultContentNegotiation):
    """Each endpoint has one format, so an Accept header is no reason to refuse a sensor's records or a download."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    # DRF's views module reads the settings that name this one.
    from rest_framework.views import exception_handler

    if isinstance(error, InputError):
        code = status.HTTP_409_CONFLICT if isinstance(error, ConflictError) else status.HTTP_400_BAD_REQUEST
        return Response({"detail": str(error)}, code)
    if isinstance(error, exceptions.ValidationError):
        return Response({"detail": " ".join(_sentences(error.detail))}, status.HTTP_400_BAD_REQUEST)
    if isinstance(error, ObjectDoesNotExist):
        error = exceptions.NotFound(f"No such {type(error).__qualname__.partition('.')[0].lower()}.")
    return exception_handler(error, context)


def _sentences(detail: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            yield from _sentences(inner, path if field == "non_field_errors" else (*path, str(field)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, path)
    else:
        yield f"{'.'.join(path)}: {detail}" if path else str(detail)
