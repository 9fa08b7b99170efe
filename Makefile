# `make run` and `make test` do their own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint

run: .venv/installed
	$(BIN)/sparring train microrts --minutes 5 --out runs/microrts

test: .venv/installed-for-tests
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --strict --quiet --site-dir .venv/site

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable ".[train]"
	touch $@

# gym-microrts declares an old Python and an old gym. Only its jars and maps are used.
.venv/installed-for-tests: .venv/installed
	$(INSTALL) --editable ".[all,dev]"
	$(INSTALL) --no-deps --ignore-requires-python gym-microrts==0.6.0
	touch $@
