PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lab notebooks bench

setup: .venv/ready

.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/contextbath demo --out out/report.html

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --dist loadfile
	TQDM_DISABLE=1 $(BIN)/pytest --nbval --nbval-current-env notebooks

lab: setup
	$(BIN)/jupyter lab notebooks

# Runs the notebooks again and stores their outputs, after a change to what they print.
notebooks: setup
	PATH="$(CURDIR)/$(BIN):$$PATH" TQDM_DISABLE=1 $(BIN)/jupyter nbconvert --to notebook --execute --inplace \
		--ExecutePreprocessor.record_timing=False --ExecutePreprocessor.store_widget_state=False notebooks/*.ipynb

bench: setup
	$(BIN)/python -m benchmarks.speed $(CORPUS)
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.workers
