"""Storing a campaign's results, and telling which proposed runs they answer."""

from dataclasses import dataclass

import numpy as np

from labeling import audit
from labeling.errors import ConflictError
from labeling.models import User
from models_engine.arrays import Ints
from models_engine.errors import InputError
from models_engine.planning.neighbours import nearest
from shm_app.studies.campaigns.campaigns import holding, supersede
from shm_app.studies.campaigns.models import Campaign, Entry, Round
from shm_app.studies.campaigns.setups import Row, Setup

MAX_RESULTS = 20_000
SAME_RUN = 0.01
"""A result this near to a proposed run, as a share of the ranges, answers it. People round, and rigs miss."""


@dataclass(frozen=True)
class Receipt:
    accepted: int
    duplicates: int
    not_run: int


@dataclass(frozen=True)
class Results:
    rows: list[Row]
    rounds: list[int | None]
    reasons: list[str]


def stored(campaign: Campaign) -> Results:
    results = Results([], [], [])
    for entry in campaign.entries.all():
        results.rows.extend(entry.rows)
        results.rounds.extend(entry.rounds)
        results.reasons.extend(entry.reasons)
    return results


def add(campaign: Campaign, user: User, rows: list[Row], origin: str = "") -> Receipt:
    """Store the rows that are new. Sending the same rows again, or a file that has grown, is harmless."""
    setup = Setup.of(campaign)
    with holding(campaign.pk) as campaign:
        if Setup.of(campaign) != setup:
            raise ConflictError("The campaign's settings have just changed. Send the results again.")
        old, run = stored(campaign), _were_run(setup, rows)
        if not run:
            raise InputError("No row has a measured value.")
        new = _continuation(old.rows, run, len(setup.factors)) if setup.safety else _unseen(old.rows, run)
        if len(old.rows) + len(new) > MAX_RESULTS:
            raise InputError(f"A campaign holds at most {MAX_RESULTS:,} results.")
        if new:
            entry = Entry(campaign=campaign, user=user, origin=origin[:200], rows=new, count=len(new))
            entry.rounds, entry.reasons = [None] * len(new), [""] * len(new)
            if setup.safety:
                _close_ramp(entry)
            else:
                _match_runs(entry, setup, old)
            setup.observed(old.rows + new)  # Refuses a nominal response with too many levels.
            entry.save()
            audit.log(user, "entered test results", campaign.structure, campaign=campaign.name, results=len(new))
    return Receipt(len(new), len(run) - len(new), len(rows) - len(run))


def remove(campaign: Campaign, user: User, entry_id: int) -> None:
    """Take back a mistaken entry. A ramp that was planned on it is no longer offered."""
    with holding(campaign.pk) as campaign:
        entry = campaign.entries.get(pk=entry_id)
        audit.log(user, "removed test results", campaign.structure, campaign=campaign.name, results=entry.count)
        entry.delete()
        if campaign.kind == Campaign.Kind.SAFE:
            supersede(campaign)
        elif (
            (latest := campaign.rounds.last()) and latest.status == Round.Status.DONE and latest.number in entry.rounds
        ):
            campaign.rounds.filter(pk=latest.pk).update(status=Round.Status.PROPOSED)


def waiting(setup: Setup, proposal: Round, results: Results) -> list[int]:
    """The positions of the round's runs that have no result yet."""
    answers = [row for row, number in zip(results.rows, results.rounds, strict=True) if number == proposal.number]
    return sorted(set(range(len(proposal.runs))) - set(_matches(setup, proposal, answers).tolist()))


def _were_run(setup: Setup, rows: list[Row]) -> list[Row]:
    measured = [not setup.measured or any(cell is not None for cell in row[len(setup.factors) :]) for row in rows]
    if setup.safety and any(measured):
        # A point without a reading is still part of the path, unless the ramp was stopped before it.
        return rows[: len(rows) - measured[::-1].index(True)]
    return [row for row, kept in zip(rows, measured, strict=True) if kept]


def _continuation(log: list[Row], rows: list[Row], inputs: int) -> list[Row]:
    """The rows after any that repeat a stretch of the log."""
    if len(rows) >= len(log) > 1 and all(old[:inputs] == new[:inputs] for old, new in zip(log, rows, strict=False)):
        for point, (old, new) in enumerate(zip(log, rows, strict=False), 1):
            if old != new and log[0][:inputs] != log[-1][:inputs]:
                raise InputError(f"These rows repeat the log, but point {point} differs. Remove the old entry first.")
    for start in (start for start, row in enumerate(log) if row == rows[0]):
        stretch = log[start : start + len(rows)]
        if stretch == rows[: len(stretch)] and (len(stretch) > 1 or start == len(log) - 1):
            return rows[len(stretch) :]
    return rows


def _unseen(old: list[Row], rows: list[Row]) -> list[Row]:
    seen = set(map(tuple, old))
    return [row for row in rows if tuple(row) not in seen]


def _close_ramp(entry: Entry) -> None:
    """New points move the rig, so any ramp that is open no longer starts where the rig stands."""
    if approved := entry.campaign.rounds.filter(status=Round.Status.APPROVED).first():
        entry.rounds = [approved.number] * entry.count
        entry.campaign.rounds.filter(pk=approved.pk).update(status=Round.Status.DONE)
    supersede(entry.campaign)


def _match_runs(entry: Entry, setup: Setup, old: Results) -> None:
    if proposal := entry.campaign.rounds.filter(status=Round.Status.PROPOSED).first():
        for row, match in enumerate(_matches(setup, proposal, entry.rows).tolist()):
            if match >= 0:
                entry.rounds[row], entry.reasons[row] = proposal.number, proposal.reasons[match]
        if not waiting(setup, proposal, Results(old.rows + entry.rows, old.rounds + entry.rounds, [])):
            entry.campaign.rounds.filter(pk=proposal.pk).update(status=Round.Status.DONE)


def _matches(setup: Setup, proposal: Round, rows: list[Row]) -> Ints:
    """For each row, the position of the proposed run that it answers, or −1. Repeats of a run are answered in turn."""
    matches = np.full(len(rows), -1)
    if rows and proposal.runs:
        proposed, run = (setup.space.coordinates(setup.runs(table)) for table in (proposal.runs, rows))
        distances, found = nearest(proposed, run)
        repeats: dict[bytes, list[int]] = {}
        for position, point in enumerate(proposed):
            repeats.setdefault(point.tobytes(), []).append(position)
        for row in np.flatnonzero(distances[:, 0] <= SAME_RUN):
            positions = repeats[proposed[found[row, 0]].tobytes()]
            matches[row] = positions.pop(0) if len(positions) > 1 else positions[0]
    return matches
