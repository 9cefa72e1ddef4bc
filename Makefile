# Each target sets up what is missing first.
CARGO ?= cargo
PYTHON ?= python3
# One profile and the whole workspace every time, so that no dependency is built twice.
FLAGS = --release --locked --workspace
BUILT = $(abspath $(or $(CARGO_TARGET_DIR),target))/release
KINLESS = $(BUILT)/kinless
# A virtual environment with the peers, the linters and pytest.
PEERS = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kinless/peers

.PHONY: run test test-python notebook build module wheel reference peers setup

run: build
	$(KINLESS) run experiments/demo.toml --fresh

test: module peers
	$(CARGO) test $(FLAGS) --no-fail-fast; status=$$?; $(PEERS)/bin/python -m pytest && exit $$status

test-python: module peers
	$(PEERS)/bin/python -m pytest

notebook: module peers
	PYTHONPATH=$(CURDIR)/python $(PEERS)/bin/python scripts/run_notebook.py examples/own-method.ipynb

build: setup
	$(CARGO) build $(FLAGS) --bin kinless

# After this, PYTHONPATH=python finds the package. With --tests the crates get the tests' features, and so their build.
module: setup
	$(CARGO) build $(FLAGS) --lib --tests
	ln -sf $(BUILT)/libkinless_native.so python/kinless/_native.abi3.so

wheel: setup
	$(PYTHON) -m pip wheel --no-deps --wheel-dir target/wheels .

reference: build
	$(KINLESS) list --reference > docs/reference.md

# The peers share the PyTorch that kinless links, through a .pth file.
peers: setup
	@cmp -s .ci/requirements.txt $(PEERS)/requirements.txt && $(PEERS)/bin/python -c '' || { \
		$(PYTHON) -m venv $(PEERS) && \
		dirname "$$(readlink .libtorch)" > "$$($(PEERS)/bin/python -c 'import site; print(site.getsitepackages()[0])')/torch.pth" && \
		$(PEERS)/bin/python -m pip install --quiet --disable-pip-version-check -r .ci/requirements.txt && \
		cp .ci/requirements.txt $(PEERS)/; }

setup:
	@$(PYTHON) scripts/find_libtorch.py > /dev/null
