# Half of the hardened pair. A pull request runs its own copy of this file, so it
# has no secret and no permission: it only wakes sigil-gate.yml.
name: sigil-signal

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review, review_request_removed]
  pull_request_review:
  merge_group:

permissions: {}

jobs:
  signal:
    runs-on: ubuntu-24.04
    timeout-minutes: 2
    steps:
      - run: "true"
