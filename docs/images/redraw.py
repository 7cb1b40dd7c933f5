"""Redraw the pictures of docs/plots.md by running the code on that page."""

import re
import tempfile
from contextlib import chdir
from pathlib import Path

import matplotlib.pyplot as plt

HERE = Path(__file__).resolve().parent
CODE_THEN_PICTURE = r"```python\n(.*?)```\s+!\[.*?\]\(images/(.*?)\)"

if __name__ == "__main__":
    plt.switch_backend("agg")
    page = (HERE.parent / "plots.md").read_text(encoding="utf-8")
    namespace: dict[str, object] = {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for code, name in re.findall(CODE_THEN_PICTURE, page, re.DOTALL):
            exec(code, namespace)
            plt.savefig(HERE / name, dpi=110)
            print(HERE / name)
