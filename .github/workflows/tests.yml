name: Quick tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - python: "3.14"
          - python: "3.15" # for which h5py has no wheel
            without: --no-install-package anndata --no-install-package h5py
            select: --ignore tests/expression/test_anndata.py -k "not anndata"
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v8.3.2
        with:
          python-version: ${{ matrix.python }}
      - run: uv sync --locked ${{ matrix.without }}
      - name: Lint
        if: matrix.python == '3.14'
        run: |
          uv run ruff check
          uv run ruff format --check
          uv run mypy
          uv run lint-imports
      - run: uv run --no-sync pytest --numprocesses=auto ${{ matrix.select }}
