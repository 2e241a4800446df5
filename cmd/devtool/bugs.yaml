# Each is one edit, and a test of the quick suite that must fail with it. `slow: true` would allow a slow test.
- name: enqueue without expectedHeadOid
  file: ghclient/queue.go
  old: ", ExpectedHeadOid: new(githubv4.GitObjectID(sha))"
  new: ""
  package: ./ghclient
  test: TestEnqueueRefusals
- name: merge a result that nobody judged
  file: internal/gate/direct.go
  old: "if judgedOnAnother(tips[r.change.Base]) {"
  new: "if judgedOnAnother(r.change.BaseTip) && tips != nil {"
  package: ./internal/gate
  test: TestABaseThatMovesJustBeforeTheMergeIsJudgedFirst
- name: read the config from the pull request
  file: internal/control/ref.go
  old: "s, err := c.At(ctx, commit, branch)\n\treturn s, listed"
  new: "s, err := c.At(ctx, all[min(1, len(all)-1)], branch)\n\treturn s, listed"
  package: ./internal/control
  test: TestTheRulesComeFromTheControlRefAlone
- name: skip the ledger's signature check
  file: ledger/internal/signed/signature.go
  old: "sshsig.HashSHA512, namespace) != nil {"
  new: "sshsig.HashSHA512, namespace) != nil && false {"
  package: ./ledger/internal/signed
  test: FuzzCommit
- name: trust any signer
  file: ledger/sync.go
  old: "case c.Signer != \"\" && !trusted[c.Signer]:"
  new: "case trusted == nil:"
  package: ./ledger
  test: TestOnlyAListedKeyMaySignTheTip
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
  package: ./decide
  test: TestDecide
- name: publish what the service printed during the holdouts
  file: internal/check/holdouts/holdouts.go
  old: "detail.Output = keeper.Output(wire.PR)"
  new: "detail.Output = keeper.Output(wire.PR); e.Result.Output = detail.Output"
  package: ./internal/eval
  test: TestWhatAHoldoutSendsIsOnlySealed
- name: let an approval outlive a retargeting
  file: internal/gate/status/wanted.go
  old: " && r.SubmittedAt.After(f.Retargeted)"
  new: ""
  package: ./internal/gate/status
  test: TestAPullRequestsState
- name: ignore a freeze
  file: internal/judge/facts.go
  old: "facts.Frozen, facts.FreezeReason = true,"
  new: "facts.Frozen, facts.FreezeReason = false,"
  package: ./internal/judge
  test: TestAFreezeOrALabelWithdrawsAnAllow
- name: ignore a holdout's failure
  file: internal/check/holdouts/holdouts.go
  old: "public.Add(s.Outcome, s.Intended)"
  new: "public.Add(decide.Passed, s.Intended)"
  package: ./internal/eval
  test: TestWhatTheGatesOwnChecksFind
- name: take a dead run for a live one
  file: internal/gate/status/posted.go
  old: "now.Sub(last) <= longest"
  new: "now.Sub(last) <= 1000*longest"
  package: ./internal/gate/status
  test: TestWhetherAPendingRunIsAlive
- name: let a force-push carry an approval
  file: internal/gate/status/wanted.go
  old: " && r.SubmittedAt.After(f.ForcePushed)"
  new: ""
  package: ./internal/gate/status
  test: TestAPullRequestsState
- name: let an ALLOW outlive its facts
  file: internal/gate/status/wanted.go
  old: "case d.Recorded.Verdict == ledger.Allow && today.Verdict == decide.Allow:"
  new: "case d.Recorded.Verdict == ledger.Allow:"
  package: ./internal/gate/status
  test: TestAPullRequestsState
- name: wait only for required checks
  file: internal/gate/hold/checks.go
  old: "(required || !ignored)"
  new: "(required || ignored)"
  package: ./internal/gate/hold
  test: TestWhichChecksAMergeWaitsFor
- name: let an approval cover a later finding
  file: internal/judge/accepted.go
  old: "err != nil || !leavesAny(accepted) {"
  new: "err != nil || !leavesAny(accepted) || true {"
  package: ./internal/judge
  test: TestPeopleAcceptFindingsByKey
- name: accept a finding by its check alone
  file: decide/accepted.go
  old: "if left[key] < count {"
  new: "if len(left) == 0 {"
  package: ./decide
  test: TestOnlyWhatWasAcceptedIsCovered
- name: reuse an eval though a check's setting changed
  file: internal/eval/checks.go
  old: "declared{c.Name(), c}"
  new: "declared{c.Name(), nil}"
  package: ./internal/judge
  test: TestAnEvalIsReusedUntilAnInputChangesOrItExpires
- name: let a second run undo a check's failure
  file: internal/check/result/result.go
  old: "slices.ContainsFunc(r.Checks, decide.Check.Failing)"
  new: "slices.ContainsFunc(r.Checks[:0], decide.Check.Failing)"
  package: ./internal/judge
  test: TestAnyChecksFailureIsKeptUntilARerunIsGranted
- name: try a failure again without a fresh start
  file: internal/scenario/runner/replay.go
  old: "p.restart(wire.PR, wire.Baseline)"
  new: ""
  package: ./internal/scenario/runner
  test: TestAFailureIsTriedAgainFromAFreshStart
