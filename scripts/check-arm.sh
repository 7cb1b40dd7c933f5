#!/bin/sh
# Usage: check-arm.sh [PYTEST_ARGUMENT...]
# Cross-builds the wheel for Linux on Arm64, and tests it under qemu-user. See docs/platforms.md.
set -eu

name=arm
checkout=$(cd "$(dirname "$0")/.." && pwd)
. "$checkout/scripts/platforms/common.sh"

"$checkout/scripts/need.sh" arm-compiler qemu-aarch64
from_conda_forge python linux-aarch64 python=3.11

cat >target.cfg <<END
[build_ext]
include_dirs = $work/python/include/python3.11
END
build_wheel CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
    _PYTHON_HOST_PLATFORM=linux-aarch64 DIST_EXTRA_CONFIG="$work/target.cfg"
install_wheel aarch64-manylinux_2_28 python/lib/python3.11/site-packages

aarch64-linux-gnu-objdump -d source/build/temp.*/portable/ckmeans/kernels/vector.o >vector.txt
for step in screen add_squares add_moments add_product add_distances add_whitened_squares memberships; do
    if ! sed -n "/<$step>:/,/^\$/p" vector.txt | grep -qE 'f(mla|mul)[[:space:]]+v[0-9]+\.(4s|2d)'; then
        echo "$step does not multiply with NEON." >&2
        exit 1
    fi
done

# Python takes this script for itself, so the Pythons that it starts are emulated too.
# The Cortex-A72 has NEON and nothing newer.
python=$work/python/bin/emulated
cat >"$python" <<END
#!/bin/sh
exec qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -0 "$python" "$work/python/bin/python3.11" "\$@"
END
chmod +x "$python"
qemu-aarch64 --version | head -n 1

cd run
"$python" scripts/platforms/last_bits.py
# shellcheck disable=SC2086  # one word a file
[ $# != 0 ] || set -- $core_tests
"$python" -m pytest --quiet --timeout 1800 -k "$without_octave" "$@"
