version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        decide:
          list-mode: lax
          files: ["${base-path}/decide/**", "!$test"]
          deny: &ours
            - {pkg: github.com/sigil-ci/sigil-ci, desc: "this import runs against the layers in docs/architecture.md"}
        leaves:
          list-mode: lax
          files: ["${base-path}/ghclient/**", "${base-path}/internal/gitrepo/**", "${base-path}/internal/keys/**", "${base-path}/internal/memlimit/**", "${base-path}/internal/crash/**", "${base-path}/internal/sandbox/**", "${base-path}/internal/scenario/**", "${base-path}/internal/evidence/**", "${base-path}/internal/workflow/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/hint
        ledger:
          list-mode: lax
          files: ["${base-path}/ledger/**", "!${base-path}/ledger/trust/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/gitrepo
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/ledger/internal
        trust:
          list-mode: lax
          files: ["${base-path}/ledger/trust/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/ledger
        twins:
          list-mode: lax
          files: ["${base-path}/twins/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/gitrepo
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/twins
        values:
          list-mode: lax
          files: ["${base-path}/internal/config/**", "${base-path}/internal/result/**", "${base-path}/internal/opa/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/memlimit
        runner:
          list-mode: lax
          files: ["${base-path}/internal/runner/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/evidence
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/memlimit
            - github.com/sigil-ci/sigil-ci/internal/runner
            - github.com/sigil-ci/sigil-ci/internal/scenario
        deploy:
          list-mode: lax
          files: ["${base-path}/internal/deploy/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/config
            - github.com/sigil-ci/sigil-ci/internal/deploy
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/sandbox
        eval:
          list-mode: lax
          files: ["${base-path}/internal/eval/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/config
            - github.com/sigil-ci/sigil-ci/internal/deploy
            - github.com/sigil-ci/sigil-ci/internal/eval
            - github.com/sigil-ci/sigil-ci/internal/evidence
            - github.com/sigil-ci/sigil-ci/internal/gitrepo
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/keys
            - github.com/sigil-ci/sigil-ci/internal/result
            - github.com/sigil-ci/sigil-ci/internal/runner/observer
            - github.com/sigil-ci/sigil-ci/internal/runner/wire
            - github.com/sigil-ci/sigil-ci/internal/scenario
        report:
          list-mode: lax
          files: ["${base-path}/internal/report/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/report
            - github.com/sigil-ci/sigil-ci/internal/result
            - github.com/sigil-ci/sigil-ci/ledger
        history:
          list-mode: lax
          files: ["${base-path}/internal/history/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/gitrepo
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/ledger
        judge:
          list-mode: lax
          files: ["${base-path}/internal/judge/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/config
            - github.com/sigil-ci/sigil-ci/internal/deploy
            - github.com/sigil-ci/sigil-ci/internal/eval
            - github.com/sigil-ci/sigil-ci/internal/evidence
            - github.com/sigil-ci/sigil-ci/internal/gitrepo
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/history
            - github.com/sigil-ci/sigil-ci/internal/keys
            - github.com/sigil-ci/sigil-ci/internal/opa
            - github.com/sigil-ci/sigil-ci/internal/report
            - github.com/sigil-ci/sigil-ci/internal/result
            - github.com/sigil-ci/sigil-ci/internal/runner/observer
            - github.com/sigil-ci/sigil-ci/internal/runner/wire
            - github.com/sigil-ci/sigil-ci/internal/scenario
            - github.com/sigil-ci/sigil-ci/internal/workflow
            - github.com/sigil-ci/sigil-ci/ledger
        gate:
          list-mode: lax
          files: ["${base-path}/internal/gate/**", "${base-path}/internal/reconcile/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/ghclient
            - github.com/sigil-ci/sigil-ci/internal/config
            - github.com/sigil-ci/sigil-ci/internal/deploy
            - github.com/sigil-ci/sigil-ci/internal/eval
            - github.com/sigil-ci/sigil-ci/internal/evidence
            - github.com/sigil-ci/sigil-ci/internal/gate
            - github.com/sigil-ci/sigil-ci/internal/gitrepo
            - github.com/sigil-ci/sigil-ci/internal/hint
            - github.com/sigil-ci/sigil-ci/internal/history
            - github.com/sigil-ci/sigil-ci/internal/judge
            - github.com/sigil-ci/sigil-ci/internal/keys
            - github.com/sigil-ci/sigil-ci/internal/opa
            - github.com/sigil-ci/sigil-ci/internal/report
            - github.com/sigil-ci/sigil-ci/internal/result
            - github.com/sigil-ci/sigil-ci/internal/runner/observer
            - github.com/sigil-ci/sigil-ci/internal/runner/wire
            - github.com/sigil-ci/sigil-ci/internal/scenario
            - github.com/sigil-ci/sigil-ci/internal/workflow
            - github.com/sigil-ci/sigil-ci/ledger
        app:
          list-mode: lax
          files: ["${base-path}/app/**", "!$test"]
          deny:
            - {pkg: github.com/sigil-ci/sigil-ci/internal/cli, desc: &door "the doors do not import each other"}
            - {pkg: github.com/sigil-ci/sigil-ci/internal/action, desc: *door}
            - {pkg: github.com/sigil-ci/sigil-ci/internal/setup, desc: *door}
            - {pkg: github.com/sigil-ci/sigil-ci/twins, desc: "the App must not know the fake GitHub"}
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
