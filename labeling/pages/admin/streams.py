"""Adding a stream, and the settings of streams and structures."""

import json
import math
import shlex

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import path, reverse
from django.utils import timezone

from labeling import access, activity, budgets, records, states, users
from labeling.access import Rule
from labeling.alerts import channels, episodes, silence
from labeling.api.admin import channels as channels_api
from labeling.api.admin.users import outside_address
from labeling.api.streams import describe
from labeling.models import Role, State, Stream, Structure
from labeling.pages.base import page, show, user_of
from labeling.times import to_datetime, zone_names

MODELS = {"auto": "Automatic (recommended)", "naive-bayes": "Naive Bayes, as published"}
STRATEGIES = {
    "auto": "Automatic (recommended)",
    "entropy": "Entropy: the records it is least sure of",
    "likelihood": "Likelihood: the most unusual records",
    "alternating": "Alternating: unusual and unsure in turn",
    "random": "Random, for comparison",
}
BUDGET_UNITS = {"records": "records", "day": "days", "week": "weeks", "month": "months", "total": "in total"}


def curl_line(stream: Stream, address: str) -> str:
    """A command that pushes one record, with YOUR_KEY for the key.

    Where there are records it sends the newest again. That is a duplicate, so trying it stores nothing made up.
    """
    newest = records.read(stream, records.of(stream).order_by("-time")[:1])
    time = to_datetime(int(newest.times[0])) if len(newest) else timezone.now().replace(microsecond=0)
    numbers = newest.values[0].tolist() if len(newest) else [1.0] * len(stream.features)
    values = {name: None if math.isnan(value) else value for name, value in zip(stream.features, numbers, strict=True)}
    # ASCII only, so that the line survives any terminal.
    body = json.dumps({"time": time.astimezone(stream.zone).isoformat(), "values": values})
    parts = ['-H "Authorization: Bearer YOUR_KEY"', '-H "Content-Type: application/json"', f"-d {shlex.quote(body)}"]
    return " \\\n  ".join([f"curl {shlex.quote(address)}", *parts])


@page(Rule.SIGNED_IN)
def new_stream(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    access.require_anywhere(user, Role.ADMIN)
    own = access.structures_for(user, Role.ADMIN)
    return show(request, "admin/new_stream.html", structures=own, zones=zone_names(), units=BUDGET_UNITS)


@page(Rule.ADMIN)
def stream_settings(request: HttpRequest, stream: Stream) -> HttpResponse:
    watch, left = silence.watch_of(stream), budgets.left(stream)
    usual = silence.usual_pause(watch)
    return show(
        request,
        "admin/stream_settings.html",
        stream,
        keys=stream.keys.order_by("pk"),
        curl=curl_line(stream, outside_address(request, reverse("api:records", args=[stream.slug]))),
        budget=activity.budget_in_words(describe(stream)["budget"]),
        left=left,
        allowance=stream.spent + left,
        period=budgets.period(stream),
        units=BUDGET_UNITS,
        states=states.offered(stream),
        severities=State.Severity.choices,
        features=[(name, stream.units.get(name, ""), name in stream.retired) for name in stream.features],
        structures=access.structures_for(user_of(request), Role.ADMIN),
        zones=zone_names(),
        models=MODELS,
        strategies=STRATEGIES,
        watch=watch,
        only_history=stream.record_count > 0 and watch.heard_at is None,
        usual_pause=silence.in_words(usual) if usual else "",
        learned_limit=silence.in_words(silence.learned_limit(watch)),
    )


@page(Rule.ADMIN)
def structure_settings(request: HttpRequest, structure: Structure) -> HttpResponse:
    return show(
        request,
        "admin/structure_settings.html",
        structure,
        grants=structure.grants.filter(user__is_active=True).select_related("user").order_by("user__username"),
        everywhere=users.everyone().filter(is_active=True, role__gt=Role.NONE),
        # Only the admins of all structures may list the users. Others type a colleague's name.
        names=users.everyone().filter(is_active=True) if user_of(request).role == Role.ADMIN else [],
        channels=[
            channels_api.describe(channel) | {"shown": channels.shown(channel), "title": channel.get_kind_display()}
            for channel in structure.channels.order_by("pk")
        ],
        subscribers=episodes.subscribers(structure.pk),
        send_email=settings.SEND_EMAIL,
        has_streams=structure.streams.exists(),
    )


urlpatterns = [
    path("new-stream/", new_stream, name="new-stream"),
    path("streams/<slug:stream>/settings/", stream_settings, name="stream-settings"),
    path("structures/<slug:structure>/settings/", structure_settings, name="structure-settings"),
]
