#!/bin/sh
# Usage: with-octave.sh COMMAND...   Runs a command with GNU Octave at hand. If there is none,
# it is installed from Debian's packages or, failing that, from conda-forge into .octave/.
set -eu

scripts=$(cd "$(dirname "$0")" && pwd)
prefix=$(dirname "$scripts")/.octave

if [ ! -x "$prefix/bin/octave-cli" ] && ! "$scripts/need.sh" octave; then
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Install GNU Octave (octave.org), or micromamba to have it fetched for you." >&2
        exit 1
    fi
    echo "Installing Octave from conda-forge into $prefix" >&2
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge octave
fi

if [ -x "$prefix/bin/octave-cli" ]; then
    # conda-forge's build does not find its own function files without OCTAVE_HOME.
    export OCTAVE_HOME="$prefix" OCTAVE_EXECUTABLE="$prefix/bin/octave-cli"
fi
exec "$@"
