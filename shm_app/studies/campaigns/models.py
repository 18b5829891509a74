"""A campaign, the rounds proposed for it, and its results."""

from django.db import models
from django.utils import timezone

from labeling.models import Job, Structure, User


class Campaign(models.Model):
    """Every write to a campaign's rounds or results first locks this row."""

    class Kind(models.TextChoices):
        SAFE = "safe", "Safe excitation"
        BOUNDARY = "boundary", "Boundary exploration"
        GAPS = "gaps", "Gap filling"

    structure = models.ForeignKey(Structure, models.CASCADE, related_name="campaigns")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=8, choices=Kind)
    # A `setups.Setup`, as JSON.
    setup = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]


class Round(models.Model):
    """One proposal: a batch of runs, or a ramp. Only a campaign's latest round can be open."""

    class Status(models.TextChoices):
        PLANNING = "planning"
        PROPOSED = "proposed"
        APPROVED = "approved"
        DONE = "done"
        REJECTED = "rejected"
        SUPERSEDED = "superseded"
        REFUSED = "refused"

    OPEN = (Status.PLANNING, Status.PROPOSED, Status.APPROVED)

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="rounds")
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.PLANNING)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # A row of factor values for each run or point, and for runs, a reason each.
    runs = models.JSONField(default=list)
    reasons = models.JSONField(default=list)
    risk = models.FloatField(null=True)
    refusal = models.TextField(blank=True)
    # What the models said: the screening of factors, or the forecast along the ramp and the safe region.
    findings = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="one_round_of_a_number")]


class Entry(models.Model):
    """Results that were entered or uploaded together."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="entries")
    # Each row holds the setup's columns in order: a number, a level or null.
    rows = models.JSONField()
    # For each row, the round that proposed it and why, or null and "".
    rounds = models.JSONField()
    reasons = models.JSONField()
    count = models.PositiveIntegerField()
    origin = models.CharField(max_length=200, blank=True)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
