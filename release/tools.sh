#!/bin/bash
# Fetches the cross-compilers and their linters into build/tools, from conda-forge and PyPI.
set -euo pipefail
cd "$(dirname "$0")/.."

rust=1.94 # The newest for which conda-forge has all of these.
rm -rf build/tools
micromamba create --quiet --yes --prefix "$PWD/build/tools/rust" --channel conda-forge \
    actionlint shellcheck {rust,rust-src}="$rust" \
    rust-std-{aarch64-unknown-linux-gnu,aarch64-apple-darwin,x86_64-pc-windows-msvc}="$rust"
"${PYTHON:-python3}" -m venv build/tools/venv
build/tools/venv/bin/pip install --quiet --no-compile --constraint constraints.txt \
    auditwheel build cargo-zigbuild setuptools setuptools-rust ziglang
