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
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          repository: OWNER/sigil-ci
          ref: REF
          # For a private copy, set this secret to a token that can read it.
          token: ${{ secrets.SIGIL_RELEASE_TOKEN || github.token }}
          path: sigil-ci
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: sigil-ci/go.mod
          cache-dependency-path: sigil-ci/go.sum
      - name: Install sigil-ci and its sandbox
        working-directory: sigil-ci
        run: |
          go install ./cmd/sigil-ci
          sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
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
