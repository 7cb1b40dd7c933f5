# The steps that the checks of other platforms share. The caller sets `name` and `checkout`.
# shellcheck shell=sh disable=SC2034,SC2154

work=${CKMEANS_WORK:-${XDG_CACHE_HOME:-$HOME/.cache}/ckmeans-platforms}/$name
tools=$work/tools/bin
mkdir -p "$work"
cd "$work" || exit
unset PYTHONPATH PYTHONDONTWRITEBYTECODE CKMEANS_DATA CKMEANS_MATLAB_ORIGINAL

core_tests="tests/parity/test_weighted.py tests/test_stored_models.py tests/test_kernels.py
    tests/test_mixture_kernels.py tests/test_column_kernels.py tests/test_every_estimator.py
    tests/test_weighted_kmeans.py tests/test_kmodes.py tests/test_belief.py tests/test_mixture.py
    tests/test_combining.py"
without_octave="not (octaves_numbers and reference)"

"$checkout/scripts/need.sh" python rsync
if [ ! -x "$tools/uv" ]; then
    "${PYTHON:-python3}" -m venv tools
    "$tools/pip" install --quiet --upgrade abi3audit build cython setuptools uv
fi

# from_conda_forge FOLDER PLATFORM PACKAGE...
from_conda_forge() {
    folder=$work/$1 platform=$2
    shift 2
    [ ! -e "$folder/complete" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "Install micromamba (mamba.readthedocs.io), which fetches $* for $platform." >&2
        exit 1
    fi
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$folder" --platform "$platform" \
        --override-channels --channel conda-forge "$@"
    touch "$folder/complete"
}

# copy_checkout FOLDER [OPTION...]   Unchanged files keep their dates, and are not compiled again.
copy_checkout() {
    folder=$1
    shift
    rsync --recursive --checksum --delete --exclude .git --exclude /build \
        --exclude-from "$checkout/.gitignore" "$@" "$checkout/" "$folder"
}

# build_wheel VARIABLE=VALUE...   Sets `wheel`.
build_wheel() {
    echo "== Building the wheel"
    copy_checkout source
    rm -rf dist
    # setuptools would pack the modules that an earlier checkout left here.
    [ ! -d source/build ] || find source/build -name '*.py' -delete
    env "$@" "$tools/python" -m build --wheel --no-isolation --skip-dependency-check \
        --outdir dist source >build.log 2>&1 || { tail -n 40 build.log; exit 1; }
    wheel=$(ls "$work"/dist/*.whl)
    "$tools/abi3audit" --strict "$wheel"
}

# install_wheel PLATFORM SITE_PACKAGES
install_wheel() {
    platform=$1 site_packages=$2
    "$tools/uv" pip install --quiet --python "$tools/python" --python-version 3.11 \
        --python-platform "$platform" --target "$site_packages" \
        --reinstall-package ckmeans-adaptive "${wheel}[dask]" \
        pytest pytest-timeout hypothesis pandas hdf5storage kmodes stepmix
    # Without the package's source, so that the tests can only import the wheel's.
    copy_checkout run --exclude /ckmeans
}
