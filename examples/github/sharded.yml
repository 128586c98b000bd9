# A suite that runs in shards is not run again. Make "report" the required status check.
name: sayso

on:
  pull_request:
    # "edited" is how GitHub tells of a new target branch. Do not skip the jobs for other edits:
    # a skipped job would count as a pass.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: python3 -m venv .venv && .venv/bin/pip install -e . pytest pytest-split
      - run: .venv/bin/pytest --splits 4 --group ${{ matrix.shard }} --junitxml=shard-${{ matrix.shard }}.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: junit-${{ matrix.shard }}
          path: shard-*.xml
          overwrite: true

  check:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    outputs:
      artifact: ${{ steps.sayso.outputs.artifact }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # Install what your tests need. This job must hold no secret.
      - run: python3 -m venv .venv && .venv/bin/pip install -e . pytest
      - uses: actions/download-artifact@v7
        with:
          pattern: junit-*
          path: ${{ runner.temp }}/junit
      - id: sayso
        uses: OWNER/sayso@COMMIT
        with:
          junit: ${{ runner.temp }}/junit
          shards: 4
          hand-on: true

  report:
    needs: check
    if: always() # a skipped job would count as a pass
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
      security-events: write
      actions: read # for the SARIF upload, in a private repository
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/sayso@COMMIT
        with:
          step: report
          artifact: ${{ needs.check.outputs.artifact }}
          sarif: true
