PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: lab test lint book notebooks

lab: $(VENV)/has-core  ## Open your own copy of the course
	$(BIN)/python -m fhlib lab $(ARGS)

test: export FHLIB_FACES = orl
test: $(VENV)/has-test  ## Unit tests, doctests, the notebooks, and the browser test
	$(BIN)/python -m pytest --nbval --nbval-current-env $(ARGS)

lint: $(VENV)/has-dev $(VENV)/has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

book: $(VENV)/has-book  ## Build the static site
	$(BIN)/python -m sphinx -W --keep-going -q -E -c docs -d build/doctrees . build/book
	@echo "Open build/book/docs/index.html"

notebooks: $(VENV)/has-core  ## Run the chapters and store their outputs
	$(BIN)/python tools/store_notebooks.py $(ARGS)

$(VENV)/has-core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --no-compile -e .
	@touch $@

$(VENV)/has-%: $(VENV)/has-core
	$(BIN)/python -m pip install --no-compile -e ".[$*]"
	@touch $@
