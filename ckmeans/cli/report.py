"""The page that `--report` writes: one file, with no script and nothing to fetch."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from ckmeans.cli import sentences
from ckmeans.cli.findings import Findings, OddRow
from ckmeans.cli.pictures import pictures
from ckmeans.explain import wording
from ckmeans.files.columns import Features

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem } h3 { margin: 0 0 .3rem; font-size: 1rem }
h3 span, th, figcaption, small, .notes { color: #55606e; font-weight: normal }
.answer { font-size: 1.25rem } small { display: block } table + h3 { margin-top: 1.4rem }
.clusters { display: grid; gap: 1rem;
            grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)) }
section { border: 1px solid #d8dee6; border-radius: 6px; padding: .7rem 1rem }
section p { margin: .5rem 0 } section table { table-layout: fixed }
section th:first-child { width: 34% }
table { border-collapse: collapse; width: 100%; font-size: .9rem }
th, td { text-align: left; vertical-align: top; padding: .15rem .6rem .15rem 0 }
th, .figure { white-space: nowrap } td { border-top: 1px solid #edf0f4 }
.stable { color: #0a6b47 } .doubtful { color: #8a5a00 } .unstable { color: #b3261e }
figure { margin: 0 0 2rem } img { max-width: 100% }
@media (max-width: 40rem) { th, .figure { white-space: normal } table { font-size: .8rem } }
"""
_STABILITY_LEGEND = (
    "Stability is how well a cluster came back when the work was redone on halves of the rows, "
    "from 0 to 1. A doubtful cluster's border moves. Other rows would not give an unstable one."
)


def page(title: str, found: Findings, notes: Sequence[str], features: Features) -> str:
    """Return the HTML of findings in full: the answer first, then what it rests on."""
    title, drawn = escape(title), pictures(found, features)
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">",
        f"<title>Clusters of {title}</title>\n<style>{_STYLE}</style>",
        f"<h1>Clusters of {title}</h1>",
        *_answer(found, notes),
        "<h2>What sets each cluster apart</h2>",
        f'<p class="notes">{escape(found.description.legend)}</p>',
        '<div class="clusters">',
        *(_card(cluster, found.profile) for cluster in found.description.clusters),
        "</div>\n<h2>The clusters side by side</h2>",
        drawn.pop("profile", ""),
        drawn.pop("discriminants"),
        *_outliers(found),
        f"<h2>How they were found</h2>\n<p>{escape(sentences.method(found))}</p>",
        *drawn.values(),
    ]
    return "\n".join([*parts, "</html>\n"])


def _answer(found: Findings, notes: Sequence[str]) -> Iterator[str]:
    clusters, stability = found.description.clusters, found.stability
    count = sentences.counted(len(clusters), "cluster")
    yield (
        f'<p class="answer">The {found.n_rows:,} rows fall into <b>{count}</b>'
        f"{'' if found.choice else ', as asked'}. "
        f"{sentences.structure(found)} {_how_stable(stability.verdicts)}</p>"
    )
    # Scores are rounded down, or a doubtful one could print as the limit of stable.
    rows = [
        [
            f"<b>{cluster.label}</b>",
            f'<span class="figure">{_size(cluster)}</span>',
            f'<span class="figure {verdict}">{verdict} ({score:.2f})</span>',
            _rule_in_brief(cluster),
        ]
        for cluster, verdict, score in zip(
            clusters, stability.verdicts, np.floor(100 * stability.per_cluster) / 100, strict=True
        )
    ]
    yield _table(["Cluster", "Size", "Stability", "In short"], rows)
    yield f'<p class="notes"><small>{_STABILITY_LEGEND}</small></p>'
    remarks = list(notes)
    if others := [repr(c.name) for c in found.profile.columns if not c.clustered]:
        remarks.append(f"Described, but not used to make the clusters: {', '.join(others)}.")
    if not found.used.left_out and not others:
        remarks.append("No column was found unfit to cluster on.")
    if found.outliers:
        remarks.append(sentences.flagged(found.outliers, found.n_rows))
    yield "<h3>What was left out, transformed or flagged</h3>"
    yield "<ul>" + "".join(f"<li>{escape(remark)}</li>" for remark in remarks) + "</ul>"


def _how_stable(verdicts: list[str]) -> str:
    counts = Counter(verdicts)
    if len(verdicts) == 1:
        return ""
    if len(counts) == 1:
        return f"{'Both' if len(verdicts) == 2 else 'All'} are {verdicts[0]}."
    parts = [
        f"{counts[verdict]} {'is' if counts[verdict] == 1 else 'are'} {verdict}"
        for verdict in ("stable", "doubtful", "unstable")
        if counts[verdict]
    ]
    return f"Among them, {wording.listed(parts, 'and')}."


