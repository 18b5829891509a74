"""The online learner: it scores records, learns labels and chooses what to ask. See docs/model.md."""

from models_engine.learning.contract import (
    BAD_DATA,
    CANNOT_TELL,
    MODELS,
    NO_STATE,
    STRATEGIES,
    Budget,
    Check,
    Explanation,
    Profile,
    Records,
    Request,
    Scores,
)
from models_engine.learning.learner import Learner

__all__ = [
    "BAD_DATA",
    "CANNOT_TELL",
    "MODELS",
    "NO_STATE",
    "STRATEGIES",
    "Budget",
    "Check",
    "Explanation",
    "Learner",
    "Profile",
    "Records",
    "Request",
    "Scores",
]
