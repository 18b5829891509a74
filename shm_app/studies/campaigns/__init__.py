"""The campaigns study."""
