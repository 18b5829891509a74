"""Refusals that depend on what is stored, not on the input alone."""

from models_engine.errors import InputError


class ConflictError(InputError):
    """The request is well formed, but someone or something else got there first. The API answers 409."""
