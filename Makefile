NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(or $(shell for python in python3 python3.11 python3.12 python3.13 python3.14; do \
	$$python -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$python && break; done),python3)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt --no-compile
INSTALL := $(PIP) --editable
# uv finds or fetches Python 3.11, for which the oldest releases have wheels.
UV_VENV := $(BIN)/uv venv --quiet --clear --python 3.11
UV_INSTALL := $(BIN)/uv pip install --quiet
# More processes than a small machine has cores, because the browser tests spend time waiting.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal
FOR_TESTS := .venv/.dev browser firefox java
HAS_CHROMIUM := { command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null
MAKEFLAGS += --jobs=2
# Only what is imported gets compiled, and once: the tests start Python hundreds of times.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-all lint pytest chromium browser firefox java tools docs

demo: .venv/.core
	$(BIN)/entaudit demo $(ARGS)

test: lint pytest

pytest: $(FOR_TESTS)
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(FOR_TESTS) tools
	$(PYTEST) -m slow $(ARGS)

test-all: lint $(FOR_TESTS) tools
	$(PYTEST) $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# apt runs beside pip, but for one package at a time: Chromium, then Firefox, then Java.
chromium:
	@$(HAS_CHROMIUM) \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	|| echo "No Chromium from apt; Playwright's will be tried."

# Without a browser its tests are skipped, or fail if CI is set.
browser: .venv/.dev chromium
	@$(HAS_CHROMIUM) \
	|| $(BIN)/playwright install chromium \
	|| echo "Could not install Chromium; put one on PATH for the browser tests."

# Debian has no geckodriver, so it comes from conda-forge.
firefox: chromium | .venv/.made
	@{ command -v firefox-esr || command -v firefox; } >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq firefox-esr >/dev/null; } \
	|| echo "Could not install Firefox; put one on PATH for its test."
	@command -v geckodriver >/dev/null || [ -x .venv/gecko/bin/geckodriver ] \
	|| micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/gecko" --channel conda-forge geckodriver \
	|| echo "Could not install geckodriver; put one on PATH for the Firefox test."

# Without Java the tests on Spark are skipped, or fail if CI is set.
java: firefox
	@java -version 2>&1 | grep -Eq 'version "(1[7-9]|[2-9][0-9])' \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq default-jre-headless >/dev/null; } \
	|| echo "Could not install Java; put version 17 or later on PATH for the tests on Spark."

# The slow tests run programs from two further environments.
tools: .venv/label-studio/.made .venv/lowest/.made

.venv/label-studio/.made: tests/tools/label-studio.txt | .venv/.dev
	@echo "Installing Label Studio into $(@D)"
	$(UV_VENV) $(@D)
	$(UV_INSTALL) --python $(@D) --requirements $<
	@touch $@

# PyTorch is left out for its size.
.venv/lowest/.made: pyproject.toml | .venv/.dev
	@echo "Installing entaudit with the lowest versions that it declares into $(@D)"
	$(UV_VENV) $(@D)
	$(UV_INSTALL) --python $(@D) --resolution lowest-direct --editable '.[cluster,spark]'
	@touch $@

docs: .venv/.dev
	$(BIN)/python -m docs.generate_commands

# Unlike bin/python, this marks only an environment that is whole, and new enough.
.venv/.made:
	@{ $(BIN)/python -c '$(NEW_ENOUGH)' && $(BIN)/python -m pip --version; } >/dev/null 2>&1 || { \
		$(PYTHON) -c '$(NEW_ENOUGH)' \
		|| { echo "entaudit needs Python 3.11 or later, and $(PYTHON) is $$($(PYTHON) --version 2>&1)."; \
			echo "Install a newer one, or name it: make demo PYTHON=/path/to/python3.12"; exit 1; } >&2; \
		$(PYTHON) -m venv --clear .venv; }
	@touch $@

.venv/.core: pyproject.toml constraints.txt | .venv/.made
	@echo "Installing entaudit into .venv"
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | .venv/.made
	@echo "Installing entaudit and its development tools into .venv"
	@# pip uses one core, so the two largest packages are unpacked beside the others.
	$(PIP) --no-deps pyspark torch & $(INSTALL) '.[cluster,dev]'; wait
	$(INSTALL) '.[ner,cluster,spark,dev]'
	@touch $@ .venv/.core
