# Each target sets up what is missing first.
CARGO ?= cargo
PYTHON ?= python3

.PHONY: run test build setup

run: setup
	$(CARGO) run --release --locked -p kinless -- run experiments/demo.toml --fresh

test: setup
	$(CARGO) test --release --locked --workspace

build: setup
	$(CARGO) build --release --locked -p kinless

setup:
	@$(PYTHON) scripts/find_libtorch.py > /dev/null
