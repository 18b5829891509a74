"""The prognosis pages: a structure's fleet and models, and one stream's trend."""

from dataclasses import asdict
from importlib.util import find_spec
from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.urls import path

from labeling.access import Rule
from labeling.models import Stream, Structure
from labeling.pages.base import page, show
from shm_app.studies.prognosis import forecasts, lives
from shm_app.studies.prognosis.api import describe, describe_forecast
from shm_app.studies.prognosis.models import Forecast


@page(Rule.VIEWER)
def fleet(request: HttpRequest, structure: Structure) -> HttpResponse:
    models = [_for_plots(describe(prognosis)) for prognosis in forecasts.prognoses(structure.pk).select_related("job")]
    served = (
        Forecast.objects.filter(stream__structure=structure, prognosis__structure=structure)
        .select_related("stream", "prognosis")
        .defer("prognosis__history", "prognosis__data")
        .order_by(F("probability").desc(nulls_last=True), "stream__name")
    )
    rows = [
        {
            "forecast": forecast,
            "percent": forecast.probability and forecasts.percent(forecast.probability),
            "horizon": forecasts.model_of(forecast.prognosis.tag).early_rows,
        }
        for forecast in served
        if forecast.prognosis
    ]
    streams = structure.streams.all()
    looked_at = Forecast.objects.filter(stream__structure=structure, seen__gte=0).count()
    fitted = any(model["after"] for model in models)
    context = {"fitted": fitted, "updating": fitted and looked_at < len(streams), "lstm": bool(find_spec("torch"))}
    return show(request, "prognosis/fleet.html", structure, models=models, rows=rows, streams=streams, **context)


@page(Rule.VIEWER)
def one_stream(request: HttpRequest, stream: Stream) -> HttpResponse:
    forecast = describe_forecast(stream)
    if forecast["prognosis"] is None:
        newest = forecasts.prognoses(stream.structure_id).filter(fitted=True).first()
        return show(request, "prognosis/stream.html", stream, lacking=newest and lives.lacking(stream, newest.features))
    percent = forecast["probability"] and forecasts.percent(forecast["probability"])
    return show(
        request, "prognosis/stream.html", stream, model=_for_plots(forecast["prognosis"]), percent=percent, **forecast
    )


def _for_plots(model: dict[str, Any]) -> dict[str, Any]:
    curves = {name: asdict(model[name]) for name in ("before", "after") if model[name]}
    return model | {"curves": curves, "curves_id": f"curves-{model['id']}", "percent": round(100 * model["threshold"])}


urlpatterns = [
    path("structures/<slug:structure>/prognosis/", fleet, name="fleet-prognosis"),
    path("streams/<slug:stream>/prognosis/", one_stream, name="stream-prognosis"),
]