def _size(cluster: Any) -> str:
    rows = sentences.counted(round(cluster.size), "row")
    return escape(f"{rows} ({wording.percent(cluster.share)})")


def _rule_in_brief(cluster: Any) -> str:
    if cluster.columns and cluster.columns[0].kind == "mean":  # top terms
        return escape(", ".join(str(column.name) for column in cluster.columns))
    if not (rule := cluster.rule):
        return '<span class="notes">No short rule fits it.</span>'
    share = escape(wording.percent(rule.covered / cluster.size))
    return f'{escape(rule.text)} <span class="notes">(true of {share} of them)</span>'


def _card(cluster: Any, profile: Any) -> str:
    parts = [f"<section><h3>Cluster {cluster.label} <span>{_size(cluster)}</span></h3>"]
    if cluster.rule:
        coverage = f"<small>This rule {escape(cluster.coverage())}.</small>"
        parts.append(f"<p><b>{escape(cluster.rule.text)}</b>{coverage}</p>")
    if cluster.columns:
        parts.append(_table(["Column", "Here", "Elsewhere"], map(_trait, cluster.columns)))
    elif cluster.nearest:
        parts.append("<p>No one column sets it apart from all the rest.</p>")
    # Of two clusters, the nearest is "elsewhere".
    if (nearest := cluster.nearest) and len(profile.sizes) > 2:
        ending = "but differs in:" if nearest.columns else "and no one column parts them."
        parts.append(f"<p>It is most like cluster {nearest.label}, {ending}</p>")
        if nearest.columns:
            heads = ["Column", "Here", f"Cluster {nearest.label}"]
            parts.append(_table(heads, map(_trait, nearest.columns)))
    if others := [_beside_all(c, cluster.label) for c in profile.columns if not c.clustered]:
        parts.append("<p>Not used to make the clusters:</p>")
        parts.append(_table(["Column", "Here", "All rows"], others))
    return "".join([*parts, "</section>"])


def _beside_all(column: Any, label: int) -> list[str]:
    """A number's mean, or the share of the value that the cluster has most in excess."""
    name, groups = str(column.name), (column.clusters[label], column.overall)
    here, overall = groups
    if here.mean is not None:
        texts = [f"{name} (mean)", *(wording.number(group.mean, 3) for group in groups)]
    elif here.shares:
        # Of two values, every card has the rarer, so that the cards can be compared.
        i = np.argmin(overall.shares) if len(here.shares) == 2 else np.argmax(here.differences)
        texts = [f"{name}: {column.values[i]}", *(wording.percent(g.shares[i]) for g in groups)]
    else:
        texts = [name, "all missing", ""]
    return list(map(escape, texts))


def _trait(column: Any) -> list[str]:
    here, there = column.texts()
    remarks = "".join(f"<small>{escape(remark)}</small>" for remark in column.remarks())
    name = escape(wording.column_name(column.name)).replace("_", "_<wbr>")  # a place to wrap
    return [name + remarks, escape(here), escape(there)]


def _outliers(found: Findings) -> Iterator[str]:
    outliers = found.outliers
    if not outliers or not outliers.total:
        return
    yield f"<h2>Outliers</h2>\n<p>{escape(sentences.flagged(outliers, found.n_rows))}"
    yield "Each has a value that is odd for its cluster, or odd beside the row's other values."
    yield "They were kept, and may be mistakes or just rare.</p>"
    rows = [
        [
            escape(f"{Path(odd.file).name}: {odd.row}" if odd.file else str(odd.row)),
            str(odd.cluster),
            escape(odd.column),
            escape(odd.value),
            escape(_usual(odd, found.profile)),
        ]
        for odd in outliers.examples
    ]
    if rows:
        heads = ["Row in the file", "Cluster", "Oddest column", "Its value", "Usual in the cluster"]
        yield _table(heads, rows)
    if len(rows) < outliers.total:
        yield (
            f'<p class="notes">This shows {len(rows)} of them. To flag them all in a file, run '
            "the command with --out and --outliers.</p>"
        )


def _usual(odd: OddRow, profile: Any) -> str:
    for column in profile.columns:
        figures = column.clusters[odd.cluster]
        if column.name == odd.column and figures.median is not None:
            return wording.numbers([figures.median, *figures.quartiles])[0]
        if column.name == odd.column and figures.shares:
            return str(column.values[np.argmax(figures.shares)])
    return ""


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{text}</th>" for text in heads)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
