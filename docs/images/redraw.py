"""Redraw the manual's pictures by running the code that stands above each."""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parent.parent
PAGES = [DOCS.parent / "README.md", DOCS / "plots.md", *sorted(DOCS.glob("examples/*.md"))]
CODE_OR_PICTURE = r"^```python\n(.*?)^```|^!\[.*?\]\((.*?)\)"

if __name__ == "__main__":
    plt.switch_backend("agg")
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        namespace: dict[str, object] = {}
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            for code, picture in re.findall(CODE_OR_PICTURE, text, re.DOTALL | re.MULTILINE):
                if picture:
                    plt.savefig(page.parent / picture, dpi=110)
                    print(picture)
                else:
                    exec(code, namespace)
