PYTHON ?= python3
BIN := .venv/bin
# More than the cores, since many tests wait for a terminal or a server.
WORKERS ?= 3

.PHONY: chat test lint test-real bench docs

chat: .venv/ready
	@$(BIN)/aia --chat $(ARGS)

test: lint
	$(BIN)/pytest -q -n $(WORKERS) --dist worksteal $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check -q .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-real: .venv/ready
	$(BIN)/pytest -q -o addopts=--import-mode=importlib tests/real $(ARGS)

bench: .venv/ready
	$(BIN)/python -m benchmarks $(ARGS)

docs: .venv/ready
	$(BIN)/python scripts/write_reference.py
	$(BIN)/python scripts/draw_chat.py

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "AIA needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev,local,search]'
	$(BIN)/python -m compileall -q aia plugins
	@touch $@
