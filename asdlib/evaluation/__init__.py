"""Folds, the two protocols, metrics and intervals, and the runner that does the fits."""
