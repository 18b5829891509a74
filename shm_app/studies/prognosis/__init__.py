"""The prognosis study."""
