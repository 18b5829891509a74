"""Models of the probability of failure, and what they last said of each stream."""

import uuid

from django.db import models
from django.utils import timezone

from labeling.models import Job, Stream, Structure


class Prognosis(models.Model):
    """It serves each of the structure's streams that has its features, unless a newer one does."""

    structure = models.ForeignKey(Structure, models.CASCADE, related_name="prognoses")
    tag = models.UUIDField(default=uuid.uuid4, unique=True, help_text="Names the model in caches. Ids can recur.")
    origin = models.CharField(max_length=200, blank=True, help_text="The uploaded file's name. Blank means streams.")
    history = models.BinaryField(default=b"", help_text="The uploaded file, until it is fitted.")
    horizon = models.PositiveIntegerField()
    kind = models.CharField(max_length=8)
    threshold = models.FloatField(default=0.5)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    fitted = models.BooleanField(default=False)
    features = models.JSONField(default=list)
    units = models.IntegerField(default=0)
    failures = models.IntegerField(default=0)
    data = models.BinaryField(default=b"")

    class Meta:
        ordering = ["-pk"]


class Forecast(models.Model):
    stream = models.OneToOneField(Stream, models.CASCADE, primary_key=True, related_name="forecast")
    since_new = models.BooleanField(default=True, help_text="Whether the stream's first records show a new unit.")
    prognosis = models.ForeignKey(Prognosis, models.SET_NULL, null=True, related_name="forecasts")
    probability = models.FloatField(null=True)
    failed = models.BooleanField(default=False)
    seen = models.BigIntegerField(default=-1, help_text="The value of `Stream.changes` that this reflects.")
    updated_at = models.DateTimeField(null=True)
