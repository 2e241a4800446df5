# The command in a step of your own, without the Action. Like the quick start,
# it trusts whoever can push a branch.
name: sigil

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review, review_request_removed]

permissions:
  contents: write # the ledger
  statuses: write
  pull-requests: write
  checks: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          repository: OWNER/sigil-ci
          ref: REF
          path: sigil-ci
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: sigil-ci/go.mod
          cache-dependency-path: sigil-ci/go.sum
      - name: Install sigil-ci and its sandbox
        working-directory: sigil-ci
        run: |
          go install ./cmd/sigil-ci
          sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/checkout@v6
        with:
          path: repository
          persist-credentials: false
      - name: Judge
        working-directory: repository
        run: sigil-ci ci "$GITHUB_REPOSITORY#$NUMBER" --sha "$HEAD" --comment
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          HEAD: ${{ github.event.pull_request.head.sha }}
          GITHUB_TOKEN: ${{ github.token }}
          AGE_KEY: ${{ secrets.AGE_KEY }}
