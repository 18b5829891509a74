"""A campaign's results and rounds as CSV."""

from typing import Any

from labeling.errors import ConflictError
from labeling.spreadsheets import write_csv
from shm_app.studies.campaigns import results, tables
from shm_app.studies.campaigns.models import Campaign, Round
from shm_app.studies.campaigns.setups import Row, Setup


def results_csv(campaign: Campaign) -> bytes:
    setup, stored = Setup.of(campaign), results.stored(campaign)
    columns = tables.with_column(_named(setup, stored.rows), "round", stored.rounds)
    return write_csv(columns if setup.safety else tables.with_column(columns, "reason", stored.reasons))


def round_csv(campaign: Campaign, proposal: Round) -> bytes:
    setup = Setup.of(campaign)
    # A file goes to the rig. An old ramp would start from where the rig no longer stands.
    if setup.safety and proposal.status != Round.Status.APPROVED:
        raise ConflictError(f"This ramp is {proposal.status}. Only an approved ramp can be downloaded.")
    if not proposal.runs:
        raise ConflictError(f"This round is {proposal.status}, and has no runs.")
    columns = _named(setup, [run + [None] * len(setup.measured) for run in proposal.runs])
    return write_csv(columns if setup.safety else tables.with_column(columns, "reason", proposal.reasons))


def _named(setup: Setup, rows: list[Row]) -> dict[str, list[Any]]:
    return {name: [row[position] for row in rows] for position, name in enumerate(setup.names)}
