"""Sums over rows that any algorithm can use: of each cluster, and of the whole table."""
