# Half of the hardened pair. It runs from the default branch, so no pull request
# can edit it. Keep its secrets in the environment "sigil", limited to that branch.
name: sigil-gate

on:
  workflow_run:
    # Add your other workflows, so that a waiting merge goes on when they end.
    workflows: [sigil-signal]
    types: [completed]
  issue_comment:
    types: [created]
  # A private repository pays a minute for each sweep. In a public one, GitHub stops this after 60 quiet days.
  schedule:
    - cron: "17 */4 * * *"
  workflow_dispatch:

# The gate acts as your App, whose statuses no other workflow can fake.
permissions: {}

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
      # The sandbox shows the toolchains on PATH, so set up here those that your build needs.
      - uses: OWNER/sigil-ci@REF
        with:
          app-id: ${{ vars.SIGIL_APP_ID }}
          app-private-key: ${{ secrets.SIGIL_APP_PRIVATE_KEY }}
          age-key: ${{ secrets.AGE_KEY }}
          fail-on: never
