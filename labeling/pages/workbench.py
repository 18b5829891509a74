"""The engineer's pages. Each is a frame that its script fills from the REST API."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from labeling import access, records
from labeling.access import Rule
from labeling.api import states, streams
from labeling.models import Role, Stream, Structure
from labeling.pages.base import page, show, user_of
from labeling.states import offered


@page(Rule.SIGNED_IN)
def overview(request: HttpRequest) -> HttpResponse:
    return _overview(request, None)


@page(Rule.VIEWER)
def structure_overview(request: HttpRequest, structure: Structure) -> HttpResponse:
    return _overview(request, structure)


@page(Rule.SIGNED_IN)
def label_any(request: HttpRequest) -> HttpResponse:
    can_label = access.has_anywhere(user_of(request), Role.ENGINEER)
    return show(request, "workbench/label.html", frame="base.html", can_label=can_label, task={})


@page(Rule.ENGINEER)
def label_stream(request: HttpRequest, stream: Stream) -> HttpResponse:
    return show(request, "workbench/label.html", stream, frame="stream_base.html", task={"stream": stream.slug})


@page(Rule.VIEWER)
def one_record(request: HttpRequest, stream: Stream, record: int) -> HttpResponse:
    if not records.between(stream).filter(pk=record).exists():
        raise Http404("The stream has no such record.")
    task = {"stream": stream.slug, "record": record}
    return show(request, "workbench/label.html", stream, frame="stream_base.html", task=task)


@page(Rule.VIEWER)
def history(request: HttpRequest, stream: Stream) -> HttpResponse:
    return show(request, "workbench/history.html", stream, about_stream=_about(stream))


@page(Rule.VIEWER)
def model(request: HttpRequest, stream: Stream) -> HttpResponse:
    return show(request, "workbench/model.html", stream, about_stream=_about(stream))


def _about(stream: Stream) -> dict[str, Any]:
    return streams.describe(stream) | {"states": [states.describe(state) for state in offered(stream)]}


def _overview(request: HttpRequest, structure: Structure | None) -> HttpResponse:
    user = user_of(request)
    structures = access.structures_for(user).filter(**{"pk": structure.pk} if structure else {})
    scope = {
        "structure": structure and structure.slug,
        "labelable": list(access.structures_for(user, Role.ENGINEER).values_list("slug", flat=True)),
    }
    return show(
        request,
        "workbench/overview.html",
        structure,
        frame="structure_base.html" if structure else "base.html",
        scope=scope,
        any_streams=Stream.objects.filter(structure__in=structures).exists(),
        bare_structures=[] if structure else structures.filter(streams=None),
    )


urlpatterns = [
    path("", overview, name="overview"),
    path("structures/<slug:structure>/", structure_overview, name="structure"),
    path("label/", label_any, name="label-any"),
    path("streams/<slug:stream>/", history, name="history"),
    path("streams/<slug:stream>/label/", label_stream, name="label-stream"),
    path("streams/<slug:stream>/records/<int:record>/", one_record, name="record"),
    path("streams/<slug:stream>/model/", model, name="model"),
]
