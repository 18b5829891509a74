"""Creating, changing and deleting campaigns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from labeling import audit
from labeling.errors import ConflictError
from labeling.locks import writing
from labeling.models import Structure, User
from shm_app.studies.campaigns.models import Campaign, Round
from shm_app.studies.campaigns.setups import Setup


@contextmanager
def holding(campaign_id: int) -> Iterator[Campaign]:
    """A transaction that holds the campaign, freshly read."""
    with writing():
        yield Campaign.objects.select_for_update().get(pk=campaign_id)


def create(structure: Structure, user: User, name: str, kind: str, setup: Setup) -> Campaign:
    setup.check(kind)
    with writing():
        campaign = Campaign.objects.create(structure=structure, name=name, kind=kind, setup=asdict(setup))
        audit.log(user, "created a test campaign", structure, campaign=name, kind=kind)
    return campaign


def change(campaign: Campaign, user: User, name: str, setup: Setup) -> Campaign:
    """Bounds, rules, goals and risks may change at any time. The columns are fixed once there are rounds or results."""
    setup.check(campaign.kind)
    with holding(campaign.pk) as campaign:
        old = Setup.of(campaign)
        if (campaign.entries.exists() or campaign.rounds.exists()) and not _reads_rows_of(setup, old):
            raise ConflictError("The campaign has begun, so its columns and levels must stay. Levels may be added.")
        if setup != old:
            supersede(campaign)
        campaign.name, campaign.setup = name, asdict(setup)
        campaign.save()
        audit.log(user, "changed a test campaign", campaign.structure, campaign=name, setup=campaign.setup)
    return campaign


def delete(campaign: Campaign, user: User) -> None:
    with holding(campaign.pk) as campaign:
        audit.log(user, "deleted a test campaign", campaign.structure, campaign=campaign.name)
        campaign.delete()


def supersede(campaign: Campaign) -> None:
    """Close the open round, because what it was planned on has changed."""
    campaign.rounds.filter(status__in=Round.OPEN).update(status=Round.Status.SUPERSEDED)


def _reads_rows_of(new: Setup, old: Setup) -> bool:
    def shape(setup: Setup) -> tuple[object, ...]:
        return setup.names, [bool(f.levels) for f in setup.factors], [column.nominal for column in setup.measured]

    return shape(new) == shape(old) and all(
        set(before.levels) <= set(after.levels) for before, after in zip(old.factors, new.factors, strict=True)
    )
