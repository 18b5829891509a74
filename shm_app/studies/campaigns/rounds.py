"""Asking for a round, planning it in the background, and approving or rejecting it."""

from contextlib import suppress

from labeling import audit, jobs
from labeling.errors import ConflictError
from labeling.models import User
from models_engine.errors import InputError
from models_engine.planning.space import check_count
from shm_app.studies.campaigns import results
from shm_app.studies.campaigns.campaigns import holding, supersede
from shm_app.studies.campaigns.models import Campaign, Round
from shm_app.studies.campaigns.setups import Setup


def request(campaign: Campaign, user: User, runs: int | None = None, gaps: int = 0) -> Round:
    with holding(campaign.pk) as campaign:
        if safety := Setup.of(campaign).safety:
            if runs is not None or gaps:
                raise InputError("A safe campaign proposes one ramp at a time, so it takes no number of runs.")
            if campaign.rounds.filter(status=Round.Status.APPROVED).exists():
                raise ConflictError("A ramp is approved. Enter its results, or reject it if it was not run.")
            if safety.ramps is not None and ramps_spent(campaign) >= safety.ramps:
                raise ConflictError(f"The total risk was shared among {safety.ramps} ramps, and all are used.")
        else:
            check_count(runs or 0)
            if gaps > (runs or 0):
                raise InputError("There cannot be more gap-filling runs than runs.")
        supersede(campaign)
        proposal = Round.objects.create(campaign=campaign, number=campaign.rounds.count() + 1)
        proposal.job = jobs.start(plan, campaign.structure_id, user, round_id=proposal.pk, runs=runs, gaps=gaps)
        proposal.save()
    return proposal


def plan(progress: jobs.Progress, round_id: int, runs: int | None, gaps: int) -> None:
    """The background job. Its answer is dropped if the round was closed meanwhile."""
    from shm_app.studies.campaigns import proposals  # The planners stay out of the idle server's memory.

    planning = Round.objects.filter(pk=round_id, status=Round.Status.PLANNING)
    if proposal := planning.select_related("campaign").first():
        campaign = proposal.campaign
        rows = results.stored(campaign).rows
        progress(0.2)
        try:
            outcome = proposals.propose(campaign, rows, proposal.number - 1, runs or 0, gaps)
        except InputError as error:
            outcome = {"refusal": str(error)}
        with suppress(Campaign.DoesNotExist), holding(campaign.pk):
            planning.update(status=Round.Status.REFUSED if "refusal" in outcome else Round.Status.PROPOSED, **outcome)


def approve(campaign: Campaign, user: User, number: int) -> Round:
    with holding(campaign.pk) as campaign:
        proposal = campaign.rounds.get(number=number)
        if campaign.kind != Campaign.Kind.SAFE:
            raise InputError("Only ramps need approval.")
        if proposal.status == Round.Status.PROPOSED:
            proposal.status, proposal.approved_by = Round.Status.APPROVED, user
            proposal.save()
            audit.log(
                user,
                "approved a test ramp",
                campaign.structure,
                campaign=campaign.name,
                round=number,
                risk=proposal.risk,
            )
        elif proposal.status != Round.Status.APPROVED:
            raise ConflictError(f"This ramp is {proposal.status}, so it cannot be approved. Ask for a new one.")
    return proposal


def reject(campaign: Campaign, user: User, number: int) -> Round:
    """Close a round that will not be run."""
    with holding(campaign.pk) as campaign:
        proposal = campaign.rounds.get(number=number)
        if proposal.status in Round.OPEN:
            proposal.status = Round.Status.REJECTED
            proposal.save()
            audit.log(user, "rejected a test round", campaign.structure, campaign=campaign.name, round=number)
        elif proposal.status != Round.Status.REJECTED:
            raise ConflictError(f"This round is already {proposal.status}.")
    return proposal


def ramps_spent(campaign: Campaign) -> int:
    """Ramps that were approved and may have been run."""
    return campaign.rounds.exclude(approved_by=None).exclude(status=Round.Status.REJECTED).count()
