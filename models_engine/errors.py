"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, in words fit to show to the user."""
