"""A fitted estimator as a JSON document and named arrays, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import choice, flag, real, whole
from ..engine.metric import RULES, Metric, Rule
from ..engine.model import Model, Stats, Summary
from ..estimators.adaptive import AdaptiveKMeans
from ..estimators.base import Clusterer
from ..estimators.fitted import Fitted
from ..estimators.modes import BeliefKModes, KModes
from ..estimators.prototypes import KPrototypes
from ..table.columns import NOMINAL, ORDERED, UNCERTAIN, Column
from ..table.inputs import is_a
from ..table.schema import Schema
from .values import from_json, to_json

Arrays = dict[str, NDArray[Any]]
ESTIMATORS = {cls.__name__: cls for cls in (AdaptiveKMeans, KModes, BeliefKModes, KPrototypes)}
_COLUMN_FIELDS = "position", "kind", "values", "frame", "closed", "takes_sets"
_METRIC_ARRAYS = "counts", "floor", "deviation", "grain", "bulk"


def pack(model: Clusterer, notes: Any) -> tuple[dict[str, Any], Arrays]:
    fitted = model._state()
    schema, metric = fitted.schema, fitted.metric
    name, kind = next(item for item in ESTIMATORS.items() if isinstance(model, item[1]))
    parameters = {key: getattr(model, key) for key in kind().get_params()}
    if isinstance(parameters["random_state"], np.random.RandomState | np.random.Generator):
        parameters["random_state"] = None
    for key in {"category_costs", "frames"}.intersection(parameters):
        parameters[key] = _without_pandas(parameters[key])
    document = {
        "estimator": name,
        "parameters": {key: to_json(value) for key, value in parameters.items()},
        "rule": metric.rule._asdict(),
        "named": not isinstance(schema.names, range),
        "names": to_json(schema.names),
        "columns": [
            {key: to_json(getattr(c, key)) for key in _COLUMN_FIELDS} for c in schema.coded
        ],
        "skip_ignorance": schema.skip_ignorance,
        "parse_text": schema.parse_text,
        "dropped": list(schema.dropped),
        "n_iter": model.n_iter_,
        "notes": to_json(notes),
    }
    arrays = {
        **fitted.model._asdict(),
        **{f"typical_{key}": part for key, part in metric.typical._asdict().items()},
        **{key: getattr(metric, key) for key in _METRIC_ARRAYS},
        **{f"costs_{c.position}": c.costs for c in schema.coded if c.costs is not None},
        "sums": fitted.stats.sums,
        "about": fitted.stats.about,
        "history": np.array(model._costs),
    }
    # A Dask fit's labels are a recipe, which means nothing without the table.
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


def unpack(document: dict[str, Any], arrays: Arrays) -> Clusterer:
    parameters = {key: from_json(value) for key, value in document["parameters"].items()}
    model = ESTIMATORS[document["estimator"]](**parameters)
    schema = _schema(document, arrays)
    _check_arrays(schema, arrays)
    typical = Summary(*(arrays[f"typical_{key}"] for key in Summary._fields))
    settings = {key: arrays[key] for key in _METRIC_ARRAYS}
    metric = Metric(_rule(document["rule"]), typical=typical, **settings)
    state = Model(*(arrays[key] for key in Model._fields))
    fitted = Fitted(schema, metric, state, Stats(arrays["sums"], arrays["about"]))
    if not np.isfinite(metric.geometry.gain_array).all():
        raise ValueError("its column weights are out of range")
    n_iter = whole("n_iter", document["n_iter"], 1)
    model._keep(fitted, arrays.get("labels"), arrays["history"].tolist(), n_iter)
    if "labels" not in arrays:
        del model.labels_
    if document["notes"] is not None:
        model.__dict__["notes_"] = from_json(document["notes"])
    return model


def _rule(stored: dict[str, Any]) -> Rule:
    rule = Rule(**stored)
    choice("weighting", rule.weighting, RULES)
    real("beta", rule.beta, 1, above=True)
    for name in "smoothing", "momentum", "sharpness", "mismatch_smoothing":
        real(name, getattr(rule, name), 0)
    real("gamma", 0 if rule.gamma is None else rule.gamma, 0)
    return rule


def _schema(document: dict[str, Any], arrays: Arrays) -> Schema:
    names = list(from_json(document["names"]))
    columns = []
    for stored in document["columns"]:
        fields = {key: from_json(stored[key]) for key in _COLUMN_FIELDS}
        j = whole("position", fields["position"], 0)
        column = Column(name=names[j], costs=arrays.get(f"costs_{j}"), **fields)
        sets = [column.frame, *(column.values if column.kind == UNCERTAIN else ())]
        if (
            column.kind not in (NOMINAL, ORDERED, UNCERTAIN)
            or (column.kind == ORDERED) != (column.costs is not None)
            or not isinstance(column.values, tuple)
            or len(column.slots) != len(column.values) + 1
            or not all(isinstance(subset, frozenset) for subset in sets)
            or not all(sets[1:])
        ):
            raise ValueError(f"column {column.name!r} is malformed")
        columns.append(column)
    numeric = sorted(set(range(len(names))).difference(column.position for column in columns))
    if not names or len(numeric) + len(columns) != len(names):
        raise ValueError("its columns do not match its names")
    return Schema(
        names if document["named"] else range(len(names)),
        numeric,
        tuple(columns),
        flag("skip_ignorance", document["skip_ignorance"]),
        flag("parse_text", document["parse_text"]),
        [whole("dropped", j, 0) for j in document["dropped"]],
    )


def _check_arrays(schema: Schema, arrays: Arrays) -> None:
    layout, k = schema.layout, max(len(arrays["weights"]), 1)
    d, width = layout.n_numeric, layout.n_columns
    widths = {"centres": d, "modes": layout.n_modes, "masses": layout.n_masses}
    shapes: dict[str, tuple[int, ...]] = {
        **{name: (k, n) for name, n in widths.items()},
        **{f"typical_{name}": (1, n) for name, n in (widths | {"spread": width}).items()},
        **{name: (d if name in ("deviation", "bulk") else width,) for name in _METRIC_ARRAYS},
        "weights": (k, width),
        "sums": (k, layout.width),
        "about": (k, d),
        "history": (max(arrays["history"].size, 1),),
    }
    for name, shape in shapes.items():
        array, is_codes = arrays[name], name.endswith("modes")
        if array.shape != shape or array.dtype != (np.int32 if is_codes else np.float64):
            raise ValueError(f"{name} is {array.dtype} of shape {array.shape}, not {shape}")
        if not name.endswith(("centres", "about", "sums", "history")) and (array < 0).any():
            raise ValueError(f"{name} is negative")
        limits = [len(column.values) for column in schema.coded[: layout.n_modes]]
        if is_codes and (array > limits).any():
            raise ValueError(f"{name} lies outside its column's values")
    if any((arrays[name] > 1 + 1e-9).any() for name in ("weights", "masses", "typical_masses")):
        raise ValueError("a weight or a mass is above 1")
    if not arrays["counts"].any() or not arrays["sums"][:, 1].sum() > 0:
        raise ValueError("it has no columns or no rows")
