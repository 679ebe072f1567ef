name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  full:
    name: all checks on amd64 Linux
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: sudo bash .ci/install
      - run: bash .ci/run

  native:
    name: tests on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test ./...

  bsd:
    name: tests on ${{ matrix.goos }}
    strategy:
      fail-fast: false
      matrix:
        goos: [freebsd, netbsd, openbsd, dragonfly]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The tests are built here, as a system's own Go may be older than go.mod asks for.
      - name: Build each package's tests into its folder
        run: go list -f '{{.Dir}}' ./... | xargs -I {} go -C {} test -c -o package.test
        env:
          GOOS: ${{ matrix.goos }}
      - if: matrix.goos == 'freebsd'
        uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          copyback: false
          run: sh .github/run-built-tests
      - if: matrix.goos == 'netbsd'
        uses: vmactions/netbsd-vm@v1
        with:
          usesh: true
          copyback: false
          run: sh .github/run-built-tests
      - if: matrix.goos == 'openbsd'
        uses: vmactions/openbsd-vm@v1
        with:
          usesh: true
          copyback: false
          run: sh .github/run-built-tests
      - if: matrix.goos == 'dragonfly'
        uses: vmactions/dragonflybsd-vm@v1
        with:
          usesh: true
          copyback: false
          run: sh .github/run-built-tests
