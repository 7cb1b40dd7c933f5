"""Say why two runs differ."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._checks import Floats
from .._messages import listed
from .outputs import ENTROPY_TOLERANCE, Outputs, agreeing_steps, differences, relative_gap
from .rules import Finding, changed_assignment, changed_update, has_fit_labels
from .sides import Call, Other


class _Divergence(NamedTuple):
    step: int
    gap: str
    theirs: Outputs | None  # after that step, if they are known


def findings(call: Call, other: Other) -> list[Finding]:
    """What differs between the library and the other side, and why. Empty if they are equal."""
    theirs = other.outputs
    found = [] if _agree(call, theirs) else list(_explain(call, other))
    if theirs.entropy is not None and has_fit_labels(call, theirs):
        # From their labels, so that a difference in the first function does not spill over.
        ours = call.entropy_weights(theirs.labels)
        if gap := relative_gap("weights", ours, theirs.entropy, ENTROPY_TOLERANCE):
            found.append(Finding("entropy", f"calcul_poids_entropie differs: {gap}."))
    return found


def _agree(call: Call, theirs: Outputs) -> bool:
    return not differences(call.outputs, theirs, call.X)


def _explain(call: Call, other: Other) -> Iterator[Finding]:
    theirs = other.outputs
    if [np.shape(part) for part in theirs[:3]] != [np.shape(part) for part in call.outputs[:3]]:
        yield Finding(
            "size",
            f"The outputs are not for this X and K. They have {len(theirs.labels):,} labels, "
            f"centroids of shape {theirs.centroids.shape} and weights of shape "
            f"{theirs.weights.shape}, but X has shape {call.X.shape} and K is {call.K}.",
        )
        return
    numbers = _renumbering(call.outputs, theirs)
    only_renumbered = bool(numbers) and _agree_once_renumbered(call, theirs, numbers)
    if numbers:
        pairs = listed(f"{their:g} -> {our}" for our, their in numbers.items())
        rest = " All else is equal." if only_renumbered else ""
        text = (
            f"Renumbered labels: the same clusters, with other numbers in ckmeans: {pairs}.{rest}"
        )
        yield Finding("renumbered", text)

    first = other.start_centroids()
    start_is_same = first is not None and (first == call.start_centroids).all()
    if not start_is_same and (moved := _other_start(call, theirs, first)):
        text = f"Other start rows: it starts from {moved.describe_start()}."
        if _agree(moved, theirs):
            yield Finding("start", f"{text} From those, ckmeans gives the same outputs.")
            return
        if first is not None and (first != other.start_centroids()).any():
            text = "Other start rows at each call: it does not reset the generator. Give a start."
            yield Finding("start", text)
            return
        yield Finding("start", f"{text} Even from those, the runs differ.")
        call, start_is_same = moved, True
    elif not start_is_same and first is not None:
        yield Finding("start", "Another start: its first centroids are not rows of X.")
        return
    if not only_renumbered:
        yield from _explain_steps(call, other, start_is_same)


def _explain_steps(call: Call, other: Other, start_is_same: bool) -> Iterator[Finding]:
    theirs, n_steps = other.outputs, len(other.outputs.history)
    n_ours = len(call.outputs.history)
    if n_steps != n_ours and agreeing_steps(call.outputs, theirs) == min(n_steps, n_ours):
        yield Finding(
            "stop",
            f"Another stop: the histories agree, but it ends after step {n_steps}, and ckmeans "
            f"after step {n_ours}. Check iter_max, and the threshold of 1e-6.",
        )
        return
    step, gap, at_step = _first_divergence(call, other)
    yield Finding("step", f"The first difference that shows is at step {step}: {gap}.")
    changed = changed_update(call, at_step or theirs)
    if not changed and not _renumbering(call.outputs, theirs):
        calls = [call] if start_is_same else [call, *call.usual_starts()]
        changed = changed_assignment(calls, theirs, step, at_step)
    yield from changed
    if not changed and step == 1 and not start_is_same:
        yield Finding(
            "start",
            "Other start rows, most likely: its updates are sound, but neither MATLAB's rows nor "
            "Octave's give its first step. Give its rows as the start, or compare with its folder, "
            "which also tells a start from another tie rule or distance.",
        )


def _renumbering(ours: Outputs, theirs: Outputs) -> dict[int, float]:
    """Their number for each of our clusters, if only the numbers differ. Otherwise empty."""
    own, first, inverse = np.unique(ours.labels, return_index=True, return_inverse=True)
    others = theirs.labels[first]
    same_clusters = len(set(others)) == len(own) and (others[inverse] == theirs.labels).all()
    if not same_clusters or (others == own).all():
        return {}
    return dict(zip(own.tolist(), others.tolist(), strict=True))


def _agree_once_renumbered(call: Call, theirs: Outputs, numbers: dict[int, float]) -> bool:
    """The matrices' rows may have moved with the labels, or not, as when labels count from 0."""
    relabelled = theirs._replace(labels=call.outputs.labels)
    if _agree(call, relabelled):
        return True
    if not has_fit_labels(call, theirs):
        return False
    unused = iter(sorted(set(range(1, call.K + 1)) - set(numbers.values())))
    order = [int(numbers.get(k) or next(unused)) - 1 for k in range(1, call.K + 1)]
    centroids, weights = theirs.centroids[order], theirs.weights[order]
    return _agree(call, relabelled._replace(centroids=centroids, weights=weights))


def _other_start(call: Call, theirs: Outputs, centroids: Floats | None) -> Call | None:
    """The call from their rows: those that hold their first centroids, or give their first step."""
    if centroids is None:
        if agreeing_steps(call.outputs, theirs):
            return None
        return next((c for c in call.usual_starts() if agreeing_steps(c.outputs, theirs)), None)
    for usual in call.usual_starts():
        if (usual.start_centroids == centroids).all():
            return usual
    matches = [np.flatnonzero((centroid == call.X).all(axis=1)) for centroid in centroids]
    if not all(map(len, matches)):
        return None
    return replace(call, start=[int(rows[0]) + 1 for rows in matches])


def _first_divergence(call: Call, other: Other) -> _Divergence:
    """Live code is cut short at chosen steps. Of a saved run's steps, only the history is left."""
    ours, theirs = call.outputs, other.outputs
    last = min(len(ours.history), len(theirs.history))
    differs = min(agreeing_steps(ours, theirs) + 1, last)
    if other.after is None:
        gap = relative_gap("history", ours.history[:differs], theirs.history[:differs])
        if gap and not differs == len(ours.history) == len(theirs.history):
            return _Divergence(differs, gap, None)
        return _Divergence(differs, differences(ours, theirs, call.X)[0], theirs)
    # The centroids can part before the history does, so look for an earlier step by halving.
    found, agrees = _Divergence(differs, differences(ours, theirs, call.X)[0], None), 0
    step = differs
    while step > agrees:
        at_step = other.after(step)
        if gaps := differences(call.after(step), at_step, call.X):
            found = _Divergence(step, gaps[0], at_step)
        else:
            agrees = step
        step = (agrees + found.step) // 2
    return found
