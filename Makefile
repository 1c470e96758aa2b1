# `make demo` and `make test` set up all they need in .venv. They take Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PYTEST_ARGS ?= -n auto --maxprocesses 4 --dist loadfile

export PATH := $(BIN):$(PATH)

.DEFAULT_GOAL := help
.PHONY: help install dev demo test test-wheel test-oldest test-newest check-wheels lint pins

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

# These make an environment of their own, and leave out the tests that need other programs.
OTHER_TESTS ?= -m "not nextflow" --ignore tests/galaxy
NEWEST_PYTHON ?= python3.15
test-oldest: ITS_PYTHON := $(PYTHON)
test-oldest: RESOLUTION := lowest-direct
test-oldest: ## Run the tests with the lowest version of each dependency that pyproject.toml allows
test-newest: ITS_PYTHON := $(NEWEST_PYTHON)
test-newest: RESOLUTION := highest
test-newest: ## Run the tests with NEWEST_PYTHON and the latest dependencies
test-oldest test-newest: dev
	"$(BIN)/uv" venv --quiet --clear --no-python-downloads --python $(ITS_PYTHON) .tools/$@
	"$(BIN)/uv" pip install --quiet --python .tools/$@ --resolution $(RESOLUTION) --editable ".[dev]"
	PATH="$(abspath .tools)/$@/bin:$$PATH" .tools/$@/bin/python -m pytest $(PYTEST_ARGS) $(OTHER_TESTS)

# numba has no wheel for an Intel Mac with Python 3.14 or later.
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin
TARGETS := $(foreach python,3.11 3.12 3.13,$(python):x86_64-apple-darwin) \
	$(foreach python,3.11 3.12 3.13 3.14 3.15,$(addprefix $(python):,$(PLATFORMS)))
check-wheels: dev ## Check that every pinned dependency has wheels for Linux and macOS, on both processors
	set -e; for target in $(TARGETS); do echo $$target; "$(BIN)/uv" pip compile --quiet --only-binary :all: \
		--python-version $${target%:*} --python-platform $${target#*:} requirements.txt > /dev/null; done

lint: dev ## Check style and types
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

COMPILE := "$(BIN)/uv" pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
pins: ## Pin the dependencies again after a change to pyproject.toml (needs `make dev` once)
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
