"""The alerts, and the history of who did what."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from rest_framework.exceptions import ValidationError

from labeling import access
from labeling.access import Rule
from labeling.api.admin import activity, alerts
from labeling.models import Event, Role, Stream, Structure
from labeling.models.alerts import Alert
from labeling.pages.base import page, show, user_of


@contextmanager
def _bad_filter_is_no_page() -> Iterator[None]:
    try:
        yield
    except ValidationError:
        raise Http404 from None


@page(Rule.SIGNED_IN)
def alert_list(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    visible = access.streams_for(user)
    with _bad_filter_is_no_page():
        found, older = alerts.asked_for(request, visible)
    failed = Q(deliveries__sent_at=None) & Q(deliveries__error__gt="")
    listed = Alert.objects.filter(pk__in=[alert.pk for alert in found]).annotate(
        sent=Count("deliveries__sent_at"),
        retrying=Count("deliveries__due_at", filter=failed),
        lost=Count("deliveries", filter=failed & Q(deliveries__due_at=None)),
    )
    homes = {alert.stream.structure_id for alert in found}
    engineered, administered = (
        set(access.structures_for(user, role).filter(pk__in=homes).values_list("pk", flat=True))
        for role in (Role.ENGINEER, Role.ADMIN)
    )
    return show(
        request,
        "admin/alerts.html",
        alerts=listed.select_related("stream__structure", "acknowledged_by").order_by("-pk"),
        older=older,
        all=request.GET.get("status") == "all",
        only=visible.filter(slug=request.GET["stream"]).first() if request.GET.get("stream") else None,
        engineered=engineered,
        administered=administered,
        unheard=access.structures_for(user, Role.ADMIN).filter(channels=None)[:5],
    )


@page(Rule.VIEWER)
def stream_activity(request: HttpRequest, stream: Stream) -> HttpResponse:
    return _activity(request, Event.objects.filter(stream=stream), "stream_base.html", stream)


@page(Rule.ADMIN)
def structure_activity(request: HttpRequest, structure: Structure) -> HttpResponse:
    return _activity(request, Event.objects.filter(structure=structure), "structure_base.html", structure)


@page(Rule.SITE_ADMIN)
def site_activity(request: HttpRequest) -> HttpResponse:
    return _activity(request, Event.objects.all(), "admin/site_base.html", None)


def _activity(
    request: HttpRequest, events: QuerySet[Event], frame: str, about: Stream | Structure | None
) -> HttpResponse:
    with _bad_filter_is_no_page():
        entries, older = activity.asked_for(request, events)
    return show(request, "admin/activity.html", about, entries=entries, older=older, frame=frame)


urlpatterns = [
    path("alerts/", alert_list, name="alerts"),
    path("streams/<slug:stream>/activity/", stream_activity, name="stream-activity"),
    path("structures/<slug:structure>/activity/", structure_activity, name="structure-activity"),
    path("activity/", site_activity, name="activity"),
]
