name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  matrix:
    # A runner with a GPU also runs the GPU lanes.
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo install --path vendor/cuport
      - run: cuport setup
      - run: cuport matrix --require-ptx --junit matrix.xml --html matrix.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: matrix
          path: |
            matrix.xml
            matrix.html
