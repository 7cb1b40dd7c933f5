"""The report's pictures, each as a figure with its caption."""

import base64
import io
import warnings
from collections.abc import Iterator
from html import escape
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from ckmeans import plot
from ckmeans.cli.findings import Findings
from ckmeans.files.columns import Features

_EQUAL_WEIGHTS = 1e-12  # a spread that is only rounding
_PROFILE_LINES = 150  # a few screens; --json has them all


def pictures(found: Findings, features: Features) -> dict[str, str]:
    """The HTML of each picture that applies, by the name of its function in `ckmeans.plot`."""
    # Text stays text in the SVG, so the browser's fonts draw any script that Matplotlib's lack.
    plt.switch_backend("svg")
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "ckmeans"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return {name: _figure(ax, caption) for name, ax, caption in _plots(found, features)}


def _plots(found: Findings, features: Features) -> Iterator[tuple[str, Axes, str]]:
    model, choice = found.model, found.choice
    if found.profile.columns:
        caption = (
            "Under each cluster's number is its share of the rows. Figures are medians, or the "
            "share of a cluster's rows that have a value. Red is above the average of all rows, "
            "and blue is below. A column of many categories shows those that differ most."
        )
        if not all(column.clustered for column in found.profile.columns):
            caption += " The columns under the black line were not used to make the clusters."
        yield "profile", plot.profile(found.profile, max_lines=_PROFILE_LINES), caption
    yield (
        "discriminants",
        plot.discriminants(model, features.X, names=found.names),
        "Each point is a row; large clusters are thinned. Clusters that overlap here may differ "
        "in other ways.",
    )
    if features.options.separator and found.used.categorical:
        caption = "What each cluster's rows say. Hatched: one of several values."
        yield "modes", plot.modes(model), caption
    # Equal weights make a map of one colour.
    if model.feature_weights_.std() > _EQUAL_WEIGHTS:
        caption = "A cluster gives most weight to the columns where it is tight."
        yield "weights", plot.weights(model), caption
    if model.state_.schema.groups:
        yield "groups", plot.groups(model), "The weight that each cluster gives each group."
    if choice is not None and len(choice.ks) > 1:
        ax = plot.scores(choice)
        if choice.best_k > model.n_clusters_:
            ax.set_title(f"Best K: {choice.best_k}, joined into {model.n_clusters_}")
        yield "scores", ax, "A higher score means that K describes the rows better."


def _figure(ax: Axes, caption: str) -> str:
    figure: Any = ax.figure
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    plt.close(figure)
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    return (
        f'<figure><img alt="{escape(ax.get_title())}" src="{source}">'
        f"<figcaption>{caption}</figcaption></figure>"
    )
