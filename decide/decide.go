// Package decide turns the facts about a pull request into ALLOW, REVIEW or
// BLOCK, with reasons. [Decide] is a pure function: it does no I/O and reads no
// clock. It allows only in auto mode, with no findings, enough trust and a
// fresh ledger.
package decide

import (
	"cmp"
	"fmt"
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

// Decision is the strictest of its reasons. ALLOW has none.
type Decision struct {
	Verdict Verdict
	// Reasons run from strictest to most lenient, one for each code.
	Reasons []Reason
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
	for _, code := range []Code{ShadowModeCap, AdvisoryModeCap, PolicyModeUnsetCap} {
		if d.Has(code) {
			return code, true
		}
	}
	return "", false
}

// Decide judges the facts.
func Decide(f Facts) Decision {
	reasons := append(gapReasons(f), findings(f)...)
	switch {
	case f.Failure != "":
		// The findings stand: a failure must never soften a BLOCK.
		reasons = append(reasons, because(DecideFailed, Review, "deciding failed: %s", f.Failure))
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
	return Decision{Verdict: reasons[0].Verdict, Reasons: reasons}
}

func modeCap(mode Mode) Reason {
	switch mode {
	case ModeShadow:
		return because(ShadowModeCap, Review, "the change is clean, but shadow mode never allows")
	case ModeAdvisory:
		return because(AdvisoryModeCap, Review, "the change is clean, but advisory mode never allows")
	default:
		return because(PolicyModeUnsetCap, Review, "the change is clean, but the service's policy sets no mode")
	}
}

func holds(f Facts) []Reason {
	var reasons []Reason
	a := f.Authority
	switch {
	case f.Change.Risk >= R3 && a.Trust < TrustHigh:
		reasons = append(reasons, because(TrustInsufficient, Review, "trust is %s, and a change to an r3 path needs HIGH", a.Trust))
	case a.Trust < TrustMedium:
		reasons = append(reasons, because(TrustInsufficient, Review, "trust is %s, and ALLOW needs MEDIUM", a.Trust))
	}
	switch limit := f.Policy.MaxLedgerStaleness; {
	case !a.Recorded:
		reasons = append(reasons, because(LedgerStale, Review, "this decision is not on the ledger's remote"))
	case a.Behind != "":
		stale := because(LedgerStale, Review, "the ledger may lack recent outcomes: %s", a.Behind)
		stale.Next = "run the check again, or run sigil-ci sweep"
		reasons = append(reasons, stale)
	case a.SyncAge > limit:
		stale := because(LedgerStale, Review, "the ledger was last synced %s ago, limit %s", a.SyncAge.Round(time.Millisecond), limit)
		stale.Next = "run the check again, or raise max_staleness_for_allow in [ledger]"
		reasons = append(reasons, stale)
	}
	if a.Frozen {
		reasons = append(reasons, because(Frozen, Review, "the service is frozen: %s", cmp.Or(a.FreezeReason, "no reason was given")))
	}
	if why := f.Change.UntrustedAuthor; why != "" {
		reasons = append(reasons, because(AuthorNotTrusted, Review, "%s", why))
	}
	if a.AuditDraw < f.Policy.AuditRate {
		reasons = append(reasons, because(AuditSample, Review, "the change is clean, and was drawn for the %s that a person audits", percent(f.Policy.AuditRate)))
	}
	return reasons
}

func because(code Code, verdict Verdict, format string, args ...any) Reason {
	return Reason{Code: code, Verdict: verdict, Message: fmt.Sprintf(format, args...), Next: nextSteps[code]}
}
