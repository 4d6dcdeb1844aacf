PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test bench lint simulate programs settings samples test-validator test-cluster test-install pins

demo: $(READY) ## The whole product on a local chain. Pass flags as ARGS="--speed 5".
	@exec $(BIN)/tailkeeper demo $(ARGS)

test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(ARGS)

bench: $(READY) ## Everything in docs/performance.md, or ARGS="logs curves". The whole takes about 35 minutes.
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

simulate: $(READY) ## Seeded faults on a virtual clock: see docs/simulation.md.
	$(BIN)/python -m tests.simulation $(or $(ARGS),0-999)

programs: $(READY) ## Rebuild the committed binaries and IDLs. ARGS=--check compares; ARGS=--lint runs clippy and rustfmt.
	$(BIN)/python scripts/programs.py $(ARGS)

settings: $(READY) ## Write docs/settings.md from the settings classes.
	$(BIN)/python scripts/settings_page.py > docs/settings.md

samples: $(READY) ## Store this version's database, keystore, tape, log and backup, for later ones to open.
	$(BIN)/python -m tests.operations.samples

test-validator: $(READY) ## Against Agave's solana-test-validator: see docs/operators.md.
	$(BIN)/pytest tests/validator $(ARGS)

test-cluster: $(READY) ## Three keepers and 300 coins on PostgreSQL, through three faults: see docs/cluster.md.
	TAILKEEPER_TEST_COINS=300 $(BIN)/pytest -rP tests/cluster/test_three_keepers.py $(ARGS)

test-install: $(READY) ## Install the last commit from a wheel and from a git URL, and run the demo from each.
	$(BIN)/pytest tests/install $(ARGS)

pins: $(READY) ## Pin what is installed.
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
