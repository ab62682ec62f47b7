# `make demo`, `make test` and `make lint` each make .venv and build the kernels as needed.

PYTHON ?= python3
BIN := .venv/bin
CRATE := --manifest-path kernels/Cargo.toml
PACKAGES := api common coordinator experiments worker
BUILD_INPUTS := pyproject.toml constraints.txt kernels/Cargo.toml kernels/Cargo.lock \
	$(shell find kernels/src -name '*.rs')

# $(call need,TEST,WHAT IS MISSING,HOW TO GET IT)
need = @{ $(1); } >/dev/null 2>&1 || { printf 'error: %s\nhint: %s\n' '$(2)' '$(3)' >&2; exit 1; }
RUST_VERSION := $(shell sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' kernels/Cargo.toml)
RUST_IS_NEW := cargo -V | awk -F '[ .]' '$$2 * 1000 + $$3 >= $(subst ., * 1000 + ,$(RUST_VERSION))' | grep .

.PHONY: demo test lint clean prerequisites

demo: .venv/installed
	$(BIN)/python -m counterchain.experiments.demo
	$(BIN)/counterchain experiment run counter-chain --quick --out results/demo

test: .venv/installed-dev
	cargo test --locked $(CRATE)
	$(BIN)/pytest

lint: .venv/installed-dev
	$(call need,cargo fmt --version && cargo clippy --version,rustfmt or clippy is missing,run: rustup component add rustfmt clippy)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	cargo fmt --check $(CRATE)
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" cargo clippy --locked $(CRATE) --all-targets --all-features -- -D warnings
	@# mypy cannot follow setuptools' package-dir, so show it the folders under their installed names.
	@rm -rf build/typecheck/counterchain && mkdir -p build/typecheck/counterchain
	@ln -s $(addprefix ../../../,$(wildcard api/*.py) $(filter-out api,$(PACKAGES))) build/typecheck/counterchain
	cd build/typecheck && MYPYPATH=../../docker ../../$(BIN)/mypy --strict --config-file ../../pyproject.toml \
		-p counterchain -m entrypoint

clean:
	rm -rf .venv build kernels/target common/*.so *.egg-info

prerequisites:
	$(call need,$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))',Python 3.11 or later is missing,install it; if it has another name use: make PYTHON=python3.12)
	$(call need,$(PYTHON) -c 'import ensurepip',this Python cannot make virtual environments,on Debian and Ubuntu install python3-venv)
	$(call need,$(RUST_IS_NEW),Rust $(RUST_VERSION) or later is missing,install it with rustup or run: rustup update)
	$(call need,cc --version,a C compiler is missing,install build-essential or the Xcode command line tools)

$(BIN)/pip: | prerequisites
	$(PYTHON) -m venv .venv

.venv/installed: $(BUILD_INPUTS) | $(BIN)/pip
	@echo "Installing into .venv and building the kernels. The first time takes a minute or two."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@$(BIN)/python -m compileall -q $(PACKAGES)
	@touch $@

.venv/installed-dev: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@$(BIN)/python -m compileall -q $(PACKAGES)
	@touch $@ .venv/installed
