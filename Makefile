PYTHON ?= python3
BIN := .venv/bin
# Each stamp records one installation, and is remade when the dependencies change.
RUN := .venv/stamp-run
TEST := .venv/stamp-test
LINT := .venv/stamp-lint

# An editable install is not compiled as a wheel is, and Python may be set not to cache.
COMPILE := $(BIN)/python -m compileall -q hullplan

.PHONY: maps test lint slow sweep bench pictures clean

maps: $(RUN)
	@$(COMPILE)
	$(BIN)/hullplan build maps.toml

test: $(TEST)
	@$(COMPILE)
	$(BIN)/pytest -n auto --dist worksteal -m "not slow" $(ARGS)

lint: $(LINT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

slow: $(TEST)
	@$(COMPILE)
	$(BIN)/pytest -n auto --dist worksteal -m slow $(ARGS)

sweep: $(TEST)
	$(BIN)/python -m tests.sweeps.all_kinds $(ARGS)

bench: $(TEST) .venv/peer/stamp
	@$(COMPILE)
	$(BIN)/python bench/run.py .venv/peer/bin/python $(ARGS)
	$(BIN)/python bench/studio.py
	$(BIN)/python bench/formats.py

pictures: $(TEST)
	$(BIN)/python docs/pictures.py

clean:
	rm -rf build

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(RUN): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(TEST): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@ $(RUN)

$(LINT): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test,lint]'
	touch $@ $(TEST) $(RUN)

.venv/peer/stamp: | $(BIN)/python
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet dungeongen==0.1.14
	touch $@
