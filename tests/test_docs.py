import re
import runpy
from pathlib import Path

import pytest
from sklearn.metrics.cluster import contingency_matrix

pytestmark = pytest.mark.usefixtures("scratch_folder_and_figures")

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# A text block straight after an example is what it prints. A line of "..." stands for some lines.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def examples(page):
    return EXAMPLE.findall(page.read_text(encoding="utf-8"))


def run(page, capsys):
    namespace = {"__name__": "__main__"}
    for number, (code, shown) in enumerate(examples(page), 1):
        exec(compile(code, f"{page.name}, example {number}", "exec"), namespace)
        printed = capsys.readouterr().out
        for passage in re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE):
            assert passage in printed
    return namespace


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run_in_order_and_print_what_it_shows(page, capsys):
    run(page, capsys)


def test_the_readme_counts_the_wines_that_are_with_their_cultivar(capsys):
    found = run(README, capsys)
    together = contingency_matrix(found["wine"].target, found["model"].labels_).max(axis=1).sum()
    assert f"puts {together} of the 178" in README.read_text(encoding="utf-8")


def test_the_demo_draws_its_pictures(tmp_path):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    assert {path.name for path in tmp_path.glob("demo_output/*")} == {
        "convergence.png",
        "wines.png",
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_that_exist(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
