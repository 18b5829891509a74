"""Test campaigns: the app proposes a round, the engineer runs it and enters the results, and the models update."""
