"""One alert per episode: noticing it, recording it and sending it. See docs/alerts.md."""

from labeling.alerts import delivery, silence
from labeling.alerts.episodes import begin, end
from labeling.alerts.signs import is_current, review

__all__ = ["begin", "end", "is_current", "review", "sweep"]


def sweep() -> None:
    """Notice silent sensors, and deliver the alerts that are due. Several workers may do this at once."""
    silence.notice_overdue()
    delivery.send_due()
