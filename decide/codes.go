package decide

import "slices"

// Code names a reason. Codes are stable: programs may branch on them.
type Code string

// The codes. docs/verdicts.md says when each is given.
const (
	Regression             Code = "regression"
	ServiceExited          Code = "service_exited"
	TestFailed             Code = "test_failed"
	TestsWeakened          Code = "tests_weakened"
	ScanFinding            Code = "scan_finding"
	ChangeNotRun           Code = "change_not_run"
	ChangeNotChecked       Code = "change_not_checked"
	FeatureIncomplete      Code = "feature_incomplete"
	HoldoutFailed          Code = "holdout_failed"
	LowSatisfaction        Code = "low_satisfaction"
	NewFlake               Code = "new_flake"
	LowConfidence          Code = "low_confidence"
	BehaviourChanged       Code = "behaviour_changed"
	PRDeployFailed         Code = "pr_deploy_failed"
	BaselineDeployFailed   Code = "baseline_deploy_failed"
	EvalIncomplete         Code = "eval_incomplete"
	HoldoutsUnavailable    Code = "holdouts_unavailable"
	AttemptsExhausted      Code = "attempts_exhausted"
	NotConfigured          Code = "not_configured"
	MergeConflict          Code = "merge_conflict"
	NoScenarios            Code = "no_scenarios"
	EvalExpired            Code = "eval_expired"
	GovernanceFilesChanged Code = "governance_files_changed"
	NeverAuto              Code = "never_auto"
	BaseNotGated           Code = "base_not_gated"
	OPAPolicy              Code = "opa_policy"
	ShadowModeCap          Code = "shadow_mode_cap"
	AdvisoryModeCap        Code = "advisory_mode_cap"
	PolicyModeUnsetCap     Code = "policy_mode_unset_cap"
	TrustInsufficient      Code = "trust_insufficient"
	LedgerStale            Code = "ledger_stale"
	Frozen                 Code = "frozen"
	AuthorNotTrusted       Code = "author_not_trusted"
	AuditSample            Code = "audit_sample"
	DecideFailed           Code = "decide_failed"
)

// class is what kind of reason a code stands for.
type class int

const (
	// unlisted is a code with no row, such as a later version's. It is taken for missing evidence.
	unlisted class = iota
	// failure is a check's finding that is kept: no second run of the same inputs undoes it.
	failure
	// difference is a check's finding that a later run may replace.
	difference
	// threshold is a limit of the policy that the outcomes together do not meet, whoever caused that.
	threshold
	// gap is evidence that an eval could not get. An approval does not make up for it.
	gap
	// noEvidence is like a gap, but comes from a complete eval that shows nothing, or no longer does.
	noEvidence
	// aboutChange is a finding that needs no eval, such as a changed path or a label.
	aboutChange
	// modeLimit keeps a change without findings at REVIEW outside auto mode.
	modeLimit
	// hold is about the gate's own authority, and applies only in auto mode to a change without findings.
	hold
	// unfinished means that deciding could not be finished.
	unfinished
)

// row is all that the gate knows about a code.
type row struct {
	code  Code
	class class
	// verdict is what the code gives, unless a finding or a rule says otherwise.
	verdict Verdict
	// words name it in a status, and are empty where the status's counts say it already.
	words string
	// next is its usual step. steps.go suits that to the rest of a verdict.
	next string
}

const (
	reviewToTrust = AskForReview + "; merging it earns the gate trust"
	removeCause   = "remove the cause, then run the check again"
)

