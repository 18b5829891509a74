"""Alerts, what they are worked out from, and where they are sent."""

from django.db import models
from django.utils import timezone

from labeling.models.access import User
from labeling.models.streams import Stream, Structure


class Alert(models.Model):
    """One episode. It is ongoing until its cause ends, and open until someone acknowledges it."""

    class Kind(models.TextChoices):
        SEVERE = "severe", "Severe state"
        UNFAMILIAR = "unfamiliar", "Unfamiliar records"
        SILENT = "silent", "Silent sensor"
        BUDGET = "budget", "Urgent query without budget"
        PROGNOSIS = "prognosis", "Risk of failure"

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="alerts")
    kind = models.CharField(max_length=16, choices=Kind)
    about = models.BigIntegerField(default=0, help_text="Tells episodes of one kind apart, such as a state's id.")
    message = models.TextField()
    record_id = models.BigIntegerField(null=True)
    raised_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    note = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["stream"], condition=models.Q(acknowledged_at=None), name="alert_open")]
        constraints = [
            models.UniqueConstraint(
                fields=["stream", "kind", "about"], condition=models.Q(ended_at=None), name="alert_once"
            )
        ]


class Watch(models.Model):
    """What the alerts remember of a stream between steps. It is written under the stream's lock."""

    stream = models.OneToOneField(Stream, models.CASCADE, primary_key=True, related_name="+")
    latest = models.BigIntegerField(default=0, help_text="The time of the newest record seen.")
    run = models.PositiveSmallIntegerField(default=0, help_text="Unfamiliar records in a row.")
    episodes = models.JSONField(default=dict, help_text="For each: its last sign's time, and the records since.")

    heard_at = models.DateTimeField(null=True, help_text="When current records last arrived, to the minute.")
    pauses = models.JSONField(default=list, help_text="The longest lately: when each ended, and its minutes.")
    silence_minutes = models.PositiveIntegerField(null=True, help_text="An admin's limit. Zero is never.")
    silent_at = models.DateTimeField(null=True, db_index=True, help_text="When it will count as silent.")


class Channel(models.Model):
    class Kind(models.TextChoices):
        EMAIL = "email", "E-mail"
        WEBHOOK = "webhook", "Webhook"

    structure = models.ForeignKey(Structure, models.CASCADE, related_name="channels")
    kind = models.CharField(max_length=8, choices=Kind)
    address = models.CharField(max_length=1000)
    secret = models.CharField(max_length=64, blank=True, help_text="Signs a webhook, so it cannot be kept as a hash.")


class Delivery(models.Model):
    """One alert on its way to a channel, or to a user who asked for e-mail."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="deliveries")
    address = models.CharField(max_length=1000)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="Null once sent or given up."
    )
    sent_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
