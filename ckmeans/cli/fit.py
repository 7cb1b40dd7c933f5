"""`ckmeans fit`: choose K, fit, and tell the user what was found."""

from argparse import Namespace
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from warnings import catch_warnings, warn

import numpy as np

import ckmeans
from ckmeans.cli import sentences
from ckmeans.cli.console import show
from ckmeans.cli.estimator import estimator_for
from ckmeans.cli.extras import extra_columns
from ckmeans.cli.findings import Choice, Findings, as_json, gather
from ckmeans.cli.paths import announce, require_suffix, writing
from ckmeans.cli.source import CommandInput, opened, options_from
from ckmeans.columns.file_reading import FileReading
from ckmeans.estimators.mixture import AdaptiveMixture
from ckmeans.files.cells import ColumnOptions
from ckmeans.files.columns import explain

if TYPE_CHECKING:  # it is slow to import, and a fit with -k does without
    from ckmeans.selection.choice import KChoice

_USUAL_KS = range(2, 11)  # for `choose_k`, which needs a whole fit for each
_MORE_KS = 5  # are added at a time, enough to see past one unlucky fit
_MOST_K = 50  # past this, a user should decide whether the wait is worth it


def run(args: Namespace) -> None:
    """Fit, write what was asked for, and print the description."""
    require_suffix("--report", args.report, [".html", ".htm"])
    if args.confidence and not args.out:
        raise ValueError("--confidence adds a column to the rows. Name their file with --out.")
    outputs = {"--out": args.out, "--model": args.model, "--report": args.report}
    options = options_from(args, ColumnOptions)
    options = replace(options, all_categorical=args.algorithm in ("kmodes", "belief"))
    with (
        writing([args.file, *filter(None, [args.terms])], outputs) as scratch,
        opened(args, options) as source,
    ):
        features = source.features
        if features.left_out:
            advice = "--columns names the ones to use."
            warn(f"Left out {explain(features.left_out)}. {advice}", stacklevel=1)
        model, choice = _fit(estimator_for(args, source), source, args.k)
        for note in sentences.transforms(model):
            warn(note, stacklevel=1)
        found = gather(args, model, choice, source)
        if args.out:
            source.write(model.labels_, extra_columns(args, model, source.X), scratch["--out"])
        if args.model and source.is_sparse:
            ckmeans.save(model, scratch["--model"])
        elif args.model:
            ckmeans.save(_reading_files(model, features.options), scratch["--model"])
        if args.report:
            from ckmeans.cli.report import page

            html = page(args.file.name, found, args.notes, features)
            scratch["--report"].write_text(html, encoding="utf-8", errors="replace")
    announce(outputs)
    show(_text(found), as_json(found, features, args.notes) if args.json else {}, args.json)


def _reading_files(model: Any, options: ColumnOptions) -> Any:
    """A copy of the model that reads other files, and frames of them, as this one was read."""
    reading = FileReading(
        na=options.na,
        keep_na=options.keep_na,
        separator=options.separator,
        decimals=options.usual_decimals,
        gap_codes=options.gap_codes or {},
        keep_case=options.keep_case,
    )
    fitted = replace(model.state_, schema=replace(model.state_.schema, file_reading=reading))
    return copy(model).set_state(fitted, model.labels_)


def _fit(estimator: Any, source: CommandInput, ks: range | None) -> tuple[Any, Choice | None]:
    """Return the fitted model, and the choice of K if there was one to make."""
    if ks and ks.start > source.n_rows:
        raise ValueError(f"-k {ks.start} is more than the table's {source.n_rows} rows.")
    if ks and len(ks) == 1:
        return estimator.set_params(n_clusters=ks.start).fit(source.X), None
    if source.n_rows <= max(ks.start if ks else 0, 2):
        raise ValueError(f"{source.n_rows} rows are too few to choose K from. Give it with -k.")
    if isinstance(estimator, AdaptiveMixture):
        model = estimator.set_params(n_clusters=ks or "auto").fit(source.X)
        scores = {k: float(score) for k, score in model.scores_.items() if not ks or k in ks}
        best_k = max(scores, key=scores.__getitem__, default=model.n_clusters_)
        return model, Choice([*scores], [*scores.values()], best_k, bool(model.has_structure_))
    if ks:
        choice = ckmeans.choose_k(estimator, source.X, _possible(ks, source))
    else:
        choice = _widening_choice(estimator, source)
    return choice.model, Choice(
        choice.ks, choice.scores.tolist(), choice.best_k, choice.has_structure
    )


def _possible(ks: range, source: CommandInput) -> range:
    return range(max(ks.start, 2), min(ks.stop, source.n_rows))


def _widening_choice(estimator: Any, source: CommandInput) -> "KChoice":
    """Try larger K for as long as the largest so far has the clearest clusters."""
    choice = ckmeans.choose_k(estimator, source.X, _possible(_USUAL_KS, source))
    while choice.has_structure and (last := choice.ks[-1]) == choice.best_k < source.n_rows - 1:
        if last >= _MOST_K:
            warn(f"The largest K tried, {last}, was the best. Try more with -k.", stacklevel=1)
            break
        with catch_warnings(action="ignore"):  # the first fits have said what there is to say
            ks = _possible(range(last + 1, last + 1 + _MORE_KS), source)
            more = ckmeans.choose_k(estimator, source.X, ks)
        better = more if more.scores.max() > choice.scores.max() else choice
        choice = replace(better, ks=choice.ks + more.ks, scores=np.r_[choice.scores, more.scores])
    return choice


def _text(found: Findings) -> str:
    parts = [f"{sentences.method(found)} {sentences.structure(found)}".strip(), found.description]
    if found.profile and (others := [c for c in found.profile.columns if not c.clustered]):
        parts.append(replace(found.profile, columns=others))
    if found.stability:
        parts.append(found.stability)
    if found.outliers:
        parts.append(sentences.flagged(found.outliers, found.n_rows))
    return "\n\n".join(map(str, parts))
