"""Check that MATLAB code and the library give the same outputs. See docs/parity.md.

Examples
--------
Run the MATLAB code in Octave, or compare with outputs that it saved, as here.

>>> from scipy.io import savemat
>>> from ckmeans import kmeans_adaptatif_pondere, parity
>>> X = [[0, 0], [2, 4], [100, 100], [102, 104]]
>>> names = "etiquettes", "centroids", "poids", "historique_critere"
>>> savemat("run.mat", dict(zip(names, kmeans_adaptatif_pondere(X, 2))))
>>> bool(parity.compare(X, against="run.mat"))
True
"""

from .comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
