"""Cluster quality, averaged over seeds."""
