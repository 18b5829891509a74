"""Long work that must not hold up a request or the scoring."""

from django.db import models
from django.utils import timezone

from labeling.models.access import User
from labeling.models.streams import Structure


class Job(models.Model):
    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    structure = models.ForeignKey(Structure, models.CASCADE, related_name="jobs")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    function = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=8, choices=Status, default=Status.WAITING, db_index=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    alive_at = models.DateTimeField(null=True)
