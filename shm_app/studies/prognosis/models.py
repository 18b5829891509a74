"""Tables for prognosis."""
