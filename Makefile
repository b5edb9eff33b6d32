PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
OPT_IN := real_weights or upstream or slurm or packaging
# One thread a worker: two workers share two cores better than one worker's threads do.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile --disable-warnings

.PHONY: demo test test-slow lint test-real-weights test-transformers-4 test-upstream test-slurm test-packaging test-lowest

demo: .venv/demo-ready
	$(BIN)/speechgauge demo

test: .venv/dev-ready
	$(PYTEST) -m 'not (slow or $(OPT_IN))'

test-slow: .venv/dev-ready
	$(PYTEST) -m 'slow and not ($(OPT_IN))'

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Downloads the default models, about 10 GB.
test-real-weights: .venv/dev-ready
	$(BIN)/pytest -q -m real_weights

# The model tests again, on the oldest transformers, in the environment of test-upstream.
test-transformers-4:
	PYTHON=$(PYTHON) OMP_NUM_THREADS=1 tools/with_upstream.sh .venv-upstream/bin/pytest -q \
		-n 2 --dist loadfile tests/models/asr tests/models/voice tests/metrics/voice tests/metrics/text \
		tests/metrics/translation tests/trainer tests/modules \
		tests/latency/test_word_times.py --disable-warnings \
		--ignore tests/metrics/voice/test_dnsmos.py --ignore tests/metrics/voice/test_audio_faults.py \
		--deselect tests/models/asr/test_forks.py::test_every_back_end_on_all_cores_in_every_kind_of_worker

# Builds a second environment, with transformers 4, for the packages that need it.
test-upstream: .venv/dev-ready .venv/torchcodec
	PYTHON=$(PYTHON) tools/with_upstream.sh $(BIN)/pytest -q -m upstream
	PYTHONPATH=.venv/torchcodec $(BIN)/pytest -q tests/data -k torchcodec_decoders

# Starts a one-node Slurm on loopback, and stops it afterwards. Needs root.
test-slurm: .venv/dev-ready
	tools/with_slurm.sh $(BIN)/pytest -q -m slurm

# Installs a wheel and a git URL into new environments.
test-packaging: .venv/dev-ready
	$(BIN)/pytest -q -m packaging

# Scores in a new environment that has the oldest allowed release of each required package.
# Several of those have no wheels after Python 3.11.
test-lowest: .venv/uv/bin/uv
	$< venv --quiet --clear --python $(PYTHON) .venv-lowest
	$< pip install --quiet --python .venv-lowest --resolution lowest-direct --editable .
	$< pip install --quiet --python .venv-lowest pytest hypothesis
	.venv-lowest/bin/pytest -q --disable-warnings tests/packaging/test_without_extras.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Resemblyzer asks for webrtcvad, which needs a C compiler. webrtcvad-wheels is the same module.
.venv/demo-ready: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[speech,dnsmos]' librosa webrtcvad-wheels
	$(PIP) --no-deps resemblyzer
	touch $@

# Without a compiler, the tests of pesq and mcd, and those against meeteval, are skipped.
.venv/dev-ready: pyproject.toml constraints.txt | $(BIN)/pip
ifneq ($(shell command -v c++),)
	$(PIP) --editable '.[dev]'
else
	$(PIP) --editable '.[test]' librosa webrtcvad-wheels
	$(PIP) --no-deps resemblyzer
endif
	touch $@ .venv/demo-ready

# pip cannot choose the oldest releases.
.venv/uv/bin/uv: | $(BIN)/pip
	$(PIP) --target .venv/uv 'uv>=0.8'

# Kept off the path, as every other test must pass without it. It needs ffmpeg's libraries.
.venv/torchcodec: | $(BIN)/pip
	$(PIP) --no-deps --target $@ 'torchcodec==0.13.*'
