name: sigil-ci
description: Run a pull request and its baseline against your scenarios, and decide ALLOW, REVIEW or BLOCK
branding:
  icon: shield
  color: blue

inputs:
  service:
    description: The service to judge. By default, default_service, else every service
  token:
    description: The token for the API and for git
    default: ${{ github.token }}
  app-id:
    description: A GitHub App's number, to act as that App in place of the token
  app-private-key:
    description: The text of that App's private key
  age-key:
    description: The text of the age identity that opens holdouts and signs the ledger
  comment:
    description: Whether to comment on the pull request. By default, as [ci] says
  auto-merge:
    description: Whether to enqueue or merge on ALLOW. By default, as [ci] says
  dry-run:
    description: Show the decision, and write nothing to GitHub or the ledger
    default: "false"
  control-ref:
    description: Where the config and scenarios are read from, as origin/BRANCH. By default, the default branch
  github-api-url:
    description: GitHub's REST root
    default: ${{ github.api_url }}
  fail-on:
    description: The mildest decision that fails the step (review, block or never). An error or a crash always fails it
    default: review
  evidence-dir:
    description: A new folder for the runner's journal
  pr-endpoint:
    description: The change's URL, for the external backend
  baseline-endpoint:
    description: The baseline's URL, for the external backend
  release-url:
    description: The address under which a release's archives and checksums.txt are. By default, those of the tag or commit that the Action is used at
  release-token:
    description: A token that can read the repository of the Action, if that is private
  checksum:
    description: The SHA-256 that the archive must have, besides matching checksums.txt

outputs:
  decision:
    description: ALLOW, REVIEW or BLOCK; the strictest, with several services. Empty if nothing was judged
    value: ${{ steps.gate.outputs.decision }}
  policy-mode:
    description: unset, shadow, advisory or auto
    value: ${{ steps.gate.outputs.policy-mode }}
  mode-ceiling:
    description: allow or review
    value: ${{ steps.gate.outputs.mode-ceiling }}
  mode-capped:
    description: true if only the mode kept the change from ALLOW
    value: ${{ steps.gate.outputs.mode-capped }}
  mode-cap-reason:
    description: The cap's reason code, or empty
    value: ${{ steps.gate.outputs.mode-cap-reason }}
  eval-id:
    description: The eval's id
    value: ${{ steps.gate.outputs.eval-id }}
  report-url:
    description: The page of the eval's public report
    value: ${{ steps.gate.outputs.report-url }}
  report:
    description: The path of a file with the reports in Markdown
    value: ${{ steps.gate.outputs.report }}
  report-json:
    description: The path of a file with the verdicts as JSON, one a line
    value: ${{ steps.gate.outputs.report-json }}

runs:
  using: composite
  steps:
    - id: release
      name: Download sigil-ci
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action-binary.sh" download
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_RELEASE_URL: ${{ inputs.release-url }}
        INPUT_RELEASE_TOKEN: ${{ inputs.release-token }}
        INPUT_CHECKSUM: ${{ inputs.checksum }}
    - id: cache
      name: Restore an earlier build
      if: steps.release.outputs.source-hash != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.release.outputs.binary }}
        key: sigil-ci-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.source-hash }}
    - name: Build sigil-ci
      if: steps.release.outputs.source-hash != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action-binary.sh" build
    # Saved before any code of a pull request has run, and only by a sweep: GitHub lets workflow_run
    # and issue_comment save nothing, and no other run could read what a pull request's had saved.
    - name: Keep the build
      if: >-
        steps.release.outputs.source-hash != '' && steps.cache.outputs.cache-hit != 'true' &&
        contains(fromJSON('["schedule", "workflow_dispatch", "push"]'), github.event_name)
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.release.outputs.binary }}
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: gate
      name: Judge
      shell: bash
      # With exec, a cancelled job's signal reaches the gate, which then ends its pending status.
      run: exec "$SIGIL_BINARY" action
      env:
        SIGIL_BINARY: ${{ steps.release.outputs.binary }}
        GITHUB_TOKEN: ${{ inputs.token }}
        SIGIL_APP_ID: ${{ inputs.app-id || env.SIGIL_APP_ID }}
        SIGIL_APP_PRIVATE_KEY: ${{ inputs.app-private-key || env.SIGIL_APP_PRIVATE_KEY }}
        AGE_KEY: ${{ inputs.age-key || env.AGE_KEY }}
        INPUT_SERVICE: ${{ inputs.service }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_AUTO_MERGE: ${{ inputs.auto-merge }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_CONTROL_REF: ${{ inputs.control-ref }}
        INPUT_GITHUB_API_URL: ${{ inputs.github-api-url }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_EVIDENCE_DIR: ${{ inputs.evidence-dir }}
        INPUT_PR_ENDPOINT: ${{ inputs.pr-endpoint }}
        INPUT_BASELINE_ENDPOINT: ${{ inputs.baseline-endpoint }}
