# `make test VENV=path` uses an environment that already has gradc and its `dev` extra.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
ENVIRONMENT := $(if $(filter .venv,$(VENV)),.venv/installed)

.PHONY: run test test-slow lint types clean

run: $(ENVIRONMENT)
	$(BIN)/gradc examples/classifier.txt --emit=hlo
	$(BIN)/gradc run examples/classifier.txt

test: $(ENVIRONMENT)
	$(BIN)/pytest -q -n auto -m 'not slow'

test-slow: $(ENVIRONMENT)
	$(BIN)/pytest -q -n auto -m slow

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache

# The root folder is the package, so mypy has to see it under the package's name.
types: $(ENVIRONMENT)
	folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && ln -s "$(CURDIR)" "$$folder/gradc" && \
	cd "$$folder" && $(BIN)/mypy --strict --config-file gradc/pyproject.toml \
		--cache-dir "$(CURDIR)/.mypy_cache" --exclude '^gradc/(tests|build)/' gradc

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

clean:
	rm -rf .venv build dist *.egg-info .mypy_cache .pytest_cache .ruff_cache
