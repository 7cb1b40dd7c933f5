"""Check an installed ckmeans: both algorithms, on each instruction set, and the commands."""

import importlib.util
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from scipy.io import savemat
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import ckmeans
from ckmeans import kernels

package = Path(ckmeans.__file__).parent
assert "site-packages" in package.parts, f"{package} is a checkout, not an installed copy"
assert (package / "py.typed").exists() and (package / "kernels" / "assign.pyi").exists()
assert importlib.util.find_spec("oct2py") is None

X, species = load_iris(return_X_y=True)
staff = [["A", {"M", "C"}], ["A", "M"], ["B", "F"], ["B", {"F": 0.8, None: 0.2}]] * 40
for name in kernels.available_isas():
    kernels.use_isa(name)
    assert adjusted_rand_score(species, ckmeans.kmeans_adaptatif_pondere(X, 3)[0]) > 0.85
    model = ckmeans.AdaptiveKMeans(3, random_state=0).fit(X)
    assert adjusted_rand_score(species, model.labels_) > 0.85
    model = ckmeans.BeliefKModes(2, random_state=0).fit(staff)
    assert adjusted_rand_score([0, 0, 1, 1] * 40, model.labels_) == 1

with tempfile.TemporaryDirectory() as folder:
    np.savetxt(Path(folder, "in.csv"), X, "%g", ",", header="a,b,c,d", comments="")
    command = [Path(sysconfig.get_path("scripts"), "ckmeans"), "fit", "in.csv", "-k", "3"]
    subprocess.run([*command, "--out", "out.csv"], cwd=folder, check=True, capture_output=True)
    labels = np.loadtxt(Path(folder, "out.csv"), delimiter=",", skiprows=1)[:, -1]
    assert adjusted_rand_score(species, labels) > 0.85

for file in (
    "matlab/drop_in/private/call_ckmeans.m",
    "parity/recorder/ckmeans_record.m",
    "parity/reference/stand_ins/randperm.m",
    "parity/run_weighted.m",
):
    assert (package / file).is_file(), f"{file} is not installed"
with tempfile.TemporaryDirectory() as folder:
    names = "etiquettes", "centroids", "poids", "historique_critere"
    saved = Path(folder, "run.mat")
    savemat(saved, dict(zip(names, ckmeans.kmeans_adaptatif_pondere(X, 3), strict=True)))
    assert ckmeans.parity.compare(X, against=saved)
    assert not ckmeans.parity.compare(X, beta=3, against=saved)

print(f"ok on Python {sys.version.split()[0]}, NumPy {np.__version__}:", *kernels.available_isas())
