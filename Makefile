# `make demo` and `make test` set up all they need in .venv. They take Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PYTEST_ARGS ?= -n auto --maxprocesses 4 --dist loadfile

export PATH := $(BIN):$(PATH)

.DEFAULT_GOAL := help
.PHONY: help install dev demo test test-wheel lint pins

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /:/' | awk -F: '{printf "%-22s %s\n", $$1, $$2}'

install: $(VENV)/.installed ## Install utrswitch into .venv

dev: $(VENV)/.developing ## Also install the tools for testing

demo: install ## Simulate a small experiment and analyse it, in demo/
	"$(BIN)/utrswitch" demo --outdir demo

test: dev ## Run the tests
	"$(BIN)/python" -m pytest $(PYTEST_ARGS)

test-wheel: dev ## Build the wheel, and run its demo away from the checkout
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	"$(BIN)/pip" wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$$away" .; \
	"$(BIN)/pip" install --quiet --disable-pip-version-check --no-deps --target "$$away/site" "$$away"/*.whl; \
	cd "$$away"; PYTHONPATH="$$away/site" site/bin/utrswitch demo --outdir demo; test -s demo/report.html

lint: dev ## Check style and types
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
pins: ## Pin the dependencies again after a change to pyproject.toml (needs uv)
	$(COMPILE) --output-file requirements.txt
	$(COMPILE) --extra dev --constraint requirements.txt --output-file requirements-dev.txt

$(VENV)/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("utrswitch needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	test -x "$(BIN)/pip" || $(PYTHON) -m venv "$(VENV)"
	"$(BIN)/pip" install --quiet --disable-pip-version-check --requirement requirements.txt --editable .
	"$(BIN)/python" -m compileall -q src
	touch $@

$(VENV)/.developing: $(VENV)/.installed requirements-dev.txt
	"$(BIN)/pip" install --quiet --disable-pip-version-check --requirement requirements-dev.txt
	touch $@

include $(wildcard .ci/*.mk)
