"""Run cases in Octave, and hold the library to their outputs as `ckmeans parity` does."""

import os
import subprocess

from ckmeans.parity.diagnosis import findings
from ckmeans.parity.sides import Other


def run_cases(octave, folder, cases):
    with octave.using(folder):
        return dict(zip(cases, octave.run([case.call for case in cases]), strict=True))


def case_findings(call, outputs):
    return findings(call, Other(outputs))


def quoted(path):
    return "'{}'".format(str(path).replace("'", "''"))


def run_script(code, folder, **environment):
    """What a script prints in an Octave of its own, started in this folder."""
    program = os.environ.get("OCTAVE_EXECUTABLE", "octave-cli")
    code = f"warning('off', 'Octave:shadowed-function');\n{code}"
    done = subprocess.run(
        [program, "--norc", "--quiet", "--eval", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
