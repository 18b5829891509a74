"""Playing a labeled file through the learner, to see what a budget buys. It needs no Django."""
