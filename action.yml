name: br-select
description: Runs only the Java and Kotlin tests that a change affects. It needs a JDK to be set up first.

inputs:
  command:
    description: The build, such as `mvn test`. Without it, br-select is only installed.
    default: ""
  working-directory:
    description: The folder to build in.
    default: "."
  store:
    description: A folder or s3://BUCKET/PREFIX. Without it, a build that has no shards uses the repository's cache.
    default: ""
  cache-key:
    description: Keeps the cached records of a job's matrix entries apart, such as the version of Java.
    default: ""
  push:
    description: Whether to push the records. By default, only builds of the default branch do.
    default: ""
  shard:
    description: K/N, to run one of N parts of the selected tests.
    default: ""
  as-of:
    description: A UTC time that is the same for all shards. They are balanced by the last push before it.
    default: ""
  shadow:
    description: Whether to run every test and report what selection would have missed. By default, scheduled builds do.
    default: ""
  json:
    description: A file for each test's verdict and outcome.
    default: ""

runs:
  using: composite
  steps:
    - id: settings
      shell: bash
      env:
        USES_CACHE: ${{ inputs.command != '' && inputs.store == '' && inputs.shard == '' }}
        IS_TRUSTED: >-
          ${{ github.event_name == 'schedule' || (contains(fromJSON('["push", "workflow_dispatch"]'), github.event_name)
          && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)) }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        sources=$(find . \( -name target -o -name .git \) -prune -o -type f -print0 | sort -z | xargs -0 cksum | cksum)
        {
          echo "sources=${sources// /-}"
          echo "cached=$USES_CACHE"
          echo "trusted=$IS_TRUSTED"
        } >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/br-select/bin" >>"$GITHUB_PATH"

    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/br-select
        key: br-select-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.settings.outputs.sources }}
    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/selector-cli" --root "$RUNNER_TEMP/br-select"
    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/br-select
        key: ${{ steps.binary.outputs.cache-primary-key }}

    - id: records
      if: steps.settings.outputs.cached == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/br-select-store
        key: br-select-store-${{ runner.os }}-${{ github.job }}-${{ inputs.cache-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: br-select-store-${{ runner.os }}-${{ github.job }}-${{ inputs.cache-key }}-

    - if: inputs.command != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BUILD_COMMAND: ${{ inputs.command }}
        BR_SELECT_STORE: ${{ steps.settings.outputs.cached == 'true' && format('{0}/br-select-store', runner.temp) || inputs.store }}
        BR_SELECT_PUSH: ${{ inputs.push || steps.settings.outputs.trusted }}
        BR_SELECT_SHARD: ${{ inputs.shard }}
        BR_SELECT_AS_OF: ${{ inputs.as-of }}
        BR_SELECT_SHADOW: ${{ inputs.shadow || (github.event_name == 'schedule' && 'true' || '') }}
        BR_SELECT_JSON: ${{ inputs.json }}
      run: BR_SELECT_SUMMARY=$GITHUB_STEP_SUMMARY bash -c "br-select run -- $BUILD_COMMAND"

    # A failure is worth keeping too.
    - id: prune
      if: >-
        !cancelled() && steps.settings.outputs.cached == 'true'
        && (inputs.push || steps.settings.outputs.trusted) == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      continue-on-error: true
      run: br-select index prune --remote --keep 5 --store "$RUNNER_TEMP/br-select-store"
    - if: ${{ !cancelled() && steps.prune.outcome != 'skipped' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/br-select-store
        key: ${{ steps.records.outputs.cache-primary-key }}
