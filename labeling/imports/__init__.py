"""Importing files: `loading` stores one, `undo` takes it back, and `claims` keeps undo from losing records."""
