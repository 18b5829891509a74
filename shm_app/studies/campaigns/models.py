"""Tables for campaigns."""
