"""Say what sets the clusters of a fitted model apart."""
