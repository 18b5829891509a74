"""Baselines: what the conditions explain of each feature."""

from labeling.models import Stream
from models_engine.learning import Records


def compensate(stream: Stream, records: Records) -> Records:
    """The records with each feature replaced by what the stream's baseline leaves unexplained."""
    raise NotImplementedError
