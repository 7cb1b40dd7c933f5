"""The `ckmeans` command."""
