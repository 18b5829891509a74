"""Tables for summaries."""
