"""Where runs start, and which of them is kept."""
