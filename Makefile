PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The folders install as one package through links to their files, so a new or removed file means installing again.
FILES := $(shell find apps desk domain graphs models nodes stores tools -type f ! -name '*.pyc' | sort | cat - pyproject.toml | cksum | cut -d' ' -f1)
INSTALLED := $(VENV)/installed-$(FILES)

.PHONY: demo test lint notebooks

demo: $(INSTALLED)-serve
	$(BIN)/tillkeeper demo

test: $(INSTALLED)-test
	$(BIN)/pytest -q

lint: $(INSTALLED)-test,lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p tillkeeper
	$(BIN)/lint-imports

# Runs every notebook again and saves its outputs.
notebooks: $(INSTALLED)-test
	$(BIN)/jupyter execute --inplace notebooks/*.ipynb

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tillkeeper needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(INSTALLED)-%: | $(BIN)/python
	@echo "Installing into $(VENV) ..."
	@$(BIN)/python -m pip install --quiet --editable '.[$*]' --config-settings editable_mode=strict
	@touch $@
