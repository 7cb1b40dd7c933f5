"""Files written by earlier releases open in this one. Never write these files again."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import ROOT
from scipy.sparse import csr_array

from ckmeans import load
from ckmeans.storage.migrations import VERSION

FOLDER = ROOT / "tests" / "data" / "models"
MASSES = {"F": 0.5, frozenset("MC"): 0.3, None: 0.2}
ROWS = {
    "AdaptiveKMeans": [[0.5, 1.0], [9.0, None], [4.0, 7.5]],
    "KModes": [["a", "S"], ["new", "L"], [None, "M"]],
    "BeliefKModes": [["A", {"M", "C"}], ["B", MASSES], [None, "F"]],
    "KPrototypes": {
        "pay": [1.5, None, 9.0],
        "site": ["a", "b", "new"],
        "size": ["S", "L", None],
        "unit": [MASSES, "F", {"M", "C"}],
    },
}
IN_VERSION_1 = list(ROWS)
ROWS["AdaptiveMixture"] = ROWS["KPrototypes"] | {"age": [30.0, 45.0, -999.0], "years": [8, 21, 3]}
IN_VERSION_2 = list(ROWS)
# A name's first word is the estimator's.
ROWS["AdaptiveKMeans.text"] = csr_array(np.eye(3, 120) + np.eye(3, 120, 70))
ROWS["AdaptiveKMeans.groups"] = [[0.5, 1.0, 0.0], [9.0, None, 1.0], [4.0, 7.5, -1.0]]
WITH_RULES = [("2", name) for name in IN_VERSION_2] + [("3", name) for name in IN_VERSION_2]
STORED = [("1", name) for name in IN_VERSION_1] + [("2", name) for name in IN_VERSION_2]
STORED += [("3", name) for name in ROWS]


@pytest.mark.parametrize(("version", "name"), STORED)
def test_a_stored_model_gives_what_it_gave_when_it_was_saved(version, name):
    expected = json.loads((FOLDER / version / "expected.json").read_text())[name]
    model, rows = load(FOLDER / version / f"{name}.ckm"), ROWS[name]
    assert type(model).__name__ == name.split(".")[0] and model.notes_ == {"kept": True}
    assert_array_equal(model.labels_, expected["labels"])
    assert_array_equal(model.predict(rows), expected["predict"])
    assert_allclose(
        model.transform(rows),
        expected["transform"],
        rtol=1e-12 if name == "AdaptiveMixture" else 1e-14,
    )
    assert_allclose(model.feature_importances_, expected["importances"], rtol=1e-12)
    # The mixture's priors are not in the file, and may be refined.
    tolerance = 0.05 if name == "AdaptiveMixture" else 1e-12
    after = model.partial_fit(rows).transform(rows)
    assert_allclose(after, expected["after_a_batch"], rtol=tolerance)


@pytest.mark.parametrize(("version", "name"), WITH_RULES)
def test_a_stored_model_keeps_its_rules_and_transforms(version, name):
    expected = json.loads((FOLDER / version / "expected.json").read_text())[name]
    model = load(FOLDER / version / f"{name}.ckm")
    rules = [cluster.rule for cluster in model.describe().clusters]
    assert [rule and [rule.covered, rule.let_in] for rule in rules] == expected["rules"]
    assert list(model.transforms_.values()) == expected["transforms"]


def test_stored_groups_and_directions_are_known():
    assert load(FOLDER / "3" / "AdaptiveKMeans.text.ckm").metric_ == "cosine"
    assert load(FOLDER / "3" / "AdaptiveKMeans.groups.ckm").group_weights_.shape == (2, 2)


def test_durations_that_version_1_stored_as_nanoseconds_are_known():
    model = load(FOLDER / "1" / "durations.ckm")
    assert_array_equal(model.predict((np.arange(40) % 2).astype("m8[h]")[:, None]), model.labels_)


def test_the_current_version_has_stored_files():
    assert str(VERSION) in dict(STORED)
