# DATA_DIR and VGG_WEIGHTS name local copies; without them both are downloaded on first use.
# STEPS shortens a run. FLAGS goes to `facerecon train`, or to a benchmark, as it is.
# LONDON_DIR adds the Face Research Lab London Set to the benchmarks.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
EXTRAS ?= audit,dev

EXPERIMENTS := $(shell tail -n +2 experiments/experiments.csv | cut -d, -f1)
BENCHMARKS := speed interfaces scale compact photos audit
RUN := $(VENV)/bin/python -m
INSTALLED := $(VENV)/.installed
DATA_FLAG = $(if $(DATA_DIR),--data_dir "$(DATA_DIR)")
VGG_FLAG = $(if $(VGG_WEIGHTS),--vgg_weights "$(VGG_WEIGHTS)")
LONDON_FLAG = $(if $(LONDON_DIR),--london_dir "$(LONDON_DIR)")
TRAIN_FLAGS = $(DATA_FLAG) $(VGG_FLAG) $(if $(STEPS),--steps $(STEPS)) $(FLAGS)

.PHONY: help demo test test-install test-oldest lint tensorboard benchmark \
	$(BENCHMARKS:%=benchmark-%) linear baselines calibration report $(EXPERIMENTS)

help:
	@echo "make demo         redact, reconstruct and audit two portraits, into demo.png"
	@echo "make test         run the tests"
	@echo "make test-install install the wheel and the git URL in a new environment, and try them"
	@echo "make test-oldest  run the tests with the oldest dependencies that setup.py allows"
	@echo "make lint         run ruff and mypy"
	@echo "make tensorboard  watch the runs"
	@echo "make benchmark    all of $(BENCHMARKS:%=benchmark-%)"
	@echo "make report       redraw the figures and tables of the docs, from the records"
	@echo "make baselines    score linear and bicubic, into experiments/results"
	@echo "make calibration  calibrate the audit for the shipped compact model"
	@echo "make linear       fit the linear model again, into runs/linear.npz"
	@echo "make EXPERIMENT   train, or resume, one of:"
	@printf '  %s\n' $(EXPERIMENTS)

# Tests redact with deface, whose own requirements would replace the headless OpenCV.
$(INSTALLED): setup.py
	$(PYTHON) -m venv $(VENV)
	$(RUN) pip install --editable ".[$(EXTRAS)]"
	$(if $(findstring dev,$(EXTRAS)),$(RUN) pip install --no-deps deface)
	touch $@

# exec, so that a SIGTERM sent to make reaches the training and not just its shell.
$(EXPERIMENTS): $(INSTALLED)
	exec $(RUN) facerecon_tf train --experiment $@ $(strip $(TRAIN_FLAGS))

linear: $(INSTALLED)
	$(RUN) experiments.fit_linear --output runs/linear.npz $(DATA_FLAG)

calibration: $(INSTALLED)
	$(RUN) experiments.calibrate $(DATA_FLAG) $(FLAGS)

baselines: $(INSTALLED)
	$(RUN) experiments.score_baselines $(DATA_FLAG)

report: $(INSTALLED)
	$(RUN) experiments.update_docs

demo: $(INSTALLED)
	$(RUN) facerecon_tf demo --output demo.png

test: $(INSTALLED)
	DATA_DIR="$(DATA_DIR)" VGG_WEIGHTS="$(VGG_WEIGHTS)" $(RUN) pytest -n 2 --dist loadfile

test-install:
	PYTHON="$(PYTHON)" tests/install.sh

test-oldest:
	mkdir -p build
	sed -n 's/.*"\([a-z][a-z0-9_-]*\)>=\([0-9.]*\)[",].*/\1==\2/p' setup.py > build/oldest.txt
	PIP_CONSTRAINT="$(CURDIR)/build/oldest.txt" $(MAKE) test VENV=build/oldest

lint: $(INSTALLED)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

tensorboard: $(INSTALLED)
	exec $(RUN) tensorboard.main --logdir runs

benchmark: $(BENCHMARKS:%=benchmark-%)

benchmark-compact benchmark-photos benchmark-audit benchmark-scale: benchmark-%: $(INSTALLED)
	$(RUN) experiments.benchmarks.$* $(DATA_FLAG) $(LONDON_FLAG) $(FLAGS)

benchmark-interfaces: $(INSTALLED)
	$(RUN) experiments.benchmarks.interfaces $(DATA_FLAG) $(VGG_FLAG)

benchmark-speed: $(INSTALLED)
	$(RUN) pip install --quiet --editable ".[benchmark]"
	$(RUN) experiments.benchmarks.speed $(VGG_FLAG)
