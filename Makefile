PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint site packages bench

demo: $(VENV)/has-orebody
	$(BIN)/orebody rules examples/bakery.csv --min-support 5% --min-confidence 80% --format table

test: $(VENV)/has-dev
	$(BIN)/pytest

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Any warning fails the build, and so does a page that would load anything from another host.
site: $(VENV)/has-docs
	rm -rf build/site build/doctrees
	$(BIN)/sphinx-build -q --fail-on-warning -c docs/_site -d build/doctrees docs build/site
	! grep -rE '(src=|<link [^>]*href=|url\()"?(https?:)?//' build/site

packages: $(VENV)/has-dev
	$(BIN)/python .ci/packages $(ARGS)

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-orebody: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@
