PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmarks

run: .venv/.run
	$(BIN)/python -m gansignal.backtest --schedule cosine

test: .venv/.dev
	$(BIN)/python -m pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry gansignal

# A missed target fails its benchmark, and the rest still run.
benchmarks: .venv/.benchmarks
	status=0; for name in training "training --avx2" sweeping verdict commands features loading voting \
		learning slow_edges history calibration; do \
		$(BIN)/python -m benchmarks.$$name || status=1; done; exit $$status

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev .venv/.benchmarks: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
