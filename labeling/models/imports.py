"""Imported files, and which records each of them vouches for."""

from django.db import models
from django.utils import timezone

from labeling.models.access import User
from labeling.models.jobs import Job
from labeling.models.streams import Stream


class Upload(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="uploads")
    name = models.CharField(max_length=200)
    size = models.BigIntegerField()
    started_at = models.DateTimeField(default=timezone.now)


class FilePart(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="part_once")]


class Import(models.Model):
    class Status(models.TextChoices):
        IMPORTING = "importing"
        IMPORTED = "imported"
        FAILED = "failed"
        UNDOING = "undoing"
        UNDONE = "undone"

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="imports")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+", help_text="None for a command.")
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="imports")
    name = models.CharField(max_length=200)
    status = models.CharField(max_length=10, choices=Status, default=Status.IMPORTING)
    started_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)
    notes = models.JSONField(default=list)

    batches = models.PositiveIntegerField(default=0, help_text="How many are stored; an interrupted job goes on there.")
    accepted = models.BigIntegerField(default=0)
    duplicates = models.BigIntegerField(default=0)
    rejected = models.BigIntegerField(default=0)
    rejections = models.JSONField(default=list, help_text="The first of them, as pairs of row and cause.")
    label_events = models.JSONField(default=list)

    # The stretch of time that was set aside for a file without dates.
    first_time = models.BigIntegerField(null=True)
    last_time = models.BigIntegerField(null=True)

    removed = models.BigIntegerField(default=0, help_text="Records that undoing it deleted.")
    kept_labeled = models.BigIntegerField(default=0, help_text="Records it left because someone has labeled them.")
    kept_shared = models.BigIntegerField(default=0, help_text="Records it left because others sent them too.")

    class Meta:
        ordering = ["-pk"]


class Claim(models.Model):
    """A run of record ids whose sender was told that they are stored. Without an import, they were pushed."""

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="+", db_index=False)
    by = models.ForeignKey(Import, models.CASCADE, null=True, related_name="claims")
    first = models.BigIntegerField()
    last = models.BigIntegerField()
    created = models.BooleanField(help_text="False where the records were there already.")
    labeled = models.BooleanField(help_text="They came with labels.")

    class Meta:
        indexes = [models.Index(fields=["stream", "last"], name="claim_by_end")]
