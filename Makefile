PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: all demo test test-slow lint benchmark accuracy package locks pins
.PHONY: check-slicer check-windows check-archive check-studies check-pip check-qt5 check-macos-set

all: $(READY)

$(READY): pyproject.toml requirements-dev.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable .
	touch $@

demo: $(READY)
	$(BIN)/bonequant simulate foot -o demo
	$(BIN)/bonequant segment demo/simulated_foot_001.nrrd --model foot -o demo/bones.seg.nrrd
	$(BIN)/bonequant measure demo/simulated_foot_001.nrrd demo/bones.seg.nrrd \
		--model foot-thresholds --report demo/report.html --picture demo/bones.png -o demo/features.csv
	$(BIN)/bonequant predict foot-thresholds demo/features.csv -o demo/predictions.csv

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-slow: $(READY)
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(READY)
	for script in Testing/benchmarks/bench_*.py; do $(BIN)/python $$script || exit; done

accuracy: $(READY)
	for script in Testing/benchmarks/accuracy_*.py; do $(BIN)/python $$script || exit; done

package: $(READY)
	$(BIN)/python Packaging/make_archive.py

# SLICER is the application's executable. OPTIONS may name checks, or hold --torch cuda.
check-slicer:
	$(if $(SLICER),,$(error Name the application: make check-slicer SLICER=PATH))
	$(PYTHON) Testing/application/check_slicer.py "$(SLICER)" $(OPTIONS)

# Each of these builds an environment of its own under build/.
check-archive check-pip check-qt5 check-macos-set check-windows: $(READY)
	$(BIN)/python Testing/extension/$(subst -,_,$@).py

check-studies: $(READY)
	$(BIN)/python Testing/extension/check_archive.py --part studies

# The packages that Slicer's installer fetches, for each system.
locks: $(READY)
	$(BIN)/python Packaging/make_locks.py

# Pins the newest versions that resolve. pip adds torch's CUDA packages where its build needs them.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet -r requirements-dev.in ".[cluster]"
	build/pins/bin/pip list --format freeze \
		| grep -viE '^(bonequant|nvidia|cuda|triton)' | sed 's/+cpu//; /^xgboost-cpu/s/$$/; sys_platform != "darwin"/' > requirements-dev.txt
