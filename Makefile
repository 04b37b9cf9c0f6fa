PYTHON ?= python3.14
VENV ?= .venv
BIN := $(VENV)/bin
# There is a worker on each core already, so BLAS's own threads would only compete.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto

.PHONY: example test test-slow test-bounds lint setup

example: setup
	$(BIN)/tfforensics example

test: setup
	$(PYTEST) -m "not slow"

test-slow: setup
	$(PYTEST) -m slow

# The tests that reach the compiled loops most directly, with every array index checked.
BOUNDS := blind copies enroll forgery identify index optics prnu search wrong_camera
test-bounds: setup
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m "not slow" $(BOUNDS:%=tests/test_%.py)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: $(VENV)/installed

$(VENV)/installed: setup.cfg pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14) and "Python 3.14 is needed: make PYTHON=/path/to/python3.14")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
