"""Run the README's Python and its `ckmeans` commands in this folder, on an installed package."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from openpyxl import Workbook, load_workbook
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import ckmeans

assert Path(ckmeans.__file__).is_relative_to(sys.prefix), f"{ckmeans.__file__} is not installed"
extras = [name for name in ("pandas", "pyarrow", "dask", "oct2py") if find_spec(name)]
assert not extras, f"{extras} would hide an example's need for them"

readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
blocks = re.findall(r"^```python\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)
subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)
assert Path("wines.png").read_bytes().startswith(b"\x89PNG")

wine, book = load_wine(), Workbook()
for row in [wine.feature_names, *wine.data.tolist()]:
    book.active.append(row)
book.save("sales.xlsx")
for command in re.findall(r"^ckmeans fit .*", readme, re.MULTILINE):
    subprocess.run(shlex.split(command), check=True, stdout=subprocess.DEVNULL)
header, *labels = (row[-1] for row in load_workbook("grouped.xlsx").worksheets[0].values)
assert header == "cluster" and adjusted_rand_score(wine.target, labels) > 0.9
assert "3 clusters" in Path("sales.html").read_text(encoding="utf-8")
print("The README's examples run on the plain install.")
