"""Who did what. Rows are only ever added."""

from django.db import models
from django.utils import timezone

from labeling.models.access import User
from labeling.models.streams import Stream, Structure


class Event(models.Model):
    """Outlives the stream and structure it is about, so neither key is enforced."""

    time = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    structure = models.ForeignKey(Structure, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    stream = models.ForeignKey(Stream, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    subject = models.CharField(max_length=100, blank=True, help_text="The slug of the stream or structure.")
    action = models.CharField(max_length=40)
    details = models.JSONField(default=dict)
    note = models.TextField(blank=True)
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undone_by")


class Label(models.Model):
    """What one event said of one record, in the codes of `Record.label`."""

    event = models.ForeignKey(Event, models.PROTECT, related_name="labels", db_index=False)
    record_id = models.BigIntegerField(db_index=True)
    label = models.BigIntegerField()
    previous = models.BigIntegerField()
    previous_event = models.BigIntegerField()
    applied = models.BooleanField(help_text="False for an opinion that left a colleague's label standing.")

    class Meta:
        indexes = [models.Index(fields=["event", "record_id"], name="label_by_event")]
