// Package decide turns the facts about a pull request into ALLOW, REVIEW or
// BLOCK, with reasons. [Decide] is a pure function: it does no I/O and reads no
// clock. It allows only in auto mode, with no findings, enough trust and a
// fresh ledger.
package decide

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Reason is one ground for a verdict.
type Reason struct {
	Code    Code    `json:"code"`
	Verdict Verdict `json:"decision"`
	Message string  `json:"message"`
	// Next says what to do about it.
	Next string `json:"next"`
}

var digits = regexp.MustCompile(`\d+`)

// Digest tells apart the reasons of one code that come from no eval, and so have no
// finding's key. It is "" for the others.
func (r Reason) Digest() string {
	switch {
	case r.Code == OPAPolicy:
		// A policy may quote the time, and would then never say the same twice.
		return Digest(digits.ReplaceAllString(r.Message, "0"))
	case r.Code.is(aboutChange, unfinished):
		return Digest(r.Message)
	}
	return ""
}

// Decision is the strictest of its reasons. ALLOW has none.
type Decision struct {
	Verdict Verdict
	// Reasons run from strictest to most lenient, one for each code.
	Reasons []Reason
	// Failure says why deciding could not be finished, if it could not.
	Failure string
	// Frozen is true if the service is, even where the freeze is not among the reasons.
	Frozen bool
}

// Codes lists the codes of its reasons.
func (d Decision) Codes() (codes []Code) {
	for _, r := range d.Reasons {
		codes = append(codes, r.Code)
	}
	return codes
}

// Has reports whether the decision has a reason with this code.
func (d Decision) Has(code Code) bool {
	return slices.ContainsFunc(d.Reasons, func(r Reason) bool { return r.Code == code })
}

// Clean reports whether deciding was finished and found nothing against the change.
func (d Decision) Clean() bool {
	return d.Verdict >= Review && !d.Has(DecideFailed) &&
		!slices.ContainsFunc(d.Reasons, func(r Reason) bool { return r.Code.IsFinding() })
}

// Cap returns the code of the mode's cap, if that alone kept the change from ALLOW.
func (d Decision) Cap() (Code, bool) {
	for _, r := range d.Reasons {
		if r.Code.is(modeLimit) {
			return r.Code, true
		}
	}
	return "", false
}

// Decide judges the facts.
func Decide(f Facts) Decision {
	reasons := append(evalReasons(f), apply(f, governanceChanged, neverAuto, baseNotGated, regoPolicy)...)
	switch {
	case f.Failure != "":
		// The findings stand: a failure must never soften a BLOCK.
		failed := because(DecideFailed, "deciding failed: %s", f.Failure)
		failed.Next = cmp.Or(f.AfterFailure, failed.Next)
		reasons = append(reasons, failed)
	case len(reasons) > 0:
	case f.Policy.Mode != ModeAuto:
		reasons = []Reason{modeCap(f.Policy.Mode)}
	default:
		reasons = holds(f)
	}
	slices.SortStableFunc(reasons, func(a, b Reason) int { return cmp.Compare(a.Verdict, b.Verdict) })
	if len(reasons) == 0 {
		return Decision{Verdict: Allow}
	}
	d := Decision{Verdict: reasons[0].Verdict, Reasons: reasons, Failure: f.Failure, Frozen: f.Authority.Frozen}
	for i, r := range reasons {
		reasons[i].Next = d.suit(r.Next)
	}
	return d
}

// Incomplete returns the decision on a change of which nothing is known but this cause.
func Incomplete(cause string) Decision {
	return Decision{Verdict: Review, Reasons: []Reason{because(EvalIncomplete, "%s", cause)}}
}

// Blocks reports whether the eval means BLOCK, whatever else is true of the change.
func (e Eval) Blocks(policy Policy) bool {
	return slices.ContainsFunc(evalReasons(Facts{Policy: policy, Eval: e}), func(r Reason) bool { return r.Verdict == Block })
}

func modeCap(mode Mode) Reason {
	switch mode {
	case ModeShadow:
		return because(ShadowModeCap, "the change is clean, but shadow mode never allows")
	case ModeAdvisory:
		return because(AdvisoryModeCap, "the change is clean, but advisory mode never allows")
	default:
		return because(PolicyModeUnsetCap, "the change is clean, but the service's policy sets no mode")
	}
}

func holds(f Facts) []Reason {
	var reasons []Reason
	a := f.Authority
	switch {
	case f.Change.Risk >= R3 && a.Trust < TrustHigh:
		reasons = append(reasons, because(TrustInsufficient, "trust is %s, and a change to an r3 path needs HIGH", a.Trust))
	case a.Trust < TrustMedium:
		reasons = append(reasons, because(TrustInsufficient, "trust is %s, and ALLOW needs MEDIUM", a.Trust))
	}
	switch limit := f.Policy.MaxLedgerStaleness; {
	case !a.Recorded:
		reasons = append(reasons, because(LedgerStale, "this decision is not on the ledger's remote"))
	case a.Behind != "":
		stale := because(LedgerStale, "the ledger may lack recent outcomes: %s", a.Behind)
		stale.Next = "run the check again, or run sigil-ci sweep"
		reasons = append(reasons, stale)
	case a.SyncAge > limit:
		stale := because(LedgerStale, "the ledger was last synced %s ago, limit %s", a.SyncAge.Round(time.Millisecond), limit)
		stale.Next = "run the check again, or raise max_staleness_for_allow in [ledger]"
		reasons = append(reasons, stale)
	}
	if a.Frozen {
		reasons = append(reasons, because(Frozen, "the service is frozen: %s", cmp.Or(a.FreezeReason, "no reason was given")))
	}
	if why := f.Change.UntrustedAuthor; why != "" {
		reasons = append(reasons, because(AuthorNotTrusted, "%s", why))
	}
	if a.AuditDraw < f.Policy.AuditRate {
		rate := Percent(f.Policy.AuditRate)
		reasons = append(reasons, because(AuditSample, "the change is clean, and was drawn for the %s that a person audits", rate))
	}
	return reasons
}

func because(code Code, format string, args ...any) Reason {
	row := code.row()
	return Reason{Code: code, Verdict: row.verdict, Message: fmt.Sprintf(format, args...), Next: row.next}
}
