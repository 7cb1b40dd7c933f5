"""Seeded fuzzing of cell text and model files. CKMEANS_FUZZ_EXAMPLES sets how many examples."""

import json
import random
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from samples import FUZZ_EXAMPLES, each_estimator, numbers, run_python, table_for

from ckmeans import (
    AdaptiveKMeans,
    AdaptiveMixture,
    BeliefKModes,
    KModes,
    KPrototypes,
    belief,
    load,
    save,
)

pytestmark = pytest.mark.filterwarnings("ignore")
PIECES = [
    *"ab*:;,.%|-+ \t\n\0é٣²",
    *(" ou ", "ou", ": 1", ": 0.5; ", ": 0,5", ": 50%", "1e999", "1e-999", "nan", "0", "9" * 400),
    *("a: 0.5; b: 0.5", "a ou b: 0.5; *: 0.5"),
]
JSON_VALUES = [
    *(None, True, False, 0, 1, 2, -1, 0.5, 1e308, 1e-320, 2**63, 10**400, float("nan"), "", "a"),
    *([], [0], [[]], ["a", "a"], {}, "nominal", "ordered", "uncertain", "soft", "none", "int32"),
    *("KModes", "KPrototypes", "AdaptiveKMeans", "BeliefKModes", "AdaptiveMixture"),
    *("array", "set", "fraction"),
    *({"type": name, "value": []} for name in ("frozenset", "tuple", "dict", "timedelta64")),
]
NUMBERS = 0, 1, -1, 3, 255, 2**31 - 1, 1e-320, 1e-200, 1e200, 1.7e308, -1.7e308, np.nan, np.inf


def test_any_text_is_refused_or_read_as_a_mass_function():
    rng, read = random.Random(0), 0
    for _ in range(5 * FUZZ_EXAMPLES):
        text = "".join(rng.choices(PIECES, k=rng.randint(0, 6)))
        try:
            cells = belief.parse_column(["a", "b", text], rng.choice(["ou", "|", ",", ".", ";"]))
        except ValueError as error:
            assert "row 2" in str(error), text
            continue
        read += 1
        assert min(cells[2].values()) > 0 and sum(cells[2].values()) == pytest.approx(1), text
        assert (belief.dissimilarity(cells) <= 1).all(), text
    assert FUZZ_EXAMPLES < read < 5 * FUZZ_EXAMPLES


def test_long_text_does_not_make_the_parser_hang():
    output = run_python("""
        from ckmeans.belief import parse
        for piece in "1", " ", ":", ": ", ": 1", "1.", ";", "ou", " ou", "a: 1;":
            try:
                parse("a:" + piece * 300_000 + "x", "ou")
            except ValueError:
                pass
        print("done")
    """)
    assert output == "done\n"


def places(node):
    """Every (container, key) in a JSON document."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def mutated(members, rng):
    """The members of a model file with one thing changed, and what that was."""
    members, document = dict(members), json.loads(members["model.json"])
    if rng.random() < 0.5:
        node, key = rng.choice(list(places(document)))
        value = rng.choice(JSON_VALUES)
        change = key, node[key], value
        node[key] = value
        if rng.random() < 0.15:
            del node[key]
        return members | {"model.json": json.dumps(document)}, change
    name = rng.choice([name for name in document["arrays"] if members[f"{name}.bin"]])
    array = np.frombuffer(members[f"{name}.bin"], document["arrays"][name][0]).copy()
    at, value = rng.choice([slice(None), rng.randrange(len(array))]), rng.choice(NUMBERS)
    array[at] = np.array(value).astype(array.dtype)
    return members | {f"{name}.bin": array.tobytes()}, (name, at, value)


def assert_refused_or_usable(path, X, change):
    """Return whether the model is usable. A refusal is a ValueError that names its cause."""
    try:
        model = load(path)
    except ValueError as error:
        assert path.name in str(error), change
        return False
    try:
        labels = model.predict(X)
    except ValueError as error:
        assert re.search(r"\b(column|row|feature)s?\b", str(error), re.IGNORECASE), change
        return False
    distances = model.transform(X)
    assert 0 <= labels.min() <= labels.max() < distances.shape[1], change
    assert not np.isnan(distances).any(), change
    assert not np.isnan(model.feature_importances_).any(), change
    if isinstance(model, AdaptiveMixture):
        assert not np.isnan(model.predict_proba(X)).any(), change
        assert not np.isnan(model.score_samples(X)).any(), change
    if getattr(model, "group_weights_", None) is not None:
        assert not np.isnan(model.group_weights_).any(), change
    assert str(model.describe()), change
    return True


@each_estimator
def test_a_tampered_model_is_refused_or_usable(cls, tmp_path):
    X = pd.DataFrame(table_for(cls, 70, gaps=True)).add_prefix("v").infer_objects()
    settings = {"category_costs": {1: list("abcde")}} if cls in (KModes, KPrototypes) else {}
    if cls is AdaptiveMixture:
        X["v2"] = np.exp(X["v2"])
        X.loc[0, "v3"] = -999
        settings = {"category_costs": {1: list("abcde")}, "covariance": "own"}
    assert_tampering_is_harmless(cls(3, random_state=0, **settings).fit(X), X, tmp_path)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_tampered_model_of_directions_or_groups_is_refused_or_usable(metric, is_sparse, tmp_path):
    X = scipy.sparse.random(40, 120, 0.05, "csr", random_state=0) if is_sparse else numbers(40)
    groups = {"first": [0, 1], "second": [2, 3]}
    model = AdaptiveKMeans(3, metric=metric, column_groups=groups, random_state=0).fit(X)
    assert_tampering_is_harmless(model, X, tmp_path, FUZZ_EXAMPLES // 4)


def assert_tampering_is_harmless(model, X, folder, n_examples=FUZZ_EXAMPLES):
    rng, path = random.Random(0), folder / "model.ckm"
    save(model, path)
    with zipfile.ZipFile(path) as archive:
        original = {name: archive.read(name) for name in archive.namelist()}
    usable = 0
    for _ in range(n_examples):
        members, change = mutated(original, rng)
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        usable += assert_refused_or_usable(path, X, change)
    assert 0 < usable < n_examples


def test_a_file_with_damaged_bytes_is_refused_or_unchanged(tmp_path):
    rng, path, X = random.Random(0), tmp_path / "model.ckm", table_for(BeliefKModes, 20)
    model = BeliefKModes(2, random_state=0).fit(X)
    save(model, path)
    whole = path.read_bytes()
    for _ in range(FUZZ_EXAMPLES):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            loaded = load(path)
        except ValueError as error:
            assert path.name in str(error)
        else:
            assert (loaded.transform(X) == model.transform(X)).all()


@pytest.mark.parametrize("value", [[[0], "b"], "ab"])
def test_names_that_no_table_has_are_refused(value, tmp_path):
    save(AdaptiveKMeans(2).fit(pd.DataFrame(numbers(d=2), columns=["a", "b"])), tmp_path / "a.ckm")
    with (
        zipfile.ZipFile(tmp_path / "a.ckm") as old,
        zipfile.ZipFile(tmp_path / "b.ckm", "w") as new,
    ):
        members = {name: old.read(name) for name in old.namelist()}
        members["model.json"] = json.dumps(json.loads(members["model.json"]) | {"names": value})
        for name, content in members.items():
            new.writestr(name, content)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "b.ckm")
