"""Raising one alert per episode."""

from labeling.alerts.episodes import begin, end
from labeling.models import Stream
from labeling.records import Rows
from models_engine.learning import Request


def review(stream: Stream, arrivals: Rows, blocked: list[Request]) -> None:
    """Look at records scored for the first time, and at urgent queries the budget blocks. The stream is locked."""


def sweep() -> None:
    """Notice silent sensors, and deliver the alerts that are due."""


__all__ = ["begin", "end", "review", "sweep"]
