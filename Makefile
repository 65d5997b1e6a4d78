# Needs Python 3.11 or newer and make. Python packages go into .venv, and servers into .servers.

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := $(BIN)/python -m pytest -n 2
REDIS_8 := $(CURDIR)/.servers/redis8/bin/redis-server
VALKEY := $(CURDIR)/.servers/valkey/bin/valkey-server

export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.servers/bin:$(CURDIR)/.servers/selene/bin:$(CURDIR)/.servers/node/bin:$(PATH)

.PHONY: run test lint wheel client client-stacks typescript typescript-package reference bench chaos model test-servers server

run: .venv/base.installed
	@[ -n "$$FLEETLORE_URL" ] || .ci/get-server
	$(BIN)/fleetlore serve

test: server
	@.ci/get-chromium
	$(PYTEST)

lint: .venv/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@command -v selene >/dev/null || .ci/from-conda-forge .servers/selene selene=0.29.0
	$(BIN)/python -m tests.lint_lua

wheel: server
	PYTHON=$(CURDIR)/$(BIN)/python .ci/check-wheel

client: server
	.ci/check-client

client-stacks: server
	.ci/check-client stacks

typescript: server typescript-package
	.ci/check-typescript

typescript-package: .venv/base.installed
	@{ npm --version && node -e 'assert(parseInt(process.versions.node) >= 20)'; } >/dev/null 2>&1 || \
		.ci/from-conda-forge .servers/node nodejs=22
	mkdir -p dist
	cd service/typescript && npm ci --loglevel warn && npm pack --loglevel warn --pack-destination ../../dist

reference: .venv/dev.installed
	$(BIN)/python -m tests.release

bench: server
	$(BIN)/python -m benchmarks.speed $(if $(LOCOMO),--locomo $(LOCOMO))

chaos: server
	$(BIN)/python -m tests.chaos

model: server
	FLEETLORE_MODEL_EXAMPLES=$(or $(EXAMPLES),20000) FLEETLORE_MODEL_SEED=$(or $(SEED),$$(date +%s)) \
		$(BIN)/python -m pytest -n $(or $(JOBS),auto) --dist worksteal --timeout 0 tests/behaviour/test_model.py -k agrees_with

test-servers: .venv/dev.installed
	@[ -x "$(REDIS_8)" ] || .ci/from-conda-forge .servers/redis8 redis-server=8
	@[ -x "$(VALKEY)" ] || .ci/from-conda-forge .servers/valkey valkey-server
	FLEETLORE_TEST_SERVER="$(REDIS_8)" $(PYTEST) tests/behaviour tests/faults tests/*/test_acl.py tests/test_doctor.py
	FLEETLORE_TEST_SERVER="$(VALKEY)" $(PYTEST) tests/behaviour tests/faults tests/*/test_acl.py tests/test_doctor.py
	FLEETLORE_TEST_SERVER="$(REDIS_8)" FLEETLORE_TEST_CLUSTER=1 $(PYTEST) tests/behaviour
	FLEETLORE_TEST_SERVER="$(REDIS_8)" $(PYTEST) tests/release/test_upgrade.py tests/release/test_old_records.py

server: .venv/dev.installed
	@.ci/get-server

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "fleetlore needs Python 3.11 or newer. Name one: make PYTHON=python3.13" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[fake]'
	@touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/base.installed
