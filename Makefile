# Each target does its own set-up, in .venv, and repeats it only when its sources change.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Editable, so the ckmeans/ that Python finds in this folder is also the one that was built.
PACKAGE := --editable .
CYTHON := $(shell find ckmeans -name '*.pyx' -o -name '*.pxd' -o -name '*.pxi')
COMPILED := $(CYTHON) $(shell find ckmeans -name '*.c' -o -name '*.h')

# cython-lint starts another of the environment's programs by name.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint docs sanitize release-check record clean

demo: $(VENV)/built
	$(BIN)/python examples/demo.py

# Only the test of the HTML report needs Chromium, so the others run even if it cannot be had.
test: $(VENV)/with-test
	-scripts/need.sh chromium
	scripts/with-octave.sh $(BIN)/pytest $(PYTEST_ARGS)

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON)
	$(BIN)/mypy

# From scratch, since Sphinx does not repeat its warnings about pages that have not changed.
docs: $(VENV)/with-docs
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . build/site
	@echo "Open build/site/index.html"

sanitize: $(VENV)/with-test
	scripts/with-octave.sh scripts/sanitize.sh $(PYTEST_ARGS)

release-check: $(VENV)/with-release
	scripts/with-octave.sh scripts/release-check.sh

# Records the outputs of the MATLAB functions in the folder $CKMEANS_MATLAB_ORIGINAL.
record: $(VENV)/with-test
	PYTHONPATH=tests scripts/with-octave.sh $(BIN)/python -m parity.recording

clean:
	rm -rf $(VENV) .octave build demo_output
	find ckmeans -name '*.so' -delete

$(BIN)/pip:
	PYTHON=$(PYTHON) scripts/need.sh python
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	scripts/need.sh compiler
	$(BIN)/pip install $(PACKAGE)
	touch $@

$(VENV)/with-docs: docs/requirements.txt $(VENV)/built
	$(BIN)/pip install --quiet --requirement $<
	touch $@

# The name means the build above, which pip keeps: it only adds the extra's packages.
$(VENV)/with-%: $(VENV)/built
	$(BIN)/pip install --quiet 'ckmeans-adaptive[$*]'
	touch $@
