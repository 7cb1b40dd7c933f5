"""Lloyd's algorithm with column weights: k-means, K-modes, Belief K-modes and K-prototypes."""
