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
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap && sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.run }}
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: ${{ matrix.name }}
          path: results
          if-no-files-found: ignore
