"""A fitted estimator as a JSON document and named arrays, and back."""

from typing import Any

import numpy as np

from .._config import thread_count
from ..columns.cells import is_a
from ..estimators.adaptive import AdaptiveKMeans
from ..estimators.base import Clusterer
from ..estimators.mixture import AdaptiveMixture
from ..estimators.modes import BeliefKModes, KModes
from ..estimators.prototypes import KPrototypes
from ..explain.keeper import PortraitKeeper
from .migrations import Arrays, Document
from .model_fields import pack_fitted, unpack_fitted
from .portrait_fields import pack_portrait, unpack_portrait
from .schema_fields import pack_schema, unpack_schema
from .values import from_json, to_json

ESTIMATORS = {
    cls.__name__: cls
    for cls in (AdaptiveMixture, AdaptiveKMeans, KModes, BeliefKModes, KPrototypes)
}


def pack(model: Clusterer, notes: Any) -> tuple[Document, Arrays]:
    name, kind = next(item for item in ESTIMATORS.items() if isinstance(model, item[1]))
    parameters = {key: getattr(model, key) for key in kind().get_params()}
    if isinstance(parameters["random_state"], np.random.RandomState | np.random.Generator):
        parameters["random_state"] = None
    if callable(parameters["init"]):
        parameters["init"] = "auto"  # a file holds no code
    if parameters.get("column_groups") is not None:
        names, groups = model.state_.schema.names, model.state_.schema.groups.items()
        parameters["column_groups"] = {name: [names[j] for j in group] for name, group in groups}
    for key in {"category_costs", "frames"}.intersection(parameters):
        parameters[key] = _without_pandas(parameters[key])
    document = {
        "estimator": name,
        "parameters": {key: to_json(value) for key, value in parameters.items()},
        "notes": to_json(notes),
    }
    arrays: Arrays = {}
    fitted, portrait = model.state_, model.keeper_.released()
    parts = pack_schema(fitted.schema), pack_fitted(fitted), pack_portrait(portrait)
    for fields, more_arrays in parts:
        document |= fields
        arrays |= more_arrays
    # Lazy labels are a recipe, which means nothing without the table.
    if isinstance(getattr(model, "labels_", None), np.ndarray):
        arrays["labels"] = model.labels_.astype(np.int32)
    return document, arrays


def _without_pandas(settings: Any) -> Any:
    """Per-column settings, with a square frame as a dict of pairs and a series as a list."""

    def plain(entry: Any) -> Any:
        if is_a(entry, "pandas", "DataFrame"):
            return entry.stack().to_dict()
        return entry.to_list() if hasattr(entry, "to_list") else entry

    if hasattr(settings, "items"):
        return {column: plain(entry) for column, entry in settings.items()}
    return None if settings is None else list(map(plain, settings))


def unpack(document: Document, arrays: Arrays) -> Clusterer:
    parameters = {key: from_json(value) for key, value in document["parameters"].items()}
    model = ESTIMATORS[document["estimator"]](**parameters)
    thread_count(model.n_jobs)  # the one parameter that predicting reads
    fitted = unpack_fitted(unpack_schema(document, arrays), document, arrays)
    if isinstance(model, AdaptiveMixture) != (document["mixture"] is not None):
        raise ValueError("its estimator is not the one that fitted it")
    portrait = unpack_portrait(fitted, document["portrait"], arrays)
    model.set_state(fitted, arrays.get("labels"), PortraitKeeper(portrait))
    if document["notes"] is not None:
        model.__dict__["notes_"] = from_json(document["notes"])
    return model
