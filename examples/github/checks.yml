# The checks, with no model. Make "report" the required status check.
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
  check:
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
      - id: sayso
        uses: OWNER/sayso@COMMIT
        with:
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
