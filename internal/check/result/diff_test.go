package result_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

func seen(endpoint string, kind diff.Kind, digest string) result.SeenChange {
	return result.SeenChange{Change: diff.Change{Endpoint: endpoint, Field: "total", Kind: kind, Digest: digest}, File: "a.lua"}
}

func unlessAdditive(kind diff.Kind) bool { return kind != diff.Additive }

func keysOf(changes ...result.SeenChange) (keys []decide.Key) {
	_, findings := result.NewResponseDiff(changes, unlessAdditive)
	for _, f := range findings {
		keys = append(keys, f.Key)
	}
	return keys
}

func many(kind diff.Kind, n int) (changes []result.SeenChange) {
	for i := range n {
		changes = append(changes, seen(fmt.Sprint("GET /", i), kind, ""))
	}
	return changes
}

func TestAdditionsDoNotHideABreakingChange(t *testing.T) {
	d, findings := result.NewResponseDiff(append(many(diff.Additive, 150), seen("GET /0", diff.Breaking, "")), unlessAdditive)
	if d.Total != 151 || len(d.List) != 100 || d.List[0].Kind != diff.Breaking || !d.Review {
		t.Errorf("got %d of %d, from %+v", len(d.List), d.Total, d.List[0])
	}
	if len(findings) != 1 || findings[0].Subject != "GET /0 total" || findings[0].Kind != "breaking" || findings[0].File != "a.lua" {
		t.Errorf("got %+v", findings)
	}
}

func TestAChangesKeyCoversNothingElse(t *testing.T) {
	one, other := seen("GET /", diff.Breaking, "1"), seen("GET /", diff.Breaking, "2")
	reworded := one
	reworded.Message, reworded.Request = "in 3 of 9 runs", "curl"
	reworded.Before, reworded.After = "total: 1", "total: 2"
	if !slices.Equal(keysOf(one, other), keysOf(other, reworded, one)) {
		t.Error("the key depends on the message, the excerpts, the request or the order")
	}
	for _, worse := range [][]result.SeenChange{{other}, {one, other}, {seen("GET /", diff.Access, "1")}} {
		if slices.Equal(keysOf(one), keysOf(worse...)) {
			t.Errorf("%+v has the same key", worse)
		}
	}
}

func TestChangesBeyondTheListStillHaveAKey(t *testing.T) {
	findings := func(last string) []decide.Finding {
		_, all := result.NewResponseDiff(append(many(diff.Breaking, 101), seen(last, diff.Breaking, "")), unlessAdditive)
		return all
	}
	one, other := findings("GET /x"), findings("GET /y")
	if len(one) != 101 || one[100].Count != 2 || one[100].Key == other[100].Key {
		t.Errorf("got %d findings, from %+v to %+v", len(one), one[0], one[len(one)-1])
	}
}
