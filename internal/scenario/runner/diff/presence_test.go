package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// answering serves the JSON that a function gives.
func answering(body func(m moment) string) service {
	return func(m moment) []diff.Exchange { return serving(jsonType, body(m))(m) }
}

// when serves a member if the moment is right.
func when(right func(m moment) bool, member string) service {
	return answering(func(m moment) string {
		if right(m) {
			return `{"ok":true,` + member + `}`
		}
		return `{"ok":true}`
	})
}

// above serves a member if the run's random query, from 1 to 10, is above a limit.
func above(limit int, member string) service {
	return func(m moment) []diff.Exchange {
		q := 1 + m.seeded.IntN(10)
		run := when(func(moment) bool { return q > limit }, member)(m)
		run[0].Request.Target = fmt.Sprint("/a?q=", q)
		return run
	}
}

func TestALostFieldIsFoundThoughTheBaselineOmitsItAtTimes(t *testing.T) {
	const gone = "breaking: `b` is gone"
	never, later := serving(jsonType, `{"ok":true}`), func(m moment) bool { return m.number > 0 }
	for name, c := range map[string]struct {
		was, now service
		want     string
		// restartable and external are how many of 20 evals must find it.
		restartable, external int
	}{
		"from the second call": {when(later, `"b":{"c":"«token»"}`), never, gone, 20, 20},
		"from the fifth call":  {when(func(m moment) bool { return m.number > 3 }, `"b":1`), never, gone, 20, 20},
		"in the first call":    {when(func(m moment) bool { return m.number == 0 }, `"b":1`), never, gone, 20, 0},
		"at random":            {when(func(m moment) bool { return m.random.IntN(2) == 0 }, `"b":1`), never, gone, 20, 20},
		"renamed":              {when(later, `"b":1`), when(later, `"c":1`), gone + "…", 20, 20},
		"by the query":         {above(3, `"b":1`), above(10, ""), gone, 20, 20},
		"for fewer queries":    {above(3, `"b":1`), above(7, `"b":1`), gone, 19, 0},
		"with another value":   {above(5, `"b":1`), above(5, `"b":2`), "breaking: `b` was 1, is now 2…", 20, 0},
	} {
		for e, least := range map[*eval]int{&restarting: c.restartable, &external: c.external} {
			if sum := try(t, *e, 20, c.was, c.now, c.want); sum.fitting < least {
				t.Errorf("%s, restartable %v: %+v", name, e.Restartable, sum)
			}
		}
	}
}

func TestFieldsThatComeAndGoOnBothSidesAreNoise(t *testing.T) {
	oneIn := func(n int) service { return when(func(m moment) bool { return m.random.IntN(n) == 0 }, `"b":«int»`) }
	for name, s := range map[string]service{
		"often":        oneIn(2),
		"seldom":       oneIn(10),
		"by the query": above(3, `"b":«int»`),
		"in items": answering(func(m moment) string {
			return "[" + strings.Repeat(`{"b":«int»},`, m.random.IntN(3)) + strings.Repeat("{},", m.random.IntN(3)) + "{}]"
		}),
		"keys that pile up": answering(func(m moment) string {
			members := make([]string, m.number)
			for i := range members {
				members[i] = fmt.Sprintf(`"%d":1`, m.atStart.Int())
			}
			return "{" + strings.Join(members, ",") + "}"
		}),
	} {
		for _, e := range []eval{restarting, external} {
			if sum := try(t, e, 100, s, s, ""); sum.changed > 0 || sum.starts > 2*sum.evals {
				t.Errorf("%s, restartable %v: %+v", name, e.Restartable, sum)
			}
		}
	}
}

func TestARandomValueThatSomeItemsLoseIsFound(t *testing.T) {
	const items = `[{"n":"a","id":«int»},{"n":"b","id":«int»},{"n":"c","id":«int»}]`
	testBodies(t, jsonType, []bodyCase{
		{items, items, ""},
		{items, strings.Replace(items, `,"id":«int»`, "", 2), "breaking: `[*].id` is gone from some items"},
	})
	const cells = "<table><tr><td>«int»</td><td>«int»</td></tr></table>"
	testBodies(t, htmlType, []bodyCase{{cells, strings.Replace(cells, "«int»", "", 1), "breaking: the body no longer has …"}})
	growing := func(first string) service {
		return answering(func(m moment) string { return "[" + first + strings.Repeat(`,{"id":«int»}`, m.number+1) + "]" })
	}
	if got := restarting.compare(t, growing(`{"id":«int»}`), growing("{}")).String(); got != "breaking: `[*].id` is gone from some items" {
		t.Errorf("in a list that grows: got %q", got)
	}
}
