"""Work beside the labeling loop: prognosis and test campaigns."""
