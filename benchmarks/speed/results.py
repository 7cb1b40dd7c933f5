"""Ratios, verdicts and table rows, all from the records that the JSON file holds."""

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
    verdicts = [verdict(ratio(record, p), p, least) for p, least in targets(record).items()]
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


def verdict(value: float | None, peer: str, least: float | None) -> str:
    if value is None:
        return "not measured"
    text = f"**{number(value)}x**" + ("" if peer == FASTEST else f" {peer}")
    if least is None:
        return text
    return f"{text} ({number(least)}x: {'met' if value >= least else 'MISSED'})"


def _result(result: Record) -> str:
    if "error" in result:
        return result["error"]
    facts = [f"{number(1000 * result['seconds'])} ms"]
    if result["megabytes"] is not None:
        facts.append(f"{result['megabytes']:,.0f} MB")
    if result.get("iterations"):
        facts.append(f"{result['iterations']} it")
    if "ari" in result:
        facts.append(f"ARI {result['ari']:.3f}")
    if "cost" in result:
        facts.append(f"cost {result['cost']:.6g}")
    return ", ".join(facts + ([result["note"]] if "note" in result else []))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
