# The quick start: one workflow. A branch's author can edit it and read its
# secrets, so use it only while you trust them. Forks get no status.
name: sigil

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review, review_request_removed, closed]
  pull_request_review:
  merge_group:
  issue_comment:
    types: [created]
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: write # the ledger
  statuses: write
  pull-requests: write
  checks: read

jobs:
  gate:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '/sigil')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    concurrency:
      group: sigil-${{ github.event.pull_request.number || github.event.issue.number || github.event.merge_group.head_sha || 'sweep' }}
    steps:
      - uses: OWNER/sigil-ci@REF
        with:
          age-key: ${{ secrets.AGE_KEY }}
          # Require the commit status, not this job: an approval turns the status green.
          fail-on: never
