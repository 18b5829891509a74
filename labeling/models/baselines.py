"""Tables for baselines."""
