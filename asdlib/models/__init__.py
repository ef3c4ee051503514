"""Other classifiers of connectivity: two of the paper's rivals, and two of ours."""
