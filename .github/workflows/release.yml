# Builds each archive, and tries it on the example on its own platform. A version tag also makes a draft release.
name: Release archives

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: [".github/workflows/release.yml", ".ci/try-archive", "crates/release/**", "jvmti-agent/**"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "25"
      - run: rustup update stable && rustup target add "$TARGET"
      - if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild ziglang
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      # On Windows, bash would put GNU tar first, which writes no zip.
      - run: cargo run --package br-release -- ${{ matrix.target }}
        shell: pwsh
      - if: ${{ !endsWith(matrix.target, 'musl') }}
        run: .ci/try-archive target/archives/*-"$TARGET".*
      - if: endsWith(matrix.target, 'musl')
        run: |
          docker run --rm --volume "$PWD:/source" --workdir /source --env TARGET alpine:3.22 \
            sh -c 'apk add bash maven openjdk17-jdk && .ci/try-archive target/archives/*-"$TARGET".*'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/archives/*.tar.gz
            target/archives/*.zip

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum br-select-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" br-select-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
