# `make demo`, `make test` and `make lint` each make .venv and build the kernels as needed.
# `make wheels` and `make lint-ports` fetch cross-compilers into build/tools.

PYTHON ?= python3
BIN := .venv/bin
CRATE := --manifest-path kernels/Cargo.toml
TOOLS := build/tools
PACKAGES := api common coordinator experiments worker
BUILD_INPUTS := pyproject.toml setup.py constraints.txt kernels/Cargo.toml kernels/Cargo.lock \
	$(shell find kernels/src -name '*.rs')

# $(call need,TEST,WHAT IS MISSING,HOW TO GET IT)
need = @{ $(1); } >/dev/null 2>&1 || { printf 'error: %s\nhint: %s\n' '$(2)' '$(3)' >&2; exit 1; }
RUST_VERSION := $(shell sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' kernels/Cargo.toml)
RUST_IS_NEW := cargo -V | awk -F '[ .]' '$$2 * 1000 + $$3 >= $(subst ., * 1000 + ,$(RUST_VERSION))' | grep .

clippy = cargo clippy --locked $(CRATE) --all-targets $(1) -- -D warnings

# $(call mypy,PLATFORM). It cannot follow setuptools' package-dir, so it is shown the folders under
# their installed names.
define mypy
	@rm -rf build/mypy/$(1)/counterchain && mkdir -p build/mypy/$(1)/counterchain
	@ln -s $(addprefix ../../../../,$(wildcard api/*.py) $(filter-out api,$(PACKAGES))) build/mypy/$(1)/counterchain
	cd build/mypy/$(1) && MYPYPATH=../../../docker ../../../$(BIN)/mypy --strict --platform $(1) \
		--config-file ../../../pyproject.toml -p counterchain $(if $(filter linux,$(1)),-m entrypoint)
endef

.PHONY: demo test lint lint-ports wheels clean prerequisites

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
	@# As a release, it finds AWS-LC already compiled.
	PYO3_PYTHON="$(CURDIR)/$(BIN)/python" $(call clippy,--release --all-features)
	$(call mypy,linux)

# The code that only other systems compile or run, and what builds it.
lint-ports: export PATH := $(CURDIR)/$(TOOLS)/rust/bin:$(PATH)
lint-ports: .venv/installed-dev $(TOOLS)/installed
	$(call clippy,--target aarch64-unknown-linux-gnu --target x86_64-pc-windows-msvc --target-dir build/clippy)
	$(call mypy,win32)
	$(call mypy,darwin)
	actionlint
	shellcheck release/*.sh .ci/run

wheels: $(TOOLS)/installed
	release/wheels.sh $(PLATFORMS)

clean:
	rm -rf .venv build dist kernels/target common/*.so *.egg-info

$(TOOLS)/installed: release/tools.sh constraints.txt
	$(call need,test "$$(uname -sm)" = "Linux x86_64",wheels are built on Linux x86-64,for this machine alone run: pip wheel --no-deps .)
	$(call need,micromamba --version,micromamba is missing,install it from conda-forge: it fetches the cross-compilers)
	$(call need,cc --version,a C compiler is missing,install build-essential)
	PYTHON=$(PYTHON) release/tools.sh
	@touch $@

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
