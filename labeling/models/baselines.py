"""Baselines: what a stream's conditions explain of its other features."""

import uuid

from django.db import models

from labeling.models.jobs import Job
from labeling.models.streams import Stream


class Baseline(models.Model):
    """A stream has at most one that is fitted, and one that is to replace it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="baselines")
    conditions = models.JSONField()
    start = models.BigIntegerField(help_text="Of the healthy period, like a record's time. Both ends are included.")
    end = models.BigIntegerField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    fitted = models.BooleanField(default=False)
    records = models.IntegerField(default=0)
    data = models.BinaryField(default=b"")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "fitted"], name="baseline_once")]
