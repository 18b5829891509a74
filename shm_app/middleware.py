"""What is done for every request."""

import errno
from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.log import log_response

POLICY = (
    # Plotly styles its drawings inline, and saves them as images through data: and blob: addresses.
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
RETRY_AFTER = {"Retry-After": "5"}


class Frame:
    """Checks the host, completes the headers, and answers 503 when nothing can be stored.

    It stands in for Django's CommonMiddleware, whose redirects would turn a sensor's POST into a GET.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        try:
            request.get_host()
        except DisallowedHost:
            return _refusal(request, 400, "This server does not go by that name. Set SHM_URL to the address in use.")
        response = self.get_response(request)
        response["Content-Security-Policy"] = POLICY
        if isinstance(response, HttpResponse) and response.status_code != 204:
            response.setdefault("Content-Length", str(len(response.content)))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if not (disk_full or isinstance(error, OperationalError | InterfaceError)):
            return None
        detail = "The database cannot be reached, or its disk is full. Try again in a moment."
        response, cause = _refusal(request, 503, detail, RETRY_AFTER), str(error).partition("\n")[0]
        log_response("Service Unavailable: %s: %s", request.path, cause, response=response, request=request)
        return response


def _refusal(request: HttpRequest, status: int, detail: str, headers: dict[str, str] | None = None) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(f"{detail}\n", "text/plain; charset=utf-8", status, headers=headers)
