"""Registers the tables of each study with Django."""

from shm_app.studies.campaigns import models as campaigns
from shm_app.studies.prognosis import models as prognosis

__all__ = ["campaigns", "prognosis"]
