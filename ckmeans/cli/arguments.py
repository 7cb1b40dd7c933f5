"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
import json
from pathlib import Path
from typing import Any

from ckmeans.cli.file_arguments import add_table, span
from ckmeans.cli.matlab_arguments import COMMANDS

ALGORITHMS = {
    "mixture": "AdaptiveMixture",
    "adaptive": "AdaptiveKMeans",
    "kmodes": "KModes",
    "belief": "BeliefKModes",
    "kprototypes": "KPrototypes",
}

_EXAMPLES = """\
examples:
  ckmeans fit sales.xlsx --report sales.html
  ckmeans fit clients.csv --profile churn --out scored.csv --confidence --outliers
  ckmeans fit staff.csv -k 3 --or ou --out grouped.csv --model staff.ckm
  ckmeans predict staff.ckm recruits.csv
  ckmeans matlab data.mat -k 4 --out result.mat

`ckmeans COMMAND --help` lists a command's options."""


def parser() -> argparse.ArgumentParser:
    """Build the parser of all the commands."""
    top = argparse.ArgumentParser(
        prog="ckmeans",
        description="Cluster a table of numbers, categories or uncertain cells, and see why.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, add_arguments in [
        ("fit", "find the clusters of a table and describe them", _fit),
        ("predict", "assign new rows to the clusters of a saved model", _predict),
        *COMMANDS,
    ]:
        command = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        add_arguments(command)
        command.add_argument("--json", action="store_true", help="print the result as JSON")
    return top


def _fit(command: argparse.ArgumentParser) -> None:
    command.usage = (
        "%(prog)s FILE [-k K] [--out FILE] [--model FILE] [--report FILE.html] [options]"
    )
    add_table(command)
    add = command.add_argument
    add("-k", type=_ks, help="the number of clusters, or a range such as 2-30 (default: found)")
    add("--model", type=Path, metavar="FILE", help="save the model, for `ckmeans predict`")
    add("--report", type=Path, metavar="FILE.html", help="write the findings as a page")
    add("--stability", action="store_true", help="refit ten times to see if the clusters come back")

    add = command.add_argument_group("columns (NAMES is a list with commas between)").add_argument
    names: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAMES"}
    add("--columns", **names, help="use these only, even if they look like identifiers or dates")
    add("--drop", **names, help="leave these out")
    add("--categorical", **names, help="read these as categories")
    add("--numeric", **names, help="read these as numbers")
    add(
        "--ordered",
        action="append",
        default=[],
        metavar="NAME[=VALUES]",
        help="categories in order, as in size=S,M,L; numbers need no list; may be repeated",
    )
    add("--profile", **names, help="describe these in each cluster, but do not cluster on them")
    add(
        "--or", dest="separator", metavar="WORD", help="with --or ou, 'F ou M' is an uncertain cell"
    )
    add("--keep-na", action="store_true", help="keep NA, null and ? as categories, not as gaps")
    add(
        "--keep-codes",
        dest="find_codes",
        action="store_false",
        help="keep numbers such as -999 that look like gaps",
    )
    add("--terms", type=Path, metavar="FILE", help="names for the description, one to a line")
    add("--keep-case", action="store_true", help="keep Paris and PARIS as two categories")

    add = command.add_argument_group("algorithm").add_argument
    add(
        "--algorithm",
        type=_algorithm,
        choices=ALGORITHMS,
        help="default: mixture; adaptive for sparse or unit rows",
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the estimator, such as scale=false or beta=3; may be repeated",
    )
    add("--seed", type=int, default=0, help="the random seed (default: 0)")


def _predict(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s MODEL FILE [--out FILE] [options]"
    command.epilog = "Without --out, the clusters are printed, one row to a line."
    command.add_argument("model", type=Path, metavar="MODEL", help="a file from `fit --model`")
    add_table(command)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        import ckmeans

        print(f"ckmeans {ckmeans.__version__}")
        parser.exit()


def _ks(text: str) -> range:
    if (ks := span(text)).start < 1:
        raise argparse.ArgumentTypeError("there must be at least 1 cluster")
    return ks


def _algorithm(text: str) -> str:
    """Accept an estimator's class name too."""
    return {name.lower(): key for key, name in ALGORITHMS.items()}.get(text.lower(), text.lower())


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE, as beta=3 is")
    try:
        return name, json.loads(
            {"True": "true", "False": "false", "None": "null"}.get(value, value)
        )
    except ValueError:
        return name, value
