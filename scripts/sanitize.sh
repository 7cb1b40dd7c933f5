#!/bin/sh
# Runs the tests on a copy built with AddressSanitizer, UBSan and Cython's bounds checks. Needs GCC.
set -eu

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z | xargs -0 cp --parents -t "$copy"
cd "$copy"

python -m pip install --quiet 'setuptools>=77' 'cython>=3.1'
sanitizers="-fsanitize=address,undefined -fno-sanitize-recover=all"
CKMEANS_BOUNDS_CHECKS=1 CC=gcc CFLAGS="$sanitizers" LDFLAGS="$sanitizers" \
    python setup.py --quiet build_ext --inplace

# Other people's programs crawl under the sanitizer, so they start without it.
mkdir bin
for program in "${OCTAVE_EXECUTABLE:-octave-cli}" chromium; do
    command -v "$program" >/dev/null || continue
    printf '#!/bin/sh\nexec env -u LD_PRELOAD "%s" "$@"\n' "$(command -v "$program")" \
        >"bin/$(basename "$program")"
done
chmod +x bin/*
export PATH="$copy/bin:$PATH" OCTAVE_EXECUTABLE="$copy/bin/octave-cli"

# The sanitizer must load before Python, which keeps its memory at exit on purpose. It reserves
# terabytes of addresses, so the tests that cap or measure a process's memory cannot run under it.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0 PYTHONPATH="$copy" \
    python -m pytest --capture=sys --timeout=900 \
    --deselect tests/test_limits.py::test_past_a_limit \
    --deselect tests/test_limits.py::test_below_a_limit \
    --deselect tests/scale/test_cluster.py::test_a_table_three_times \
    --deselect tests/scale/test_memory_maps.py::test_a_file_is_clustered_in_a_fraction "$@"
