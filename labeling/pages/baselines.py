"""The page of a stream's baseline."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path

from labeling import records
from labeling.access import Rule
from labeling.api.baselines import describe
from labeling.models import State, Stream
from labeling.models.records import NO_LABEL
from labeling.pages.base import page, show
from labeling.times import to_datetime

MINUTE = 60 * 10**6


@page(Rule.VIEWER)
def baseline(request: HttpRequest, stream: Stream) -> HttpResponse:
    state, plot = describe(stream), None
    if fitted := state["fitted"]:
        for feature in fitted["features"]:
            left = feature["residual_spread"] / feature["spread"] if feature["spread"] else 1
            feature |= {"explained": 100 * (1 - left**2), "unit": stream.units.get(feature["name"], "")}
        period = [fitted[edge].isoformat() for edge in ("start", "end")]
        plot = {"stream": stream.slug, "features": fitted["features"], "period": period}
    form = stream.baselines.order_by("fitted").values("conditions", "start", "end").first() or _suggestion(stream)
    shown = {"conditions": form["conditions"], "start": to_datetime(form["start"]), "end": to_datetime(form["end"])}
    return show(request, "baselines/baseline.html", stream, plot=plot, **state, **shown)


def _suggestion(stream: Stream) -> dict[str, Any]:
    """From the first record up to the first fault that has a label, or else through the last."""
    times = records.of(stream).order_by("time").values_list("time", flat=True)
    faults = list(stream.states.exclude(severity=State.Severity.NORMAL).values_list("pk", flat=True))
    labeled = times.exclude(label=NO_LABEL).filter(label__in=faults).first()
    # The fault began before it was labeled. The form drops the seconds.
    end = times.filter(time__lt=labeled).exclude(state__in=faults).last() if labeled else (times.last() or 0) + MINUTE
    return {"conditions": [], "start": times.first() or 0, "end": end or 0}


urlpatterns = [path("streams/<slug:stream>/baseline/", baseline, name="baseline")]
