PYTHON_VERSION := 3.15
PYTHON ?= $(firstword $(shell command -v python$(PYTHON_VERSION)) python3)
PORT ?= 8000

BIN := .venv/bin
VENV_CREATED := .venv/python$(PYTHON_VERSION).created
# Dependency groups that have their own environment, in .venv/GROUP.
ISOLATED_GROUPS := oidc-provider open-edx tools
COMPILE := $(BIN)/uv pip compile --universal --python-version $(PYTHON_VERSION) --generate-hashes --quiet \
	--custom-compile-command "make lock" $(if $(UPGRADE),--upgrade)

# Test processes already fill the cores, so NumPy's extra threads would only spin.
test test-fast test-postgres: export OMP_NUM_THREADS := 1

.PHONY: run test test-fast test-postgres test-environments check lock

run: .venv/base.installed
	exec $(BIN)/fairmark serve --demo --port $(PORT)

# The system tests go first and often wait for a server, so three processes keep two cores busy to the end.
test: test-environments
	$(BIN)/python -m compileall -q fairmark # once, and not in each of the many processes that the tests start
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m "not postgres_only"

# Leaves out whatever needs a browser, a server or an install, and the slow tests.
test-fast: .venv/dev.installed
	$(BIN)/pytest -n 2 --dist worksteal tests/app tests/engine tests/test_manual.py -m "not slow and not postgres_only" \
		--ignore-glob "*/test_sso_*" --ignore-glob "*/test_lti_*" --ignore-glob "*/test_sabtxt_bert.py"

# The pages, API and services again, and the whole story in a browser, on throwaway PostgreSQL and Redis servers.
# Every route is tried in the two phases that have most in them; `make test` does all five.
test-postgres: .venv/dev.installed .venv/oidc-provider/installed
	$(BIN)/python -m tests.services $(BIN)/pytest -n 2 --dist loadfile tests/app tests/system/test_whole_story.py \
		-m "not sqlite_only" -k "not ((test_every_route or test_api_routes or test_growth) and (upcoming or submitting or grading))"

test-environments: .venv/dev.installed $(ISOLATED_GROUPS:%=.venv/%/installed) $(if $(CI),.venv/bert.installed)

check: .venv/dev.installed .venv/tools/installed node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	.venv/tools/bin/lint-imports
	node_modules/.bin/eslint .
	$(BIN)/fairmark manage makemigrations --check --dry-run

# Run after changing the dependencies in pyproject.toml. With UPGRADE=1 it locks the latest release of each.
lock: $(VENV_CREATED)
	$(BIN)/pip install -qq uv
	$(COMPILE) pyproject.toml -o requirements/base.txt
	$(COMPILE) pyproject.toml --group dev --constraint requirements/base.txt -o requirements/dev.txt
	for group in $(ISOLATED_GROUPS); do $(COMPILE) --group $$group -o requirements/$$group.txt || exit; done

.venv/%.installed: requirements/%.txt pyproject.toml $(VENV_CREATED)
	@echo "Installing into .venv; the first time takes a minute."
	$(BIN)/pip install -qq --require-hashes -r $<
	$(BIN)/pip install -qq --no-deps --editable .
	@touch $@

.venv/%/installed: requirements/%.txt $(VENV_CREATED)
	$(BIN)/python -m venv --clear --without-pip $(@D)
	$(BIN)/pip --python $(@D)/bin/python install -qq --require-hashes -r $<
	@touch $@

node_modules/.installed: package-lock.json
	npm ci --silent --no-audit --no-fund
	@touch $@

# Outside the lock files, as PyTorch is large and has a different build for each kind of hardware. Transformers'
# command line needs rich, which downgrades Pygments; the viewer is tested on that version, and then the locked one returns.
.venv/bert.installed: .venv/dev.installed
	$(BIN)/pip install -qq torch==2.16.0 transformers==5.27.1
	$(BIN)/pytest -q tests/engine/test_rendering.py
	$(BIN)/pip install -qq --no-warn-conflicts --require-hashes -r requirements/dev.txt
	@touch $@

# Replaces a .venv that another Python version created. The data directory is outside it.
$(VENV_CREATED):
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 15) else "Fairmark needs Python $(PYTHON_VERSION) or later, and $(PYTHON) is %d.%d. Use: make PYTHON=/path/to/python$(PYTHON_VERSION)" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear .venv
	@touch $@