- name: miss an exit that no scenario causes
  file: internal/check/scenarios/crashes.go
  old: "moreOnChange(len(exits), "
  new: "moreOnChange(len(exits)/2, "
  package: ./internal/check/scenarios
  test: TestWhichFailuresAreCrashes
- name: turn a lifted BLOCK green before the skipped checks have run
  file: internal/judge/accepted.go
  old: "r.Covered = !r.ChecksDue"
  new: "r.Covered = true"
  package: ./internal/judge
  test: TestTheEvalAfterALiftedBlockKeepsTheFailureAndRunsOnce
- name: run the change's own tests in place of the baseline's
  file: internal/check/command/oldtests.go
  old: "func(path string) bool { return edited[path] }"
  new: "func(path string) bool { return !edited[path] && false }"
  package: ./internal/check/command
  test: TestACommandWithNoReport
- name: read a report that the command did not write
  file: internal/check/command/run.go
  old: "[]config.Glob{settings.Report, settings.Coverage}"
  new: "[]config.Glob{settings.Coverage}"
  package: ./internal/check/command
  test: TestWhatAChangeDoesToTheTests
- name: match a scanner's results by rule and file alone
  file: internal/check/command/scan.go
  old: "File: a.File, Content: a.Content}"
  new: "File: a.File}"
  package: ./internal/check/command
  test: TestWhichOfAScannersResultsAreNew
- name: let a file that nothing measures through
  file: internal/check/coverage/tally.go
  old: "unmeasured = true"
  new: "unmeasured = f.Opaque"
  package: ./internal/check/coverage
  test: TestWhichChangedLinesHaveRun
- name: excuse a failing test that has ever failed on the baseline
  file: internal/check/command/failure.go
  old: "case always(f.baseline):\n\t\treturn decide.AlreadyFailing"
  new: "case f.baseline.Failed > 0:\n\t\treturn decide.AlreadyFailing"
  package: ./internal/check/command
  test: TestFailuresThatAreNotTheChanges
- name: overlook a test that the change skips
  file: internal/check/command/oldtests.go
  old: "now.Status == testreport.Skipped && !s.pr.hasPassed(e.subject)"
  new: "now.Status == testreport.Skipped && !s.baseline.hasPassed(e.subject)"
  package: ./internal/check/command
  test: TestWhatAChangeDoesToTheTests
- name: let one old result of a scanner excuse any number like it
  file: internal/check/command/scan.go
  old: "if known[k]--; known[k] < 0 {"
  new: "if known[k] == 0 {"
  package: ./internal/check/command
  test: TestWhichOfAScannersResultsAreNew
- name: take a line for run because its report lists it
  file: internal/check/coverage/ran.go
  old: "case described:\n\t\treturn ran"
  new: "case described:\n\t\treturn r.Loaded"
  package: ./internal/check/coverage
  test: TestWhichChangedLinesHaveRun
- name: forget a surviving mutant if it was the last that could be tried
  file: internal/check/mutation/findings.go
  old: "return h.unnoticed != nil && !h.isChecked()"
  new: "return h.state == unchecked"
  package: ./internal/check/mutation
  test: TestWhatBecomesOfAHunkWhoseFaultsNothingNotices
- name: take a refusal that is lifted for an addition
  file: internal/scenario/runner/diff/outcome.go
  old: "return Access"
  new: "return Additive"
  package: ./internal/scenario/runner/diff
  test: TestTheKindOfAChangeOfStatus
- name: send only breaking differences to a person
  file: internal/check/behaviour/behaviour.go
  old: "kind != diff.Additive"
  new: "kind == diff.Breaking"
  package: ./internal/check/behaviour
  test: TestWhichDifferencesNeedAPerson
- name: explore with no credentials but never with another user's
  file: internal/scenario/runner/explore/plan.go
  old: "shape+s.user, others...)"
  new: "shape+s.user, others[:min(len(others), 1)]...)"
  package: ./internal/scenario/runner/explore
  test: TestWhatEachChangeGives
- name: owe nothing of a feature until one of its scenarios passes every run
  file: internal/check/result/checks.go
  old: "isOpen(s) && s.PR.Failed < s.PR.Total"
  new: "isOpen(s) && s.PR.Failed == 0"
  package: ./internal/check/scenarios
  test: TestWhatAChangeMakesOfAFeature
- name: admit an edited scenario as an added one
  file: internal/check/added/find.go
  old: "existed := before[path]; !existed && ("
  new: "existed := before[path]; (!existed || entry.Size > 0) && ("
  package: ./internal/check/added
  test: TestOnlyANewVisibleScenarioOfAServiceThatAllowsItIsFound
- name: compare only how often a stub is called
  file: internal/scenario/runner/diff/outbound.go
  old: "range append(changes, s.callCount(t, calls, kind))"
  new: "range append(changes[:0], s.callCount(t, calls, kind))"
  package: ./internal/scenario/runner/diff
  test: TestChangesInCalls
- name: trust an author whom GitHub knows, with or without write access
  file: internal/gate/people.go
  old: "writes, err := s.gate.canWrite(ctx, author.Login)\n\tif !writes {\n\t\treturn fmt.Sprintf(\"its author"
  new: "writes, err := s.gate.canWrite(ctx, author.Login)\n\tif !writes && err != nil {\n\t\treturn fmt.Sprintf(\"its author"
  package: ./internal/gate
  test: TestOnlyATrustedAuthorGetsAnAllow
