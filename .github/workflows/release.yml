# Builds and tests the wheels, as pyproject.toml sets out. A tag such as v0.2.0 also publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --sdist
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test -f "dist/oraclecb-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  wheels:
    needs: sdist
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: sdist
      - name: Install the OpenMP library that LightGBM needs in the tests
        if: runner.os == 'macOS'
        run: brew install libomp
      # From the sdist, so that a file that it lacks fails the release.
      - run: pipx run --spec 'cibuildwheel~=4.3' cibuildwheel --archs native oraclecb-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Save models for the other platforms
        run: |
          tar -xzf oraclecb-*.tar.gz --strip-components 1
          pip install wheelhouse/*-cp313-cp313-*.whl hypothesis pandas pyarrow pytest scikit-learn
          ORACLECB_EXCHANGE=models pytest -s tests/platforms/test_exchange.py
      - uses: actions/upload-artifact@v4
        with:
          name: models-${{ matrix.os }}
          path: models

  exchange:
    name: Load the models of every platform
    needs: wheels
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: "{sdist,wheels-${{ matrix.os }}}"
          merge-multiple: true
      - uses: actions/download-artifact@v5
        with:
          pattern: models-*
          path: models
          merge-multiple: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: |
          tar -xzf oraclecb-*.tar.gz --strip-components 1
          pip install ./*-cp313-cp313-*.whl hypothesis pandas pyarrow pytest scikit-learn
          ORACLECB_EXCHANGE=models pytest -s tests/platforms/test_exchange.py

  publish:
    if: github.event_name == 'push'
    needs: exchange
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: "{sdist,wheels-*}"
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
