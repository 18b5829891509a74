"""Health, readiness and metrics."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.crypto import constant_time_compare

from labeling.access import Rule
from labeling.models import Stream
from labeling.pages.base import page


@page(Rule.PUBLIC)
def health(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", "text/plain")


@page(Rule.PUBLIC)
def readiness(request: HttpRequest) -> HttpResponse:
    """503 without the database. Redis is not asked, because records are taken in without it."""
    Stream.objects.exists()
    return HttpResponse("ok\n", "text/plain")


@page(Rule.PUBLIC)
def metrics(request: HttpRequest) -> HttpResponse:
    """Has a token of its own, so that a monitoring system holds no key to the records."""
    given = request.headers.get("Authorization", "")
    if not (settings.METRICS_TOKEN and constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}")):
        refusal = "Set SHM_METRICS_TOKEN on the server, and send it as “Authorization: Bearer …”.\n"
        return HttpResponse(refusal, "text/plain; charset=utf-8", 401, headers={"WWW-Authenticate": "Bearer"})
    from shm_app.metrics import exposition

    return HttpResponse(exposition(), "text/plain; version=0.0.4; charset=utf-8")


urlpatterns = [
    path("healthz", health, name="health"),
    path("readyz", readiness, name="readiness"),
    path("metrics", metrics, name="metrics"),
]
