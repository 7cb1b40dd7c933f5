"""The page that `--report` writes: one file, with no script and nothing to fetch."""

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
from matplotlib.axes import Axes

from ckmeans import plot
from ckmeans.files.columns import Features

_EQUAL_WEIGHTS = 1e-12  # a spread that is only rounding
_IN_FULL = 1e4, 1e12  # between these, four digits would need an exponent, and all digits still fit
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } h3 { margin: 0 0 .3rem; font-size: 1rem }
h3 span, th, figcaption, .notes { color: #55606e; font-weight: normal }
.clusters { display: grid; gap: 1rem;
            grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)) }
section { border: 1px solid #d8dee6; border-radius: 6px; padding: .7rem 1rem }
table { border-collapse: collapse; width: 100%; font-size: .9rem }
th, td { text-align: left; vertical-align: top; padding: .15rem .6rem .15rem 0 }
th { white-space: nowrap } td { border-top: 1px solid #edf0f4 }
figure { margin: 0 0 2rem } img { max-width: 100% }
"""


def page(
    title: str, headline: str, notes: Sequence[str], model: Any, features: Features, choice: Any
) -> str:
    """Return the HTML for a fitted model: its description, then its plots."""
    title = escape(title)
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
        f"<title>Clusters of {title}</title>\n<style>{_STYLE}</style>",
        f"<h1>Clusters of {title}</h1>\n<p>{escape(headline)}</p>",
        '<ul class="notes">' + "".join(f"<li>{escape(note)}</li>" for note in notes) + "</ul>",
        "<h2>What sets each cluster apart</h2>",
        '<p class="notes">Contrast runs from 0, like the other rows, to 1, unlike any of them.</p>',
        '<div class="clusters">',
        *map(_cluster, model.describe().clusters),
        "</div>\n<h2>Plots</h2>",
    ]
    # Text stays text in the SVG, so the browser's fonts draw any script that Matplotlib's lack.
    plt.switch_backend("svg")
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "ckmeans"}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        parts += [_figure(ax, caption) for ax, caption in _plots(model, features, choice)]
    return "\n".join([*parts, "</html>\n"])


def _plots(model: Any, features: Features, choice: Any) -> Iterator[tuple[Axes, str]]:
    yield (
        plot.clusters(model, features.X),
        "Each point is a row. Clusters that overlap here may differ in other columns.",
    )
    if features.options.separator and features.options.categorical:
        yield plot.modes(model), "What each cluster's rows say. Hatched: one of several values."
    # Equal weights make a map of one colour.
    if model.feature_weights_.std() > _EQUAL_WEIGHTS:
        yield plot.weights(model), "A cluster gives most weight to the columns where it is tight."
    if choice is not None:
        yield plot.scores(choice), "A higher score means better separated clusters."
    if len(getattr(model, "objective_history_", ())) > 1:
        yield plot.convergence(model), "The cost at each iteration of the run that was kept."


def _cluster(cluster: Any) -> str:
    rows = "".join(
        f"<tr><td>{_text(c.name)}</td><td><b>{_text(c.typical)}</b></td>"
        f"<td>{_text(c.elsewhere)}</td><td>{c.contrast:.2f}</td></tr>"
        for c in cluster.columns
    )
    return (
        f"<section><h3>Cluster {cluster.label} "
        f"<span>{cluster.size:,.0f} rows, {cluster.share:.0%}</span></h3><table>"
        f"<tr><th>Column</th><th>Typical</th><th>Elsewhere</th><th>Contrast</th></tr>{rows}"
        "</table></section>"
    )


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if _IN_FULL[0] <= abs(value) < _IN_FULL[1] else f"{value:,.4g}"
    return escape(str(value))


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
