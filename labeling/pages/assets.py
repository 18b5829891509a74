"""Plotly's script and the API's docs page, both served from installed packages so that no outside host is asked."""

import gzip
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from labeling.access import Rule
from labeling.pages.base import page

PLOTLY = distribution("plotly")


@cache
def _packed_plotly() -> bytes:
    return gzip.compress(Path(str(PLOTLY.locate_file("plotly/package_data/plotly.min.js"))).read_bytes(), 6)


@page(Rule.PUBLIC)
def plotly_script(request: HttpRequest) -> HttpResponse:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(_packed_plotly(), "text/javascript", headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(_packed_plotly()), "text/javascript", headers=headers)


@page(Rule.PUBLIC)
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs.html")


urlpatterns = [
    path(f"assets/plotly-{PLOTLY.version}.js", plotly_script, name="plotly"),
    path("api/docs/", api_docs, name="api-docs"),
]
