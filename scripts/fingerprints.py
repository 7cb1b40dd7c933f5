"""Print a hash of each of many seeded fits, to show that a change leaves every bit as it was.

Run it under two builds, and compare the outputs with `diff`. It uses the public interface alone.
"""

import hashlib
import itertools
import sys
import tempfile
import warnings
from pathlib import Path

import dask.array as da
import numpy as np

import ckmeans

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from samples import table_for

EXPLICIT = {"beta": 2.0, "scale": True}
SETTINGS = {
    "AdaptiveKMeans": [
        {},
        EXPLICIT,
        {"beta": 3.5, "scale": False},
        *({"weighting": rule, **EXPLICIT} for rule in ("soft", "entropy", "none")),
        {"smoothing": 0, "column_weights": [2, 0, 1, 0.5], **EXPLICIT},
    ],
    "KModes": [{}, {"weighting": "power"}, {"category_costs": {1: list("abcde")}}],
    "BeliefKModes": [{}, {"ignorance": "compare"}],
    "KPrototypes": [{}, EXPLICIT, {"gamma": 0.7}],
}
INITS = "auto", "k-means++", "random", "huang", "cao", "farthest"
SAMPLED_ROWS = 14_000  # enough for the starts to run on a sample


def fingerprint(model, X, **fit_params):
    model.fit(X, **fit_params)
    results = [model.labels_, model.transform(X), model.feature_weights_, model.n_iter_]
    results += [model.feature_importances_, model.score(X), ckmeans.scorer(model, X)]
    if isinstance(X, np.ndarray):
        with tempfile.TemporaryDirectory() as folder:
            ckmeans.save(model, f"{folder}/model.ckm")
            model = ckmeans.load(f"{folder}/model.ckm")
        results.append(model.partial_fit(X[:40]).transform(X[:200]))
    data = b"".join(np.asarray(result).tobytes() for result in results)
    return hashlib.sha256(data + str(model.describe()).encode()).hexdigest()[:16]


def main():
    warnings.simplefilter("ignore")
    for name, variants in SETTINGS.items():
        estimator = getattr(ckmeans, name)
        for seed, missing in itertools.product(range(3), (False, True)):
            n_rows = (90, 700, SAMPLED_ROWS)[seed]
            X = table_for(estimator, n_rows, seed, missing)
            weights = np.random.default_rng(seed).integers(0, 4, n_rows)
            for settings, init in itertools.product(variants, INITS[: 5 if seed == 2 else 6]):
                model = estimator(3 + 2 * seed, init=init, random_state=seed, **settings)
                case = f"{name} {settings} init={init} rows={n_rows} missing={missing}"
                print(case, fingerprint(model, X))
                if init == "auto":
                    print(case, "weighted", fingerprint(model, X, sample_weight=weights))
                if init in ("auto", "cao") and settings == variants[1]:
                    chunked = da.from_array(X, (n_rows // 3 + 1, -1))
                    print(case, "dask", fingerprint(model, chunked))


if __name__ == "__main__":
    main()
