# The library's core tests on macOS and Windows. Those that need the source data are left out.
name: Test on macOS and Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
        python: ["3.11", "3.15"]
        include:
          - { os: macos-15-intel, python: "3.13" }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install $(grep "^uv==" requirements.txt)
      - run: uv pip install --system --requirement requirements.txt
      - run: python book/_ext/build.py check
      # Where CI is set, a test fails for want of the source data in place of being skipped.
      - run: env -u CI python -m pytest @.ci/core-tests
