"""The page of a stream's baseline."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from labeling import records
from labeling.access import Rule
from labeling.api.baselines import describe
from labeling.models import Stream
from labeling.pages.base import page, show
from labeling.times import to_datetime

MINUTE = 60 * 10**6


@page(Rule.VIEWER)
def baseline(request: HttpRequest, stream: Stream) -> HttpResponse:
    state, times = describe(stream), records.of(stream).order_by("time").values_list("time", flat=True)
    latest = stream.baselines.order_by("fitted").values("conditions", "start", "end").first()
    form = latest or {"conditions": [], "start": times.first() or 0, "end": times.last() or 0}
    # The form counts in minutes, and must not cut the last record off.
    start, end = to_datetime(form["start"]), to_datetime(-(-form["end"] // MINUTE) * MINUTE)
    for feature in state["fitted"]["features"] if state["fitted"] else []:
        feature["explained"] = (
            100 * (1 - (feature["residual_spread"] / feature["spread"]) ** 2) if feature["spread"] else 0
        )
        feature["unit"] = stream.units.get(feature["name"], "")
    plot = state["fitted"] and {
        "stream": stream.slug,
        "features": state["fitted"]["features"],
        "period": [state["fitted"][edge].isoformat() for edge in ("start", "end")],
    }
    context = {"conditions": form["conditions"], "start": start, "end": end, "plot": plot}
    return show(request, "baselines/baseline.html", stream, **state, **context)


urlpatterns = [path("streams/<slug:stream>/baseline/", baseline, name="baseline")]
