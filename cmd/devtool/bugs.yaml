# Each is one edit, and a test that must fail with it.
- name: enqueue without expectedHeadOid
  file: ghclient/queue.go
  old: ", ExpectedHeadOid: new(githubv4.GitObjectID(sha))"
  new: ""
  package: ./internal/test/e2e/merging
  test: TestWhatLandsIsWhatWasJudged
- name: merge a result that nobody judged
  file: internal/gate/direct.go
  old: "if judgedOnAnother(tips[r.change.Base]) {"
  new: "if judgedOnAnother(r.change.BaseTip) && tips != nil {"
  package: ./internal/test/e2e/waiting
  test: TestABaseThatMovesWhileTheChecksAreRead
- name: read the config from the pull request
  file: internal/judge/control.go
  old: "j, err := w.At(ctx, commit, branch)"
  new: "j, err := w.At(ctx, all[min(1, len(all)-1)], branch)"
  package: ./internal/test/e2e/verdicts
  test: TestAChangeCannotSetItsOwnExam
- name: skip the ledger's signature check
  file: ledger/internal/signed/signature.go
  old: "sshsig.HashSHA512, namespace) != nil {"
  new: "sshsig.HashSHA512, namespace) != nil && false {"
  package: ./ledger/internal/signed
  test: FuzzCommit
- name: trust any signer
  file: ledger/sync.go
  old: 'case c.Signer != "" && !trusted[c.Signer]:'
  new: "case trusted == nil:"
  package: ./internal/test/e2e/trust
  test: TestEachWayToTamper
- name: skip the webhook's signature check
  file: app/internal/intake/intake.go
  old: "mac.Sum(nil))) {"
  new: "mac.Sum(nil))) && false {"
  package: ./app/internal/intake
  test: FuzzDelivery
- name: allow in shadow mode
  file: decide/decide.go
  old: "case f.Policy.Mode != ModeAuto:"
  new: "case f.Policy.Mode != ModeAuto && f.Policy.Mode != ModeShadow:"
  package: ./internal/test/e2e/verdicts
  test: TestACleanChangeInShadowMode
- name: publish what the service printed during the holdouts
  file: internal/eval/holdouts.go
  old: "detail := &HoldoutDetail{Output: sides.pr.Output()}"
  new: "detail := &HoldoutDetail{Output: sides.pr.Output()}; e.Result.Output = detail.Output"
  package: ./internal/test/e2e/holdouts
  test: TestAHoldoutLeaksNowhere
- name: let an approval outlive a retargeting
  file: internal/gate/standing/standing.go
  old: " && r.SubmittedAt.After(f.Retargeted)"
  new: ""
  package: ./internal/test/e2e/merging
  test: TestAnApprovalDoesNotSurviveRetargeting
- name: ignore a freeze
  file: internal/judge/verdict.go
  old: "s.Frozen, s.FreezeReason = true,"
  new: "s.Frozen, s.FreezeReason = false,"
  package: ./internal/test/e2e/merging
  test: TestHolds
- name: ignore a holdout's failure
  file: internal/eval/holdouts.go
  old: "public.Add(s.Outcome, s.Intended)"
  new: "public.Add(decide.Passed, s.Intended)"
  package: ./internal/test/e2e/hardening
  test: TestCampaign
- name: take a dead run for a live one
  file: internal/gate/board.go
  old: "Sub(run[0].CreatedAt) <= longest:"
  new: "Sub(run[0].CreatedAt) <= 1000*longest:"
  package: ./internal/test/e2e/merging
  test: TestAPendingStatusAlwaysEnds
- name: let a force-push carry an approval
  file: internal/gate/standing/standing.go
  old: " && r.SubmittedAt.After(f.ForcePushed)"
  new: ""
  package: ./internal/gate/standing
  test: TestStandings
- name: let an ALLOW outlive its facts
  file: internal/gate/standing/standing.go
  old: "case d.Recorded.Verdict == ledger.Allow && today.Verdict == decide.Allow:"
  new: "case d.Recorded.Verdict == ledger.Allow:"
  package: ./internal/gate/standing
  test: TestStandings
- name: wait only for required checks
  file: internal/gate/hold/checks.go
  old: "(required || !ignored)"
  new: "(required || ignored)"
  package: ./internal/gate/hold
  test: TestWhichChecksAMergeWaitsFor
