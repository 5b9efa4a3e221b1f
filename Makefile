PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test faults lint format docs

demo: $(INSTALLED)
	$(BIN)/docevent train quickstart

# Two at a time, since Ray's tests mostly wait for processes to start. Idle threads must not spin.
test: $(INSTALLED)
	OMP_WAIT_POLICY=passive $(BIN)/pytest -m "not slow" -n 2 --dist loadgroup

faults: $(INSTALLED)
	$(BIN)/pytest -m slow

lint: $(INSTALLED)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

docs: $(INSTALLED)
	$(BIN)/python docs/reference.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
