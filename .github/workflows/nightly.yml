name: Nightly hardening

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  harden:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: campaign, run: 'go run ./cmd/devtool harden --mode fuzz --seed "$GITHUB_RUN_ID" --cases 2000 --ops 16 --budget 3h' }
          - { name: compat, run: go run ./cmd/devtool harden --mode compat }
          - { name: baseline, run: go run ./cmd/devtool harden --mode baseline }
          - { name: planted, run: go run ./cmd/devtool plant }
          - { name: full-size, run: "SIGIL_TEST_FULL=1 go test -timeout 2h ./internal/test/e2e/..." }
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap && sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.run }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: results
          if-no-files-found: ignore
