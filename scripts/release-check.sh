#!/bin/sh
# Builds the committed sdist and manylinux wheel into dist/, checks them, and tries each way of
# installing in a clean environment outside the checkout. Needs Linux, Clang, and the Pythons named
# by OLDEST and NEWEST.
set -eu

checkout=$PWD
oldest=${OLDEST:-python3.11}
newest=${NEWEST:-python3.13}
scripts/need.sh clang
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "$checkout" "$work/source"
cd "$work"

python -m build --outdir built source >build.log 2>&1 || { cat build.log; exit 1; }
auditwheel repair --wheel-dir dist built/*.whl
cp built/*.tar.gz dist
auditwheel show dist/*.whl
abi3audit --strict dist/*.whl
twine check --strict dist/*
wheel=$(ls "$work"/dist/*.whl)

install() {
    python=$1
    shift
    rm -rf env
    uv venv --quiet --python "$python" env
    uv pip install --quiet --python env "$@"
}

for python in "$oldest" "$newest"; do
    for source in "$wheel" dist/*.tar.gz "git+file://$checkout"; do
        echo "== $source on $python"
        # With no compiler to call, the wheel shows that it needs none.
        if [ "$source" = "$wheel" ]; then compiler=false; else compiler=gcc; fi
        CC=$compiler install "$python" --refresh-package ckmeans-adaptive "$source"
        env/bin/python source/scripts/smoke.py
    done
done

echo "== Parity and the drop-in functions, from the wheel, in Octave"
install "$oldest" "${wheel}[parity]"
env/bin/python -c "import numpy, sklearn.datasets as d; numpy.save('iris', d.load_iris().data)"
env/bin/ckmeans parity iris.npy -k 3
"${OCTAVE_EXECUTABLE:-octave-cli}" --norc --quiet --eval "addpath $(env/bin/ckmeans matlab-path)
    assert(calcul_poids_entropie([0 0; 2 2], [], [1 1], 1, 0.1), [0.5 0.5])"

echo "== The test suite, built by Clang, on the lowest versions declared"
uv pip compile --quiet --python "$oldest" --resolution lowest-direct --no-deps --extra dask \
    --output-file lowest.txt source/pyproject.toml >/dev/null
CC=clang install "$oldest" --constraint lowest.txt --editable "source[test]"
cat lowest.txt
(cd source && PATH="$work/env/bin:$PATH" python -m pytest --quiet)

mkdir -p "$checkout/dist"
cp dist/* "$checkout/dist"
