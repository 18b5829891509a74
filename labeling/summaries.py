"""Summaries of blocks of records, which keep pages quick at any length of history."""

from labeling.models import Stream
from models_engine.arrays import Ints


def refresh(stream: Stream, ids: Ints) -> None:
    """Bring up to date the summaries of records whose state or label has changed. The stream is locked."""
