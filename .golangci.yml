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
    - lll
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 140
      tab-width: 4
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
        base:
          list-mode: lax
          files: ["${base-path}/ghclient/**", "${base-path}/internal/base/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/base/hint
            - github.com/sigil-ci/sigil-ci/internal/base/lazyregexp
            - github.com/sigil-ci/sigil-ci/internal/base/textfile
        ledger:
          list-mode: lax
          files: ["${base-path}/ledger/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/ledger
        twins:
          list-mode: lax
          files: ["${base-path}/twins/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/twins
        scenario:
          list-mode: lax
          files: ["${base-path}/internal/scenario/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/scenario
        control:
          list-mode: lax
          files: ["${base-path}/internal/control/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/control
            - github.com/sigil-ci/sigil-ci/internal/scenario$
        change:
          list-mode: lax
          files: ["${base-path}/internal/change/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/control
        side:
          list-mode: lax
          files: ["${base-path}/internal/side/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/control/config
            - github.com/sigil-ci/sigil-ci/internal/side
        eval:
          list-mode: lax
          files: ["${base-path}/internal/check/**", "${base-path}/internal/eval/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/change
            - github.com/sigil-ci/sigil-ci/internal/check
            - github.com/sigil-ci/sigil-ci/internal/control/config
            - github.com/sigil-ci/sigil-ci/internal/scenario
            - github.com/sigil-ci/sigil-ci/internal/side
        record:
          list-mode: lax
          files: ["${base-path}/internal/record/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/control
            - github.com/sigil-ci/sigil-ci/internal/record
            - github.com/sigil-ci/sigil-ci/ledger
        report:
          list-mode: lax
          files: ["${base-path}/internal/report/**", "!$test"]
          deny: *ours
          allow:
            - github.com/sigil-ci/sigil-ci/decide
            - github.com/sigil-ci/sigil-ci/internal/base
            - github.com/sigil-ci/sigil-ci/internal/check/result
            - github.com/sigil-ci/sigil-ci/internal/report
            - github.com/sigil-ci/sigil-ci/ledger
        judge:
          list-mode: lax
          files: ["${base-path}/internal/judge/**", "!$test"]
          deny:
            - {pkg: github.com/sigil-ci/sigil-ci/ghclient, desc: "the judge knows nothing of GitHub"}
            - {pkg: github.com/sigil-ci/sigil-ci/internal/gate, desc: "this import runs against the layers in docs/architecture.md"}
            - {pkg: github.com/sigil-ci/sigil-ci/internal/cli, desc: "this import runs against the layers in docs/architecture.md"}
            - {pkg: github.com/sigil-ci/sigil-ci/app, desc: "this import runs against the layers in docs/architecture.md"}
            - {pkg: github.com/sigil-ci/sigil-ci/twins, desc: "this import runs against the layers in docs/architecture.md"}
        gate-and-app:
          list-mode: lax
          files: ["${base-path}/internal/gate/**", "${base-path}/app/**", "!$test"]
          deny:
            - {pkg: github.com/sigil-ci/sigil-ci/internal/cli, desc: "this import runs against the layers in docs/architecture.md"}
            - {pkg: github.com/sigil-ci/sigil-ci/twins, desc: "the gate must not know the fake GitHub"}
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
