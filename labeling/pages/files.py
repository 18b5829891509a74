"""Importing into a stream, exporting from it, and starting a stream from a file."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from labeling import access, states
from labeling.access import Rule
from labeling.api.files.imports import latest_imports
from labeling.models import Role, Stream
from labeling.pages.base import page, show, user_of
from labeling.times import zone_names


@page(Rule.VIEWER)
def files(request: HttpRequest, stream: Stream) -> HttpResponse:
    imports, offered = latest_imports(stream), states.offered(stream)
    return show(request, "files/stream.html", stream, imports=imports, states=offered, zones=zone_names())


@page(Rule.SIGNED_IN)
def new_stream(request: HttpRequest) -> HttpResponse:
    access.require_anywhere(user_of(request), Role.ADMIN)
    structures = access.structures_for(user_of(request), Role.ADMIN)
    return show(request, "files/new_stream.html", structures=structures, zones=zone_names())


urlpatterns = [path("streams/<slug:stream>/files/", files), path("import/", new_stream)]
