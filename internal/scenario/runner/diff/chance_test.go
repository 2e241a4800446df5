package diff_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// tried sums up evals with the seeds from 0.
type tried struct{ evals, changed, fitting, starts int }

func try(t *testing.T, e eval, evals int, baseline, change service, want string) (sum tried) {
	t.Helper()
	for sum.evals = 0; sum.evals < evals; sum.evals++ {
		got := e.seeded(sum.evals).compare(t, baseline, change)
		sum.starts += got.starts
		if len(got.changes) > 0 {
			sum.changed++
		}
		if fits(got.String(), want) {
			sum.fitting++
		} else if want == "" {
			t.Logf("seed %d: %s", sum.evals, got)
		}
	}
	return sum
}

func TestNoiseOfEachRunNeedsNoRestart(t *testing.T) {
	noisy := serving(jsonType, `{"id":"«token»","port":«int»,"hit":«coin»,"n":«number»,"tags":[«[,|1|2|3]»],"self":"http://«host»/"}`)
	for _, firstRuns := range []int{1, 3, 10} {
		e := restarting
		e.firstRuns = firstRuns
		if sum := try(t, e, 50, noisy, noisy, ""); sum.changed > 0 || sum.starts > 60 {
			t.Errorf("after %d runs: %+v", firstRuns, sum)
		}
	}
}

func TestWhatAStartMakesUpIsNoiseAfterOneRestart(t *testing.T) {
	noisy := serving(jsonType, `{"pid":«pid»,"boot":"«boot»","«boot»":1}`, "X-Served-By: worker «pid»")
	if sum := try(t, restarting, 10, noisy, noisy, ""); sum.changed > 0 || sum.starts != 20 {
		t.Errorf("%+v", sum)
	}
	guessable := serving(htmlType, `<p id="«boot»">up since «started» on port «port»</p>`)
	if sum := try(t, external, 10, guessable, guessable, ""); sum.changed > 0 {
		t.Errorf("with no restarts: %+v", sum)
	}
}

func TestTheOrderOfASetIsNoise(t *testing.T) {
	evals := 100
	if need.Full() {
		evals = 20_000
	}
	for media, body := range map[string]string{
		jsonType: `[‹[,|"a"|"b"]›]`,
		textType: "{‹[, |'red'|'green'|'blue']›}",
		htmlType: "<ul>‹[|<li>a</li>|<li>b</li>|<li>c</li>|<li>d</li>|<li>e</li>]›</ul>",
	} {
		sum := try(t, restarting, evals, serving(media, body), serving(media, body), "")
		if t.Logf("%s: %+v", media, sum); sum.changed > evals/4000 || sum.starts > 4*evals {
			t.Fail()
		}
	}
}

// failing makes each request fail at a rate, as a 500 or a dropped connection.
func failing(rate float64, s service) service {
	return func(m moment) (run []diff.Exchange) {
		for _, e := range s(m) {
			if site := e.Site; m.random.Float64() < rate {
				e = []diff.Exchange{reply(500, textType, "oops"), unanswered(httpclient.Disconnected)}[m.random.IntN(2)]
				e.Site = site
			}
			run = append(run, e)
		}
		return run
	}
}

func TestFailuresOnBothSidesGiveNoChangeAndHideNone(t *testing.T) {
	five := func(last string) service {
		return failing(0.015, always(from("a", "1"), from("b", "2"), from("b", "3"), from("b", "4"), from("c", last)))
	}
	for _, e := range []eval{restarting, external} {
		if sum := try(t, e, 300, five("5"), five("5"), ""); sum.changed > 0 || sum.starts > 345 {
			t.Errorf("unchanged: %+v", sum)
		}
		if sum := try(t, e, 50, five("5"), five("6"), "breaking: the body was 5, is now 6"); sum.fitting < sum.evals {
			t.Errorf("changed: %+v", sum)
		}
	}
}

