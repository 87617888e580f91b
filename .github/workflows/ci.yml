name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cuport/cuda-*
          key: toolkit-${{ hashFiles('crates/cuport-toolkit/src/wheels.rs') }}
      - run: rustup update stable
      - run: .ci/run
      - uses: docker://rhysd/actionlint:1.7.7

  # A runner with a GPU also runs the GPU lanes.
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo xtask test-matrix --shard ${{ matrix.shard }}/${{ strategy.job-total }} --json shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          if-no-files-found: error

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: rustup update stable
      - run: cargo xtask test-matrix --require-ptx --from shard-*.json --junit matrix.xml --html matrix.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: matrix
          path: |
            matrix.xml
            matrix.html
