# Everything here works with only Python and make: without uv, a private copy is installed in .tools.
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked --extra deidentify

.PHONY: demo test lint format bench history

demo: $(UV)
	@$(UV) run --locked --no-dev --quiet pharos demo

test: $(UV)
	$(RUN) pytest -n auto

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports

format: $(UV)
	$(RUN) ruff format
	$(RUN) ruff check --fix
	$(RUN) python -m tests.tools.reference

bench: $(UV)
	$(RUN) python -m benchmarks $(ARGS)

history: $(UV)
	$(RUN) python -m benchmarks.history $(VAERS) $(FAERS) $(ARGS)

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
