"""Records, and the learner that has seen them."""

from django.db import models

from labeling.models.streams import Stream

NO_LABEL = 0
"""Otherwise `Record.label` is a state's id, or the learner's CANNOT_TELL or BAD_DATA."""


class Record(models.Model):
    """Read and written in columns, by `labeling.records`. States are plain ids, to spare each row the key checks."""

    stream = models.ForeignKey(Stream, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    time = models.BigIntegerField(help_text="Microseconds since 1970, UTC.")
    digest = models.BigIntegerField()
    data = models.BinaryField()

    label = models.BigIntegerField(db_default=NO_LABEL)
    label_event = models.BigIntegerField(db_default=0, help_text="The event that gave the label.")
    taught = models.BigIntegerField(db_default=NO_LABEL, help_text="The label as the learner knows it.")

    state = models.BigIntegerField(db_default=0)
    probability = models.FloatField(null=True)
    novelty = models.FloatField(null=True)
    arrival_state = models.BigIntegerField(db_default=0)
    arrival_probability = models.FloatField(null=True)
    arrival_novelty = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stream", "time", "digest"], name="record_once")]
        indexes = [
            models.Index(fields=["id"], condition=~models.Q(label=models.F("taught")), name="record_unlearned"),
            models.Index(fields=["stream", "time"], condition=~models.Q(label=NO_LABEL), name="record_labeled"),
        ]


class Checkpoint(models.Model):
    """A saved learner. It knows every taught label, but may lag a few unlabeled records behind `Stream.scored`."""

    stream = models.OneToOneField(Stream, models.CASCADE, primary_key=True, related_name="+")
    scored = models.BigIntegerField()
    data = models.BinaryField()
