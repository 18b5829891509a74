"""Tables for alerts."""
