# After a review, runs the "report" job of the workflow "sayso" again: no tests, no models.
# A fork's run cannot do this. There, choose "Re-run failed jobs".
name: sayso approval

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions:
  actions: write

jobs:
  again:
    if: github.event.review.state != 'commented' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          run=$(gh run list --workflow sayso --event pull_request --commit "$COMMIT" --limit 1 \
            --json databaseId,status --jq '.[] | select(.status == "completed") | .databaseId')
          [ -n "$run" ] || exit 0 # a run under way reads the reviews when it gets there
          job=$(gh run view "$run" --json jobs --jq '.jobs[] | select(.name == "report") | .databaseId')
          gh run rerun --job "$job"
