"""The questions put to engineers."""

from django.db import models
from django.utils import timezone

from labeling.models.access import User
from labeling.models.streams import Stream

SECOND_OPINION = "second opinion"
"""The one kind of query that an engineer raises. The learner names the others."""


class Query(models.Model):
    class Status(models.TextChoices):
        OPEN = "open"
        LEASED = "leased"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        WITHDRAWN = "withdrawn"

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="queries", db_index=False)
    record_id = models.BigIntegerField(db_index=True)
    kind = models.CharField(max_length=16)
    reason = models.TextField()
    evidence = models.JSONField(default=dict, help_text="The features that drive it: see `labeling.reasons`.")
    urgent = models.BooleanField(default=False)
    rank = models.IntegerField(default=0, help_text="Its place in the stream's queue.")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    raised_at = models.DateTimeField(default=timezone.now)
    raised_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    # Everyone who ever held the lease may still answer: a site visit can outlast it.
    holders = models.JSONField(default=list)
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    expires_at = models.DateTimeField(null=True)
    answered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["stream", "status"], name="query_by_status")]
        constraints = [
            models.UniqueConstraint(
                fields=["record_id"], condition=models.Q(status__in=["open", "leased"]), name="query_once"
            )
        ]

    @property
    def held(self) -> bool:
        return self.status == self.Status.LEASED and self.expires_at is not None and self.expires_at > timezone.now()
