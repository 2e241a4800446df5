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
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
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
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go run ./cmd/devtool fuzz corpus pull
      - run: go run ./cmd/devtool fuzz run --time 1h --filter "^$TARGET\$"
        env:
          TARGET: ${{ matrix.target.package }}:${{ matrix.target.name }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: corpus-${{ strategy.job-index }}
          path: ~/.cache/go-build/fuzz
      - if: failure()
        uses: actions/upload-artifact@v4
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
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v5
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
