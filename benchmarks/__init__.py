"""Speed and quality of ckmeans beside its peers. See README.md in this folder."""
