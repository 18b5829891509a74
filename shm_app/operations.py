"""Health, readiness and metrics."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from labeling.access import Rule
from labeling.pages.base import page


@page(Rule.PUBLIC)
def health(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [path("healthz", health, name="health")]
