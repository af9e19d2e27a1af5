"""Learning curves: a grid of runs, their results, and what they say about labour."""
