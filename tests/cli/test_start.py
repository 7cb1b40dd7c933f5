"""The command's own process loads only the libraries that its input needs."""

import subprocess
import sys

PROGRAM = """
import gc, sys
from ckmeans.cli.main import main
assert main() == 0 and gc.isenabled()
print(*sys.modules, file=sys.stderr)
"""


def loaded_by_fit(path):
    command = [sys.executable, "-c", PROGRAM, "fit", path, "-k", "3"]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stderr.split())


def test_a_fit_of_text_loads_no_pandas_and_no_pipelines(staff, tmp_path):
    staff.to_csv(tmp_path / "a.csv", index=False)
    assert not loaded_by_fit(tmp_path / "a.csv") & {"pandas", "sklearn.pipeline"}


def test_a_folder_still_finds_pandas(staff, tmp_path):
    staff.to_parquet(tmp_path / "a.parquet")
    assert "pandas" in loaded_by_fit(tmp_path)
