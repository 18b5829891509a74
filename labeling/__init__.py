"""Streams, records, queries and labels: the Django app."""
