"""Who may call, and with which rights. Only a hash of each token, key and link is stored."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from labeling.models.streams import Stream, Structure


class Role(models.IntegerChoices):
    """Each role includes those below it."""

    NONE = 0, "none"
    VIEWER = 1, "viewer"
    ENGINEER = 2, "engineer"
    ADMIN = 3, "admin"


class User(AbstractUser):
    role = models.SmallIntegerField(choices=Role, default=Role.NONE, help_text="The role on every structure.")
    email_alerts = models.BooleanField(default=False, help_text="Whether their structures' alerts are mailed to them.")


class Grant(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="grants")
    structure = models.ForeignKey(Structure, models.CASCADE, related_name="grants")
    role = models.SmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "structure"], name="grant_once")]


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)


class SensorKey(models.Model):
    stream = models.ForeignKey(Stream, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)


class Link(models.Model):
    """An address that works once, and stands in for a password."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first-admin"
        SIGN_IN = "sign-in-once"
        PASSWORD = "set-password"

    purpose = models.CharField(max_length=16, choices=Purpose)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
