#!/bin/bash
# Usage: check-windows.sh [PYTEST_ARGUMENT...]
# Cross-builds the Windows wheel with MinGW-w64, and tests it under Wine. See docs/platforms.md.
set -euo pipefail

name=windows
checkout=$(cd "$(dirname "$0")/.." && pwd)
. "$checkout/scripts/platforms/common.sh"

"$checkout/scripts/need.sh" wine
from_conda_forge python win-64 python=3.11
# Debian 12's MinGW links to the old C library, MSVCRT. This one links to UCRT, as Python does.
from_conda_forge mingw linux-64 gcc_impl_win-64
mingw=$work/mingw/bin/x86_64-w64-mingw32

cat >target.cfg <<END
[build_ext]
include_dirs = $work/python/include
library_dirs = $work/python/libs
END
build_wheel CC="$mingw-gcc" _PYTHON_HOST_PLATFORM=win-amd64 DIST_EXTRA_CONFIG="$work/target.cfg"
install_wheel x86_64-pc-windows-msvc python/Lib/site-packages

kernels=python/Lib/site-packages/ckmeans/kernels
"$mingw-objdump" --private-headers $kernels/*.pyd | sed -n 's/.*DLL Name: //p' | sort -u >libraries.txt
grep -qx python3.dll libraries.txt
if grep -vE '^(python3\.dll|KERNEL32\.dll|api-ms-win-crt-.*)$' libraries.txt; then
    echo "The wheel needs the libraries above, which a user may not have." >&2
    exit 1
fi
# Whether a misaligned move crashes depends on the stack, so the tests alone could miss one.
"$mingw-objdump" --disassemble $kernels/isa.pyd >isa.txt
grep -q zmm isa.txt
if grep -E 'vmov(ap[sd]|dqa).*(\(.*[yz]mm|[yz]mm.*\()' isa.txt; then
    echo "The moves above need an alignment that GCC does not give the stack on Windows." >&2
    exit 1
fi

# Wine's own C library lacks functions that SciPy calls. Microsoft's comes with this Python.
# Wine's OpenMP ignores threadpoolctl, so scikit-learn's copy is used too.
export WINEDLLOVERRIDES='ucrtbase,vcomp140=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d'
export WINEPREFIX="$work/wine" WINEDEBUG=-all WINEPATH="$work/python/Library/bin" LC_ALL=C.UTF-8
export MPLBACKEND=agg # there is no screen
"$mingw-gcc" -shared -o python/bcryptprimitives.dll "$checkout/scripts/platforms/process_prng.c"
[ -d wine ] || wine wineboot --init
wine --version

# Under Wine, Python does not start if its output is a file.
python() { wine "$work/python/python.exe" "$@" </dev/null 2>&1 | cat; }

cd run
python scripts/platforms/last_bits.py
# shellcheck disable=SC2086  # one word a file
[ $# != 0 ] || set -- $core_tests tests/cli tests/test_{bad_input,batches,containers,dates}.py \
    tests/test_{mixture_steps,model_files,sparse,threads,user_cases}.py \
    tests/scale/test_memory_maps.py --ignore tests/cli/test_octave_files.py
# Dask's scheduler never starts under Wine: it waits for a clock that ticks as Windows' does.
without_cluster="not (test_folder and test_a_cluster_)"
# Wine 8 says that it has made a symbolic link, and makes none.
without_links="not soft.csv"
python -m pytest --quiet --timeout 1800 -k "$without_octave and $without_cluster and $without_links" "$@"
