"""The command line's files: reading tables, typing their columns, and writing them back."""