// table has a row for each code. Findings of equal verdict are listed in its order.
var table = []row{
	{TestFailed, failure, Block, "test failed", "fix the change, so that the failing tests pass"},
	{ServiceExited, failure, Block, "service exited", "read the service's output, and fix the crash"},
	{Regression, failure, Review, "", "make the scenario pass again; if the new behaviour is wanted, " + replaceFirst},
	{HoldoutFailed, failure, Review, "holdout failed",
		"check the change against the service's intended behaviour, not only the visible scenarios; attempts are limited"},
	{FeatureIncomplete, failure, Review, "feature incomplete", "make the rest of the feature's scenarios pass"},
	{LowSatisfaction, threshold, Review, "", "take the step for each failure, which raises the satisfaction too"},
	{NewFlake, failure, Review, "new flake", "find and remove the race, slow path or shared state that the change adds"},
	{TestsWeakened, failure, Review, "tests weakened",
		"put the baseline's tests back as they were, and make them pass; if they are meant to change, " + AskForReview},
	{ScanFinding, failure, Review, "scan finding", "fix what the scanner found; if the scanner is wrong, " + AskForReview},
	{LowConfidence, threshold, Review, "low confidence", "make the scenarios repeatable with a reset hook or generated data, " + OnItsOwn},
	{BehaviourChanged, difference, Review, "behaviour changed", "make the reply what it was; if the new one is wanted, " + specifyFirst},
	{ChangeNotRun, difference, Review, "change not run", "add a test that runs these lines"},
	{ChangeNotChecked, difference, Review, "change not checked", "add a test that fails with the fault shown"},

	{PRDeployFailed, gap, Block, "the change does not start", "make the service build and become healthy, then push again"},
	{BaselineDeployFailed, gap, Review, "the baseline does not start",
		"repair the base branch or the [deploy] settings, then run the check again"},
	{EvalIncomplete, gap, Review, "eval incomplete", removeCause},
	{HoldoutsUnavailable, gap, Review, "holdouts unavailable", "set AGE_KEY to an identity listed in [keys], then run the check again"},
	{AttemptsExhausted, gap, Review, "attempts exhausted", AskForReview},
	{NotConfigured, gap, Review, "not configured", "merge a valid .sigil/sigil.toml into the control branch"},
	{MergeConflict, gap, Review, "merge conflict", "merge or rebase the base branch into this one and resolve the conflicts"},
	{NoScenarios, noEvidence, Review, "no scenarios",
		"add [[checks]], or scenarios under scenarios/<service>/, on the control branch, or update this branch to one that has them"},
	{EvalExpired, noEvidence, Review, "eval expired", "run the eval again"},

	{GovernanceFilesChanged, aboutChange, Review, "governance files changed", moveOut},
	{NeverAuto, aboutChange, Review, "tagged never_auto", AskForReview},
	{BaseNotGated, aboutChange, Review, "base not gated",
		"retarget the pull request; if its base is to be gated, add that to base_branches in [ci], " + OnItsOwn},
	{OPAPolicy, aboutChange, Review, "team policy", "meet the team's policy; if no edit can, " + AskForReview},

	{ShadowModeCap, modeLimit, Review, "", reviewToTrust},
	{AdvisoryModeCap, modeLimit, Review, "", reviewToTrust},
	{PolicyModeUnsetCap, modeLimit, Review, "", AskForReview + ", and set mode in [policy.<service>]"},
	{TrustInsufficient, hold, Review, "trust insufficient", reviewToTrust},
	{LedgerStale, hold, Review, "ledger stale",
		`give the token "contents: write" and let it push to the ledger branch, then run the check again`},
	{Frozen, hold, Review, "frozen", "wait until the freeze is cleared, or ask a maintainer for an override"},
	{AuthorNotTrusted, hold, Review, "author not trusted", AskForReview + ", or to list its author in auto_authors"},
	{AuditSample, hold, Review, "audit sample", AskForReview},
	{DecideFailed, unfinished, Review, "decide failed", removeCause},
}

// position is a code's place in the table, or -1.
func (c Code) position() int { return slices.IndexFunc(table, func(r row) bool { return r.code == c }) }

func (c Code) row() row {
	if i := c.position(); i >= 0 {
		return table[i]
	}
	return row{c, unlisted, Review, "", removeCause}
}

func (c Code) is(classes ...class) bool { return slices.Contains(classes, c.row().class) }

// IsFinding reports whether c is about the change, and so counts in every mode.
func (c Code) IsFinding() bool { return !c.is(modeLimit, hold, unfinished) }

// IsGap reports whether c can be the code of a [Gap].
func (c Code) IsGap() bool { return c.is(gap) }

// MeansMissingEvidence reports whether c says that the change was not fully
// examined, as opposed to examined and found wanting.
func (c Code) MeansMissingEvidence() bool { return c.is(gap, noEvidence, unlisted) }

// NeedsOverride reports whether an approval cannot lift c. An expired eval needs neither, but a new run.
func (c Code) NeedsOverride() bool {
	return c == DecideFailed || c.MeansMissingEvidence() && c != EvalExpired
}

// CausedByChange reports whether c says that the change broke or altered something, as opposed to finding it so.
func (c Code) CausedByChange() bool { return c.is(failure, difference) || c == PRDeployFailed }

// Words returns what names the code in a status, or "" if the status's counts say it already.
func (c Code) Words() string { return c.row().words }
