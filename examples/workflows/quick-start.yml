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
  # A private repository pays a minute for each sweep. In a public one, GitHub stops this after 60 quiet days.
  schedule:
    - cron: "17 */4 * * *"
  workflow_dispatch:

permissions:
  contents: write # the ledger
  statuses: write
  pull-requests: write
  checks: read

jobs:
  gate:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '/sigil')
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    concurrency:
      group: sigil-${{ github.event.pull_request.number || github.event.issue.number || github.event.merge_group.head_sha || 'sweep' }}
    steps:
      # The sandbox shows the toolchains on PATH, so set up here those that your build needs.
      - uses: OWNER/sigil-ci@REF
        with:
          age-key: ${{ secrets.AGE_KEY }}
          # Require the commit status, not this job: an approval turns the status green.
          fail-on: never
