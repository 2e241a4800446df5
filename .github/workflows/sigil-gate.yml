# Half of the hardened pair. It runs from the default branch, so no pull request
# can edit it. Keep its secrets in the environment "sigil", limited to that branch.
name: sigil-gate

on:
  workflow_run:
    workflows: [sigil-signal]
    types: [completed]
  issue_comment:
    types: [created]
  # A private repository pays a minute for each sweep. In a public one, GitHub stops this after 60 quiet days.
  schedule:
    - cron: "17 */4 * * *"
  workflow_dispatch:

# The gate acts as your App, whose statuses no other workflow can fake.
permissions:
  contents: read

jobs:
  gate:
    if: github.event_name != 'issue_comment' || contains(github.event.comment.body, '/sigil')
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    environment:
      name: sigil
      deployment: false # it only holds secrets
    concurrency:
      group: sigil-${{ github.event.workflow_run.head_sha || github.event.issue.number || 'sweep' }}
    steps:
      # These events check out the default branch, so a pull request is never its own judge.
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - uses: ./
        with:
          app-id: ${{ vars.SIGIL_APP_ID }}
          app-private-key: ${{ secrets.SIGIL_APP_PRIVATE_KEY }}
          age-key: ${{ secrets.AGE_KEY }}
          fail-on: never
