"""The pages of test campaigns."""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from labeling import access
from labeling.access import Rule
from labeling.models import Role, Structure
from labeling.pages.base import page, show, user_of
from models_engine.planning.ramps import DEFAULT_ALPHA, percent
from models_engine.planning.space import MAX_NEW_RUNS
from shm_app.studies.campaigns import results, rounds
from shm_app.studies.campaigns.api import describe
from shm_app.studies.campaigns.models import Campaign, Round
from shm_app.studies.campaigns.setups import Row, Safety, Setup

TYPED_RUNS = 100
PLOTTED_RESULTS = 4000


@page(Rule.VIEWER)
def campaign_list(request: HttpRequest, structure: Structure) -> HttpResponse:
    campaigns = structure.campaigns.annotate(results=Sum("entries__count", default=0)).order_by("-pk")
    return show(request, "campaigns/list.html", structure, campaigns=campaigns)


@page(Rule.ENGINEER)
def new_campaign(request: HttpRequest, structure: Structure, kind: str) -> HttpResponse:
    if kind not in Campaign.Kind.values:
        raise Http404
    return _setup_form(request, structure, Campaign.Kind(kind), None)


@page(Rule.ENGINEER)
def campaign_settings(request: HttpRequest, structure: Structure, campaign: int) -> HttpResponse:
    found = get_object_or_404(structure.campaigns, pk=campaign)
    return _setup_form(request, structure, Campaign.Kind(found.kind), found)


def _setup_form(
    request: HttpRequest, structure: Structure, kind: Campaign.Kind, campaign: Campaign | None
) -> HttpResponse:
    base = f"structures/{structure.slug}/campaigns/"
    data = {
        "api": base,
        "page": f"/{base}",
        "kind": kind,
        "campaign": campaign and describe(campaign),
        "safety": asdict(Safety("", alpha=DEFAULT_ALPHA)),
    }
    return show(request, "campaigns/setup.html", structure, kind=kind, campaign=campaign, data=data)


@page(Rule.VIEWER)
def one_campaign(request: HttpRequest, structure: Structure, campaign: int) -> HttpResponse:
    found = get_object_or_404(structure.campaigns, pk=campaign)
    setup, stored, latest = Setup.of(found), results.stored(found), found.rounds.last()
    proposal = latest if latest and latest.status in (Round.Status.PROPOSED, Round.Status.APPROVED) else None
    findings = latest.findings if latest else {}
    proposed = _waiting(setup, proposal, stored) if proposal else []
    shares = sum((np.array(s["shares"]) for s in findings.get("screenings", [])), np.zeros(len(setup.factors)))
    data = {
        "api": f"structures/{structure.slug}/campaigns/{found.pk}/",
        "kind": found.kind,
        "can_enter": access.role_on(user_of(request), structure.pk) >= Role.ENGINEER,
        "factors": found.setup["factors"],
        "measured": [asdict(column) for column in setup.measured],
        "strongest": sorted(np.argsort(-shares, kind="stable")[:2].tolist()),
        "count": len(stored.rows),
        "rows": stored.rows[-PLOTTED_RESULTS:],
        "proposed": proposed,
        "waiting": proposed[:TYPED_RUNS],
        "regions": findings.get("regions", []),
        "forecast": findings.get("forecast"),
    }
    names = [factor.name for factor in setup.factors]
    context = {
        "campaign": found,
        "setup": setup,
        "round": latest,
        "is_open": proposal is not None,
        "waiting": len(proposed),
        "count": len(stored.rows),
        "most_runs": MAX_NEW_RUNS,
        "entries": found.entries.select_related("user").defer("rows", "rounds", "reasons").reverse(),
        "screenings": [
            {"response": s["response"], "factors": list(zip(names, s["shares"], s["used"], strict=True))}
            for s in findings.get("screenings", [])
        ],
    }
    if setup.safety:
        margins = setup.log(stored.rows, setup.safety).safety
        data["alpha"] = setup.safety.risk_per_ramp
        data["margins"] = [None if np.isnan(margin) else margin for margin in margins[-PLOTTED_RESULTS:].tolist()]
        allowed = f"{100 * setup.safety.risk_per_ramp:.3g}%"
        context |= {"allowed": allowed, "spent": rounds.ramps_spent(found), "unsafe": int(np.sum(margins < 0))}
        if proposal:
            context |= {
                "risk": percent(proposal.risk or 0),
                "forecast": _forecast(proposal, stored.rows[-1], margins[-1]),
            }
    return show(request, "campaigns/campaign.html", structure, data=data, **context)


def _waiting(setup: Setup, proposal: Round, stored: results.Results) -> list[dict[str, Any]]:
    reasons = proposal.reasons or [""] * len(proposal.runs)
    return [{"values": proposal.runs[run], "reason": reasons[run]} for run in results.waiting(setup, proposal, stored)]


def _forecast(proposal: Round, last: Row, margin: float) -> list[list[str]]:
    """The table of a ramp: where the rig stands, and then each point with what is expected there."""
    expected: dict[str, Any] = proposal.findings["forecast"]
    inputs = len(proposal.runs[0])
    table = [["" if value is None or np.isnan(value) else f"{value:.5g}" for value in (*last[: inputs + 1], margin)]]
    for point, values in enumerate(proposal.runs):
        spreads = [_give_or_take(expected[n][point], 2 * expected[f"{n}_spread"][point]) for n in ("output", "safety")]
        table.append([f"{value:.5g}" for value in values] + spreads)
    return table


def _give_or_take(value: float, spread: float) -> str:
    decimals = int(np.clip(1 - np.floor(np.log10(spread or 1)), 0, 12))
    return f"{value:.{decimals}f} ± {spread:.{decimals}f}"


ALL = "structures/<slug:structure>/campaigns/"
urlpatterns = [
    path(ALL, campaign_list, name="campaigns"),
    path(f"{ALL}new/<slug:kind>/", new_campaign, name="new-campaign"),
    path(f"{ALL}<int:campaign>/", one_campaign, name="campaign"),
    path(f"{ALL}<int:campaign>/settings/", campaign_settings, name="campaign-settings"),
]
