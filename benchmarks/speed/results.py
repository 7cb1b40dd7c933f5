"""Ratios, verdicts and table rows, all from the records that the JSON file holds."""

from statistics import fmean, geometric_mean
from typing import Any

from .runner import FASTEST

Record = dict[str, Any]

COLUMNS = "Case", "ckmeans", "Against", "Ratio (target)"


def ratio(record: Record, peer: str) -> float | None:
    """The peer's time over ours, or None when either was not measured."""
    (_, ours), *peers = record["results"].items()
    times = [r["seconds"] for name, r in peers if peer in (name, FASTEST) and "seconds" in r]
    return min(times) / ours["seconds"] if times and "seconds" in ours else None


def targets(record: Record) -> dict[str, float | None]:
    return record["targets"] or {FASTEST: None}


def cells(record: Record) -> list[str]:
    (_, ours), *peers = record["results"].items()
    peers.sort(key=lambda peer: peer[1].get("seconds", float("inf")))
    verdicts = [_verdict(ratio(record, p), p, least) for p, least in targets(record).items()]
    if any("error" in result for _, result in peers):
        verdicts.append("a peer is absent")
    if record["memory_limit"] and ours.get("megabytes", 0) > record["memory_limit"]:
        verdicts.append(f"**memory OVER** {record['memory_limit']:,.0f} MB")
    against = "; ".join(f"{name} {_result(result)}" for name, result in peers)
    return [
        record["case"],
        _result(ours),
        against,
        "; ".join(verdicts) if peers else " ".join(verdicts[1:]),
    ]


def mean(records: list[Record], peer: str, least: float | None) -> str:
    """With the range, and each side's mean ARI on the cases where both have one."""
    ratios = [value for record in records if (value := ratio(record, peer))]
    value = geometric_mean(ratios) if ratios else None
    text = f"Geometric mean of {len(ratios)} of {len(records)}: {_verdict(value, peer, least)}"
    if ratios:
        text += f", from {_number(min(ratios))}x to {_number(max(ratios))}x"
    pairs = [(next(iter(r["results"].values())), r["results"].get(peer, {})) for r in records]
    if scores := [(a["ari"], b["ari"]) for a, b in pairs if "ari" in a and "ari" in b]:
        ours, theirs = map(fmean, zip(*scores, strict=True))
        text += f"; ARI {ours:.3f} against {theirs:.3f}, on {len(scores)}"
    return text


def _verdict(value: float | None, peer: str, least: float | None) -> str:
    if value is None:
        return "not measured"
    text = f"**{_number(value)}x**" + ("" if peer == FASTEST else f" {peer}")
    if least is None:
        return text
    return f"{text} ({_number(least)}x: {'met' if value >= least else 'MISSED'})"


def _result(result: Record) -> str:
    if "error" in result:
        return result["error"]
    facts = [f"{_number(1000 * result['seconds'])} ms"]
    if result["megabytes"] is not None:
        facts.append(f"{result['megabytes']:,.0f} MB")
    if result.get("iterations"):
        facts.append(f"{result['iterations']} it")
    if "ari" in result:
        facts.append(f"ARI {result['ari']:.3f}")
    if "cost" in result:
        facts.append(f"cost {result['cost']:.6g}")
    return ", ".join(facts + ([result["note"]] if "note" in result else []))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
