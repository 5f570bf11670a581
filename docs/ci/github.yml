# Four shards that share records through the repository's cache, and a daily shadow run.
# In your repository, replace `uses: ./` by the place and version of br-select's.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

jobs:
  # The cache can change between the shards' starts, so it is restored once and handed to all.
  store:
    runs-on: ubuntu-24.04
    outputs:
      as-of: ${{ steps.now.outputs.time }}
    steps:
      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/store
          key: br-select-shards-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: br-select-shards-
      - id: now
        run: |
          mkdir -p "$RUNNER_TEMP/store"
          touch "$RUNNER_TEMP/store/not-empty"
          echo "time=$(date -u +%Y-%m-%dT%H:%M:%SZ)" >>"$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: store
          path: ${{ runner.temp }}/store
          overwrite: true

  test:
    needs: store
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "25"
          cache: maven
      - uses: actions/download-artifact@v4
        with:
          name: store
          path: ${{ runner.temp }}/shard/store
      - uses: ./
        with:
          command: mvn --batch-mode test
          store: ${{ runner.temp }}/shard/store
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          as-of: ${{ needs.store.outputs.as-of }}
          json: ${{ runner.temp }}/shard/results/${{ matrix.shard }}.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "25"
      - uses: ./
      # No two pushes share a file's name, so the copies of the store join by being unpacked together.
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}
      - if: github.event_name != 'pull_request'
        run: br-select index prune --remote --keep 5 --store "$RUNNER_TEMP/store"
      - if: github.event_name != 'pull_request'
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/store
          key: br-select-shards-${{ github.run_id }}-${{ github.run_attempt }}
      - run: br-select report "$RUNNER_TEMP"/results/*.json >>"$GITHUB_STEP_SUMMARY"
