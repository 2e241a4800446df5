package explore

import (
	"bytes"
	"context"
	"net/http"
	"path"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// No service is likely to know this name, nor, though servers parse it, this method.
const unknownName, unknownMethod = "zqunknown", "PROPFIND"

// isAddition reports whether a variation has a route, or adds a name, that means nothing to the baseline.
func (x *explorer) isAddition(ctx context.Context, s *step, v variation, got sample) bool {
	if to := v.route; to != nil && !to.exists {
		if lacksRoute(&got.was) || to.isNew && x.ignoresRoute(ctx, s, v) {
			return true
		}
	}
	return v.adds && len(v.edits) == 1 && x.ignoresName(ctx, s, v)
}

// ignoresRoute reports whether the baseline answers a route as it does an unknown one, as when a wildcard catches both.
func (x *explorer) ignoresRoute(ctx context.Context, s *step, v variation) bool {
	named, unknown := variation{route: v.route, after: v.after}, *v.route
	name := path.Base(unknown.path)
	if unknown.path == "" {
		name, unknown.method = unknown.method, unknownMethod
	} else {
		unknown.path = path.Join(path.Dir(unknown.path), unknownName)
	}
	return x.ignores(ctx, s, site{endpoint: v.endpoint(s)}, name, []variation{named, {route: &unknown, after: v.after}})
}

// ignoresName reports whether the baseline treats a name as it does an unknown one, whatever its value. That covers a service which
// echoes unknown names, and one which refuses them.
func (x *explorer) ignoresName(ctx context.Context, s *step, v variation) bool {
	place := v.edits[0].Place
	v.anonymous, v.donor, v.dropped = false, nil, nil
	var pairs []variation
	for _, value := range x.Dictionary.ForNew() {
		for _, at := range []vary.Place{place, vary.Named(place.Part, unknownName)} {
			pairs = append(pairs, v.with(vary.Edit{Place: at, Value: value}))
		}
	}
	return x.ignores(ctx, s, v.site(s), place.Label(), pairs)
}

// ignores takes variations in pairs, with a name and then with an unknown one, and reports whether the baseline answers each pair alike.
func (x *explorer) ignores(ctx context.Context, s *step, at site, name string, pairs []variation) bool {
	if ignored, asked := x.ignored[at]; asked {
		return ignored
	}
	defer x.chargeConfirming()()
	x.ignored[at] = false // not knowing means no
	for pair := range slices.Chunk(pairs, 2) {
		var samples []sample
		for alike := false; !alike; {
			named, ok := x.askBaseline(ctx, s, pair[0])
			unknown, alsoOK := x.askBaseline(ctx, s, pair[1])
			if !ok || !alsoOK || len(samples) == samplesToSuspect {
				return false
			}
			for _, exchanges := range [][]diff.Exchange{named, unknown} {
				for i := range exchanges {
					e := &exchanges[i]
					e.Endpoint, e.Reply.Body = "", renamed(e.Reply.Body, name)
				}
			}
			samples = append(samples, sample{was: unknown[0], now: named[0], wasLater: unknown[1:], nowLater: named[1:]})
			direct, _ := x.weigh(samples, roughly, sample.direct)
			later, _ := x.weigh(samples, roughly, sample.later)
			alike = len(direct)+len(later) == 0
		}
	}
	x.ignored[at] = true
	return true
}

// renamed puts a name in the place of the unknown one, in each spelling that a reply may echo.
func renamed(body []byte, name string) []byte {
	body = bytes.ReplaceAll(body, []byte(unknownMethod), []byte(name))
	body = bytes.ReplaceAll(body, []byte(http.CanonicalHeaderKey(unknownName)), []byte(name))
	return bytes.ReplaceAll(body, []byte(unknownName), []byte(name))
}

// askBaseline returns the baseline's exchange for a variation, and those that followed it if it writes.
func (x *explorer) askBaseline(ctx context.Context, s *step, v variation) (exchanges []diff.Exchange, reached bool) {
	for x.mayConfirm(ctx) {
		fresh := !x.used
		both := x.replay(ctx, s.script, s, []variation{v}, baselineOnly)
		x.restartIfEnded(both)
		p := both[wire.Baseline]
		if len(p.varied) > 0 && (fresh || p.varied[0].Reply.Status != http.StatusTooManyRequests) {
			if !writes(v.method(s)) {
				return p.varied, true
			}
			return slices.Concat(p.varied, p.later()), true
		}
		if x.restart(); fresh {
			break
		}
	}
	return nil, false
}
