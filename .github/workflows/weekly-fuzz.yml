name: Weekly fuzzing

on:
  schedule:
    - cron: "41 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

concurrency: weekly-fuzz

jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      targets: ${{ steps.list.outputs.targets }}
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - id: list
        run: |
          targets="$(go run ./cmd/devtool fuzz list --json)"
          echo "targets=$targets" >>"$GITHUB_OUTPUT"

  fuzz:
    needs: list
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.list.outputs.targets) }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - run: go run ./cmd/devtool fuzz corpus pull
      - run: go run ./cmd/devtool fuzz run --time 1h --filter "^$TARGET\$"
        env:
          TARGET: ${{ matrix.target.package }}:${{ matrix.target.name }}
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: corpus-${{ strategy.job-index }}
          path: ~/.cache/go-build/fuzz
      - if: failure()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: failure-${{ strategy.job-index }}
          path: |
            results
            **/testdata/fuzz

  # The one job that may push.
  share:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@d23441a48e516b6c34aea4fa41551a30e30af803 # v6.1.0
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5.0.0
        with:
          pattern: corpus-*
          merge-multiple: true
          path: ~/.cache/go-build/fuzz
      - run: go run ./cmd/devtool fuzz corpus push

  # The one job that may write an issue.
  report:
    needs: [list, fuzz, share]
    if: failure()
    runs-on: ubuntu-24.04
    permissions:
      issues: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      TITLE: Weekly fuzzing has failed
      BODY: "The failing inputs, and the commands that replay them, are in the artifacts of ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}"
    steps:
      - run: |
          open="$(gh issue list --app github-actions --search "\"$TITLE\" in:title" --json number --jq '.[0].number // empty')"
          if [ -n "$open" ]; then gh issue comment "$open" --body "$BODY"; else gh issue create --title "$TITLE" --body "$BODY"; fi
