# Builds and tries one wheel for each platform. The settings are in pyproject.toml.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: manylinux_x86_64, runner: ubuntu-24.04 }
          - { target: manylinux_aarch64, runner: ubuntu-24.04-arm }
          - { target: macosx_x86_64, runner: macos-15-intel }
          - { target: macosx_arm64, runner: macos-15 }
          # This image has MinGW-w64's gcc on its PATH, which setup.py takes.
          - { target: win_amd64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel~=4.4"
      - run: python -m cibuildwheel --only cp311-${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: wheelhouse/*.whl
          if-no-files-found: error
