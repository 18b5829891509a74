"""Importing into a stream, exporting from it, and starting a stream from a file."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import path

from labeling import access
from labeling.access import Rule
from labeling.api.files.imports import latest_imports
from labeling.api.streams import time_zones
from labeling.models import Role, Stream
from labeling.pages.base import page, show, user_of


@page(Rule.VIEWER)
def files(request: HttpRequest, stream: Stream) -> HttpResponse:
    states = stream.states.filter(merged_into=None)
    return show(request, "files/stream.html", stream, imports=latest_imports(stream), states=states, zones=_zones())


@page(Rule.SIGNED_IN)
def new_stream(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    structures = access.structures_for(user, Role.ADMIN)
    if user.role != Role.ADMIN and not structures:
        raise PermissionDenied("Creating a stream needs the admin role.")
    chosen = request.GET.get("structure", "")
    return show(request, "files/new_stream.html", structures=structures, chosen=chosen, zones=_zones())


def _zones() -> list[str]:
    return sorted(time_zones())


urlpatterns = [path("streams/<slug:stream>/files/", files), path("import/", new_stream)]
