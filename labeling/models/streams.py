"""Structures, their streams, and the states a stream can be in."""

from zoneinfo import ZoneInfo

from django.db import models
from django.utils import timezone

IDS_PER_STREAM = 10**10
"""Stream n numbers its records upward from n × this, so that a range of ids is a stretch of one stream."""


class Structure(models.Model):
    slug = models.SlugField(max_length=100, unique=True)
    name = models.CharField(max_length=200)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name


class Stream(models.Model):
    """Every write to a stream, its records or its queries first locks this row: see `labeling.locks`."""

    class Unit(models.TextChoices):
        RECORDS = "records"
        DAY = "day"
        WEEK = "week"
        MONTH = "month"
        TOTAL = "total"

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="streams")
    slug = models.SlugField(max_length=100, unique=True)
    name = models.CharField(max_length=200)
    # Features are only ever appended, because a record stores its values by position.
    features = models.JSONField()
    units = models.JSONField(default=dict)
    retired = models.JSONField(default=list)
    time_zone = models.CharField(max_length=64, default="UTC")
    instructions = models.TextField(blank=True)
    model = models.CharField(max_length=16, default="auto")
    strategy = models.CharField(max_length=16, default="auto")
    compensated = models.BooleanField(default=False, help_text="Whether the learner sees a baseline's residuals.")

    budget_labels = models.PositiveIntegerField(default=2)
    budget_per = models.PositiveIntegerField(default=100)
    budget_unit = models.CharField(max_length=8, choices=Unit, default=Unit.RECORDS)
    budget_cap = models.PositiveIntegerField(null=True)
    budget_since = models.DateTimeField(default=timezone.now)
    budget_offset = models.BigIntegerField(default=0, help_text="Allowance gained or lost apart from the rate.")
    budget_extra = models.PositiveBigIntegerField(default=0, help_text="Top-ups not yet spent.")
    spent = models.PositiveIntegerField(default=0, help_text="Answered queries.")

    record_count = models.BigIntegerField(default=0)
    label_count = models.BigIntegerField(default=0)
    heard_at = models.DateTimeField(null=True, help_text="When records last arrived.")

    # These count record ids from `first_id`.
    stored = models.BigIntegerField(default=0, help_text="The last record stored.")
    scored = models.BigIntegerField(default=0, help_text="The last record the learner has seen. A rebuild resets it.")
    arrived = models.BigIntegerField(default=0, help_text="The last record ever scored.")
    stateless = models.BigIntegerField(default=0, help_text="The last record that arrived before any state was known.")
    revisited = models.BigIntegerField(default=0, help_text="How far those have been scored again since.")

    changes = models.BigIntegerField(default=0, help_text="Counts the writes that call for background work.")
    caught_up = models.BigIntegerField(default=0, help_text="The value of `changes` that is fully dealt with.")
    waiting_since = models.DateTimeField(null=True, help_text="No pending work is older than this.")
    steps = models.BigIntegerField(default=0, help_text="A step commits only if this is still what it began with.")
    checkpoint_tag = models.CharField(max_length=32, blank=True)
    due_at = models.DateTimeField(null=True, help_text="When a lease ends, budget accrues or a failure is retried.")
    failure = models.TextField(blank=True)

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    def owns(self, record_id: int) -> bool:
        return record_id // IDS_PER_STREAM == self.pk

    @property
    def first_id(self) -> int:
        """Just below the id of the stream's first record."""
        return self.pk * IDS_PER_STREAM

    @property
    def settled(self) -> bool:
        return self.changes == self.caught_up

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class State(models.Model):
    class Severity(models.TextChoices):
        NORMAL = "normal"
        WATCH = "watch"
        SEVERE = "severe"
        FAILURE = "failure"

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="states")
    name = models.CharField(max_length=100)
    key = models.TextField(null=True, help_text="The name without regard to case and spacing.")
    colour = models.CharField(max_length=7)
    severity = models.CharField(max_length=8, choices=Severity, default=Severity.NORMAL)
    withdrawn = models.BooleanField(default=False, help_text="The label that named it was undone, as with a typo.")
    # A merged state stays, so that the history keeps its name and a label with that name finds its heir.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["stream", "key"], name="state_name_once")]

    def __str__(self) -> str:
        return self.name
