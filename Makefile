# Each target sets up what is missing first.
CARGO ?= cargo
PYTHON ?= python3
# One profile and the whole workspace every time, so that no dependency is built twice.
FLAGS = --release --locked --workspace
KINLESS = $(or $(CARGO_TARGET_DIR),target)/release/kinless

.PHONY: run test build wheel reference setup

run: build
	$(KINLESS) run experiments/demo.toml --fresh

test: setup
	$(CARGO) test $(FLAGS) --no-fail-fast

build: setup
	$(CARGO) build $(FLAGS) --bin kinless

wheel: setup
	maturin build --release

reference: build
	$(KINLESS) list --reference > docs/reference.md

setup:
	@$(PYTHON) scripts/find_libtorch.py > /dev/null
