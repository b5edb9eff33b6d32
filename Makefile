PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint test-real-weights test-upstream test-slurm test-packaging

demo: .venv/demo-ready
	$(BIN)/speechgauge demo

# One thread a worker: two workers share two cores better than one worker's threads do.
test: .venv/dev-ready
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Downloads the default models, about 10 GB.
test-real-weights: .venv/dev-ready
	$(BIN)/pytest -q -m real_weights

# Builds a second environment, with transformers 4, for the packages that need it.
test-upstream: .venv/dev-ready .venv/torchcodec
	PYTHON=$(PYTHON) tools/with_upstream.sh $(BIN)/pytest -q -m upstream
	PYTHONPATH=.venv/torchcodec $(BIN)/pytest -q tests/data_sets -k torchcodec_decoders

# Starts a one-node Slurm on loopback, and stops it afterwards. Needs root.
test-slurm: .venv/dev-ready
	tools/with_slurm.sh $(BIN)/pytest -q -m slurm

# Installs a wheel and a git URL into new environments.
test-packaging: .venv/dev-ready
	$(BIN)/pytest -q -m packaging

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[speech,resemblyzer]'
	touch $@

.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ .venv/demo-ready

# Kept off the path, as every other test must pass without it. It needs ffmpeg's libraries.
.venv/torchcodec: | $(BIN)/pip
	$(PIP) --no-deps --target $@ 'torchcodec==0.13.*'
