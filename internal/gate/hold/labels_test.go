package hold

import "testing"

func TestTitlesThatHold(t *testing.T) {
	for _, title := range []string{
		"WIP", "WIP: refunds", "wip refunds", "[WIP] refunds", "(wip) refunds", "🚧 WIP refunds", ":construction: WIP refunds",
		" W.I.P. refunds",
		"Work in progress: refunds", "Draft: refunds", "[Draft] refunds", "Refunds [WIP]", "[HOLD] refunds", "On hold: refunds",
		"Do not merge", "Refunds (DO NOT MERGE)", "[do-not-merge] refunds", "DO_NOT_MERGE", "Don't merge yet", "don’t merge", "dont merge",
		"DoNot  merge", "[DoNotMerge] refunds", "[DNM] refunds", "Refunds, not ready to merge",
	} {
		if !ByTitle(title) {
			t.Errorf("%q does not hold", title)
		}
	}
	for _, title := range []string{
		"", "Wipe the cache", "Wiping old orders", "Swipe to refund", "Limit WIP on the board", "Draft orders can be refunded",
		"Hold the lock while saving", "Merge duplicate orders", "Do not round refunds", "Fix the casino merge", "feat(draft): save orders",
		"Handle no merge base",
	} {
		if ByTitle(title) {
			t.Errorf("%q holds", title)
		}
	}
}

func TestLabelsThatHold(t *testing.T) {
	for _, label := range []string{
		"do-not-merge", "DO NOT MERGE", "do_not_merge", "do-not-merge/hold", "don't merge", "⛔ do not merge", "DNM",
		"no-merge", "no-automerge",
		"wip", "WIP", "🚧 WIP", "work-in-progress", "hold", "on hold", "On-Hold", "status: on hold", "status/blocked",
	} {
		if got, _ := ByLabel([]string{"bug", label}); got != label {
			t.Errorf("%q does not hold", label)
		}
	}
	harmless := []string{"holdout", "threshold", "wipe", "automerge", "ready to merge", "area/placeholder", "unblocked"}
	if got, found := ByLabel(harmless); found {
		t.Errorf("%q holds", got)
	}
}
