# Builds the wheels as `make wheels` does anywhere, then tests each on the real machine that it is for.
name: Wheels

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: make wheels
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  test:
    needs: build
    runs-on: ${{ matrix.machine.runner }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
        machine:
          - { runner: ubuntu-24.04, install: "*manylinux2014_x86_64.whl" }
          - { runner: ubuntu-24.04-arm, install: "*manylinux2014_aarch64.whl" }
          - { runner: macos-15, install: "*macosx_11_0_arm64.whl" }
          - { runner: windows-2025, install: "*win_amd64.whl" }
          - { runner: windows-2025, install: "*.tar.gz" } # built there, with MSVC
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Install
        env:
          PATTERN: ${{ matrix.machine.install }}
        run: python -m pip install --constraint constraints.txt "$(find dist -name "$PATTERN")[dev]"
      - name: Known answers, files and workers
        run: xargs python -m pytest < tests/platforms/portable.txt
      - name: What only Windows does
        if: runner.os == 'Windows'
        run: python -m pytest tests/platforms/windows
