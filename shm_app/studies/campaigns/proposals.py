"""Running a campaign's planner. Each function gives the fields of a round."""

from typing import Any

import numpy as np

from models_engine.planning.boundaries import Goal, explore_boundaries
from models_engine.planning.gaps import fill_gaps
from models_engine.planning.ramps import Log, NoSafeRampError, RampSettings
from models_engine.planning.safe import SafePlanner
from models_engine.planning.space import Plan
from shm_app.studies.campaigns import tables
from shm_app.studies.campaigns.models import Campaign
from shm_app.studies.campaigns.setups import Row, Setup

_latest: list[SafePlanner] = []
"""The planner last used in this process. The next round of its campaign only adds a few points to it."""


def propose(campaign: Campaign, rows: list[Row], seed: int, count: int, gaps: int) -> dict[str, Any]:
    setup = Setup.of(campaign)
    if setup.safety:
        planner = _planner(setup.ramp_settings(setup.safety), setup.log(rows, setup.safety))
        outcome = _ramp(planner, seed)
        _latest[:] = [planner]
        return outcome
    runs = setup.runs(rows)
    responses = [response for response in setup.observed(rows) if np.isfinite(response.values).sum() > 1]
    if campaign.kind == Campaign.Kind.GAPS or not responses:
        return _runs(setup, fill_gaps(setup.space, runs, count, seed))
    known = {response.name for response in responses}
    goals = [Goal(r.name, tables.target(r.goal)) for r in setup.responses if r.goal and r.name in known]
    plan = explore_boundaries(setup.space, runs, responses, count, goals=goals, gaps=gaps, seed=seed)
    screenings = [
        {"response": s.response, "shares": s.shares.tolist(), "used": s.used.tolist()} for s in plan.screenings
    ]
    return _runs(setup, plan) | {"findings": {"screenings": screenings}}


def _runs(setup: Setup, plan: Plan) -> dict[str, Any]:
    columns = tables.columns(setup.factors, plan.runs).values()
    return {"runs": [list(row) for row in zip(*columns, strict=True)], "reasons": list(plan.reasons)}


def _planner(settings: RampSettings, log: Log) -> SafePlanner:
    try:
        planner = _latest.pop()  # Taken, so that no other thread can use it meanwhile.
    except IndexError:
        return SafePlanner(settings, log)
    known = len(planner.log)
    if planner.settings != settings or not log.starts_with(planner.log):
        return SafePlanner(settings, log)
    if len(log) > known:
        planner.observe(Log(log.inputs[known:], log.output[known:], log.safety[known:]))
    return planner


def _ramp(planner: SafePlanner, seed: int) -> dict[str, Any]:
    findings: dict[str, Any] = {"regions": _regions(planner)}
    try:
        ramp = planner.propose(seed)
    except NoSafeRampError as error:
        return {"refusal": str(error), "findings": findings}
    names = ("output", "output_spread", "safety", "safety_spread")
    findings["forecast"] = {name: getattr(ramp, name).tolist() for name in names}
    findings["headroom"] = ramp.headroom
    return {"runs": ramp.points.tolist(), "risk": ramp.risk, "findings": findings}


def _regions(planner: SafePlanner) -> list[dict[str, Any]]:
    """The risk of steady inputs, over the first input and each other one, with the rest as at the last point."""
    space, last = planner.space, planner.log.inputs[-1]
    axes = np.linspace(space.low, space.high, 51 if len(last) <= 2 else 27).T
    regions = []
    for other in range(1, len(last)) or [0]:
        grid = np.tile(last, (axes.shape[1] if other else 1, axes.shape[1], 1))
        grid[..., other] = axes[other][: len(grid), None]
        grid[..., 0] = axes[0]
        risks = np.char.mod("%.3g", [planner.holding_risks(row) for row in grid]).astype(float)
        regions.append({"input": other, "x": axes[0].tolist(), "y": axes[other].tolist(), "risks": risks.tolist()})
    return regions
