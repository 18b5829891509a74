"""The tables. Importing each module here registers its models with Django."""

from labeling.models import alerts, baselines, imports, summaries
from labeling.models.access import Grant, Role, SensorKey, Token, User
from labeling.models.history import Event, Label
from labeling.models.jobs import Job
from labeling.models.queries import Query
from labeling.models.records import Checkpoint, Record
from labeling.models.streams import State, Stream, Structure

__all__ = [
    "Checkpoint",
    "Event",
    "Grant",
    "Job",
    "Label",
    "Query",
    "Record",
    "Role",
    "SensorKey",
    "State",
    "Stream",
    "Structure",
    "Token",
    "User",
    "alerts",
    "baselines",
    "imports",
    "summaries",
]
