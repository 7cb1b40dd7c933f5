"""What a fit leaves behind, and what can be done with it on new rows."""
