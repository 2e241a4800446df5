package decide

// Code names a reason. Codes are stable: programs may branch on them.
type Code string

// Findings are about the change, and count in every mode.
const (
	Regression             Code = "regression"
	HoldoutFailed          Code = "holdout_failed"
	LowSatisfaction        Code = "low_satisfaction"
	PRDeployFailed         Code = "pr_deploy_failed"
	BaselineDeployFailed   Code = "baseline_deploy_failed"
	EvalIncomplete         Code = "eval_incomplete"
	EvalExpired            Code = "eval_expired"
	NoScenarios            Code = "no_scenarios"
	HoldoutsUnavailable    Code = "holdouts_unavailable"
	NotConfigured          Code = "not_configured"
	MergeConflict          Code = "merge_conflict"
	NewFlake               Code = "new_flake"
	LowConfidence          Code = "low_confidence"
	BehaviourChanged       Code = "behaviour_changed"
	AttemptsExhausted      Code = "attempts_exhausted"
	GovernanceFilesChanged Code = "governance_files_changed"
	NeverAuto              Code = "never_auto"
	BaseNotGated           Code = "base_not_gated"
	OPAPolicy              Code = "opa_policy"
)

// Caps keep a change without findings at REVIEW outside auto mode.
const (
	ShadowModeCap      Code = "shadow_mode_cap"
	AdvisoryModeCap    Code = "advisory_mode_cap"
	PolicyModeUnsetCap Code = "policy_mode_unset_cap"
)

// Holds are about the gate's own authority, and apply only in auto mode to a
// change without findings.
const (
	TrustInsufficient Code = "trust_insufficient"
	LedgerStale       Code = "ledger_stale"
	Frozen            Code = "frozen"
	AuditSample       Code = "audit_sample"
	AuthorNotTrusted  Code = "author_not_trusted"
)

// DecideFailed is the reason when deciding could not be finished.
const DecideFailed Code = "decide_failed"

// IsFinding reports whether c is about the change. A code from a later version
// is taken to be one.
func (c Code) IsFinding() bool {
	switch c {
	case ShadowModeCap, AdvisoryModeCap, PolicyModeUnsetCap, TrustInsufficient, LedgerStale, Frozen, AuditSample,
		AuthorNotTrusted, DecideFailed:
		return false
	default:
		return true
	}
}

// MeansMissingEvidence reports whether c says that the change was not fully
// examined, as opposed to examined and found wanting.
func (c Code) MeansMissingEvidence() bool {
	switch c {
	case PRDeployFailed, BaselineDeployFailed, EvalIncomplete, EvalExpired, NoScenarios,
		HoldoutsUnavailable, NotConfigured, MergeConflict, AttemptsExhausted:
		return true
	default:
		return false
	}
}

const askForReview = "ask a maintainer to review the pull request"

var nextSteps = map[Code]string{
	Regression:             "fix the regression; if the new behaviour is intended, update the scenario in this pull request",
	HoldoutFailed:          "check the change against the service's intended behaviour, not only the visible scenarios; attempts are limited",
	LowSatisfaction:        "make the failing scenarios pass; if they fail on the base branch too, fix or quarantine them there",
	PRDeployFailed:         "make the service build and become healthy, then push again",
	BaselineDeployFailed:   "repair the base branch or the [deploy] settings, then run the check again",
	EvalIncomplete:         "remove the cause, then run the check again",
	EvalExpired:            "run the eval again",
	NoScenarios:            "add scenarios under scenarios/<service>/ on the control branch, or update this branch to one that has them",
	HoldoutsUnavailable:    "set AGE_KEY to an identity listed in [keys], then run the check again",
	NotConfigured:          "merge a valid .sigil/sigil.toml into the control branch",
	MergeConflict:          "merge or rebase the base branch into this one and resolve the conflicts",
	NewFlake:               "look for a race, a slow path or shared state in the change",
	LowConfidence:          "make the scenarios repeatable with a reset hook or generated data",
	BehaviourChanged:       "undo the changed responses, or " + askForReview,
	AttemptsExhausted:      askForReview,
	GovernanceFilesChanged: askForReview + ", or move these files to one of their own",
	NeverAuto:              askForReview,
	BaseNotGated:           "retarget the pull request, or add the branch to base_branches in [ci]",
	OPAPolicy:              "meet the team's policy, or " + askForReview,
	ShadowModeCap:          askForReview + "; merging it earns the gate trust",
	AdvisoryModeCap:        askForReview + "; merging it earns the gate trust",
	PolicyModeUnsetCap:     askForReview + ", and set mode in [policy.<service>]",
	TrustInsufficient:      askForReview + "; merging it earns the gate trust",
	LedgerStale:            `give the token "contents: write" and let it push to the ledger branch, then run the check again`,
	Frozen:                 "wait until the freeze is cleared, or ask a maintainer for an override",
	AuditSample:            askForReview,
	AuthorNotTrusted:       askForReview + ", or to list its author in auto_authors",
	DecideFailed:           "remove the cause, then run the check again",
}
