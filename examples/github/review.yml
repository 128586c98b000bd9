# The checks, then other vendors' models. Make "report" the required status check.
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

  review:
    needs: check
    runs-on: ubuntu-latest
    outputs:
      artifact: ${{ steps.sayso.outputs.artifact }}
    steps:
      # Run nothing from the checkout here, not even an install.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: sayso
        uses: OWNER/sayso@COMMIT
        with:
          step: review
          artifact: ${{ needs.check.outputs.artifact }}
          hand-on: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}

  report:
    needs: review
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
          artifact: ${{ needs.review.outputs.artifact }}
          sarif: true