func TestAChangeInSomeRunsIsFound(t *testing.T) {
	steady := failing(0.015, serving(jsonType, `{"a":1}`))
	forgetful := failing(0.015, func(m moment) []diff.Exchange {
		if m.random.Float64() < 0.3 {
			return serving(jsonType, `{}`)(m)
		}
		return serving(jsonType, `{"a":1}`)(m)
	})
	for want, change := range map[string]service{
		"crash: the status was 200, is now …": failing(0.3, steady),
		"breaking: `a` is gone, in …":         forgetful,
	} {
		for e, least := range map[*eval]int{&restarting: 90, &external: 80} {
			if sum := try(t, *e, 100, steady, change, want); sum.fitting < least {
				t.Errorf("%s, restartable %v: %+v", want, e.Restartable, sum)
			}
		}
	}
}

func firstThen(first, then diff.Exchange) service {
	return func(m moment) []diff.Exchange {
		if m.number == 0 {
			return []diff.Exchange{first}
		}
		return []diff.Exchange{then}
	}
}

func TestAChangeInEachStartsFirstRunIsFound(t *testing.T) {
	body := func(text string) diff.Exchange { return reply(200, jsonType, text) }
	for _, c := range []struct {
		was, now service
		want     string
	}{
		{always(body("1")), firstThen(reply(500, "", ""), body("1")), "crash: … 200, is now 500, in the first run after a start"},
		{firstThen(reply(429, "", ""), body("1")), always(reply(201, jsonType, "1")), "breaking: the status was 200, is now 201"},
		{always(body("1")), firstThen(body("0"), body("1")), "breaking: the body was 1, is now 0, in the first run after a start"},
		{firstThen(body("0"), body("1")), always(body("0")), "breaking: the body was 1, is now 0"},
		{firstThen(reply(201, jsonType, "1"), body("1")), always(body("1")), "breaking: the status was 201, is now 200…"},
		{firstThen(reply(503, "", ""), body("1")), firstThen(reply(503, "", ""), body("1")), ""},
	} {
		if got := restarting.compare(t, c.was, c.now); !fits(got.String(), c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAWrongFirstAnswerIsReportedIfTheStartsRunOut(t *testing.T) {
	body := func(text string) diff.Exchange { return reply(200, jsonType, text) }
	selling := func(firstPrice int) service {
		return func(m moment) []diff.Exchange {
			count, price := 1+m.seeded.IntN(1000), 5
			if m.number == 0 {
				price = firstPrice
			}
			e := body(fmt.Sprint(count * price))
			e.Request.Target = fmt.Sprint("/a?count=", count)
			return []diff.Exchange{e}
		}
	}
	noisy := above(0, `"b":«int»`)
	for _, c := range []struct {
		was, now service
		want     string
	}{
		{always(body("5")), firstThen(body("0"), body("5")), "breaking: the body was 5, is now 0, in the first run after a start"},
		{always(body("5")), firstThen(reply(500, "", ""), body("5")), "crash: …"},
		{firstThen(body("1"), body("5")), firstThen(body("0"), body("5")), "breaking: the body was 1, is now 0…"},
		{firstThen(body("1"), body("5")), always(body("5")), "breaking: the body was 1, is now 5"},
		{selling(5), selling(0), "breaking: the body was …, is now 0"},
		{noisy, noisy, ""},
	} {
		for e := restarting; e.lastStart < 2; {
			e.lastStart++
			if got := e.compare(t, c.was, c.now); !fits(got.String(), c.want) {
				t.Errorf("after %d starts: got %q, want %q", e.lastStart, got, c.want)
			}
		}
	}
}

func TestAnOrderThatOnlyTheChangeDrawsAtEachStartIsFound(t *testing.T) {
	evals := 40
	if need.Full() {
		evals = 2000
	}
	for media, bodies := range map[string][2]string{
		jsonType: {`["a","b","c"]`, `[‹[,|"a"|"b"|"c"]›]`},
		textType: {"a, b, c", "‹[, |a|b|c]›"},
		htmlType: {"<li>a<li>b<li>c", "‹[|<li>a|<li>b|<li>c]›"},
	} {
		// One first start in six draws the baseline's order, and so gives no cause for another.
		sum := try(t, restarting, evals, serving(media, bodies[0]), serving(media, bodies[1]), "breaking: …")
		if t.Logf("%s: %+v", media, sum); 10*sum.fitting < 7*evals {
			t.Fail()
		}
	}
}

func TestAValueThatFollowsFromTheRunsRandomValuesIsCompared(t *testing.T) {
	selling := func(price int) service {
		return func(m moment) []diff.Exchange {
			count := 1 + m.seeded.IntN(1000)
			e := reply(200, jsonType, m.filled(fmt.Sprintf(`{"id":"«token»","hit":«coin»,"total":%d}`, count*price)))
			e.Request.Target = fmt.Sprint("/a?count=", count)
			return []diff.Exchange{e}
		}
	}
	if sum := try(t, restarting, 5, selling(10), selling(11), "breaking: `total` was …0, is now …"); sum.fitting < sum.evals {
		t.Errorf("changed: %+v", sum)
	}
	if sum := try(t, restarting, 30, selling(10), selling(10), ""); sum.changed > 0 || sum.starts > 60 {
		t.Errorf("unchanged: %+v", sum)
	}
}

func TestSlowerMeansTwiceAsSlowAndBy100Milliseconds(t *testing.T) {
	taking := func(least, spread int) service {
		return func(m moment) []diff.Exchange {
			e := reply(200, jsonType, "1")
			e.Reply.Elapsed = time.Duration(least+m.random.IntN(spread+1)) * time.Millisecond
			return []diff.Exchange{e}
		}
	}
	slowAtFirst := func(m moment) []diff.Exchange {
		if m.number < 10 {
			return taking(300, 0)(m)
		}
		return taking(5, 0)(m)
	}
	for name, c := range map[string]struct {
		was, now service
		want     string
	}{
		"both":                       {taking(5, 0), taking(150, 0), "slower: it took 5 ms, and now takes 150 ms"},
		"only twice as slow":         {taking(5, 0), taking(90, 0), ""},
		"only 100 ms more":           {taking(300, 0), taking(500, 0), ""},
		"uneven on both sides":       {taking(0, 400), taking(0, 400), ""},
		"only while both sides work": {taking(5, 0), slowAtFirst, ""},
	} {
		if sum := try(t, restarting, 100, c.was, c.now, c.want); sum.fitting < sum.evals || sum.starts > sum.evals {
			t.Errorf("%s: %+v", name, sum)
		}
	}
}

func TestOneRunAloneShowsALostFieldAndNoValue(t *testing.T) {
	run := func(body string) []diff.Run {
		return []diff.Run{{Exchanges: diff.Append(nil, reply(200, jsonType, body))}}
	}
	changes, needs := restarting.Weigh(run(`{"id":1,"a":1}`), run(`{"id":2}`))
	if got := (outcome{changes: changes}).String(); got != "breaking: `a` is gone" || needs != diff.MoreRuns {
		t.Errorf("got %q and %v", got, needs)
	}
}

func BenchmarkWeighUnchanged(b *testing.B) {
	for name, body := range map[string]func(i int) string{
		"same": func(int) string { return `{"id":7,"name":"order"}` },
		"noisy": func(i int) string {
			return fmt.Sprintf(`{"id":%d,"items":[%s{"p":1}]}`, i, strings.Repeat(`{"p":2},`, 5))
		},
	} {
		var sides [2][]diff.Run
		for i := range 20 {
			sides[i%2] = append(sides[i%2], diff.Run{Number: i / 2, Exchanges: diff.Append(nil, reply(200, jsonType, body(i)))})
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if changes, needs := restarting.Weigh(sides[0], sides[1]); len(changes) > 0 || needs != diff.Enough {
					b.Fatal(changes, needs)
				}
			}
		})
	}
}
