"""What both benchmarks share: the choice of sections, and Markdown printed a row at a time."""

import argparse
from collections.abc import Callable, Iterable, Mapping


def parser(description: str | None, sections: Mapping[str, Callable]) -> argparse.ArgumentParser:
    def section(name: str) -> str:
        if name not in sections:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(sections)}")
        return name

    result = argparse.ArgumentParser(description=description)
    result.add_argument(
        "sections", nargs="*", type=section, default=list(sections), help=", ".join(sections)
    )
    return result


def heading(name: str, section: Callable) -> None:
    print(f"\n## {name}\n\n{' '.join((section.__doc__ or '').split())}", flush=True)


def header(*titles: str) -> None:
    print()
    row(titles)
    row("---" for _ in titles)


def row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cell.replace("|", "/") for cell in cells) + " |", flush=True)


def failure(error: Exception) -> str:
    kind = "missing" if isinstance(error, ImportError | FileNotFoundError) else "failed"
    return f"{kind} ({type(error).__name__}: {' '.join(str(error).split())[:160]})"
