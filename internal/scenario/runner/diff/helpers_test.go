package diff_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// moment is all that a made-up service's replies can depend on.
type moment struct {
	// random differs for each run of each side, and atStart for each start of each side. seeded is the run's, on both sides.
	random, atStart, seeded *rand.Rand
	number                  int
	now, started            time.Time
	host                    string
}

// service gives the exchanges of one run.
type service func(m moment) []diff.Exchange

// eval drives a Comparer as the runner does.
type eval struct {
	diff.Comparer
	seed uint64
	// firstRuns is 10 if unset.
	firstRuns int
	// lastStart is the one after which the budget ends, if set.
	lastStart int
}

type outcome struct {
	changes      []diff.Change
	runs, starts int
}

var (
	restarting = eval{Comparer: diff.Comparer{Hide: func(text string) string { return text }, Restartable: true}}
	external   = eval{Comparer: diff.Comparer{Hide: restarting.Hide}}
	evalTime   = time.Date(2026, 12, 29, 15, 22, 17, 900e6, time.UTC)
)

func (e eval) seeded(seed int) eval { e.seed = uint64(seed); return e }

func (e eval) compare(t testing.TB, baseline, change service) (o outcome) {
	t.Helper()
	var runs [2][]diff.Run
	clock, started, source := evalTime, [2]time.Time{}, rand.New(rand.NewPCG(e.seed, 0))
	start := func() {
		o.starts++
		started[0], started[1], clock = clock, clock.Add(time.Second), clock.Add(2*time.Second)
	}
	add := func(number int) {
		for side, answer := range []service{baseline, change} {
			clock = clock.Add(7 * time.Millisecond)
			m := moment{
				source, rand.New(rand.NewPCG(e.seed, uint64(2*o.starts+side))), rand.New(rand.NewPCG(e.seed, uint64(1000+number))),
				number, clock, started[side], fmt.Sprint("127.0.0.1:", 41000+side),
			}
			run := diff.Run{Start: o.starts - 1, Number: number}
			for _, x := range answer(m) {
				x.Host, x.At, x.Hide = m.host, m.now, e.Hide
				run.Exchanges = diff.Append(run.Exchanges, x)
			}
			runs[side] = append(runs[side], run)
		}
	}
	for start(); o.runs < cmp.Or(e.firstRuns, 10); o.runs++ {
		add(o.runs)
	}
	for {
		var needs diff.Evidence
		switch o.changes, needs = e.Weigh(runs[0], runs[1]); {
		case needs == diff.Enough, needs == diff.AnotherStart && o.starts == e.lastStart:
			return o
		case needs == diff.MoreRuns && o.starts == 1 && o.runs < 40:
			add(o.runs)
			o.runs++
		case needs == diff.AnotherStart && e.Restartable && o.starts < 8:
			start()
			for number := range o.runs {
				add(number)
			}
		default:
			t.Fatalf("it asks for %v after %d runs and %d starts", needs, o.runs, o.starts)
		}
	}
}

func (o outcome) String() string {
	var all []string
	for _, c := range o.changes {
		all = append(all, string(c.Kind)+": "+c.Message)
	}
	return strings.Join(all, "; ")
}

// reply takes headers as "Name: value".
func reply(status int, media, body string, headers ...string) diff.Exchange {
	header := http.Header{"Content-Type": {media}}
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return diff.Exchange{
		Site: "a.lua:1:", Endpoint: "GET /a", Request: diff.Request{Method: http.MethodGet, Target: "/a"},
		Reply: httpclient.Reply{Status: status, Header: header, Body: []byte(body)},
	}
}

const (
	jsonType = "application/json"
	htmlType = "text/html"
	textType = "text/plain"
)

func always(exchanges ...diff.Exchange) service {
	return func(moment) []diff.Exchange { return exchanges }
}

func token(r *rand.Rand, length int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	text := make([]byte, length)
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

// filled replaces a template's «names». The list «[,|a|b]» is shuffled for each run and joined with ",", and ‹[,|a|b]› for each start.
func (m moment) filled(template string) string {
	for _, list := range []struct {
		open, shut string
		random     *rand.Rand
	}{{"«[", "]»", m.random}, {"‹[", "]›", m.atStart}} {
		for strings.Contains(template, list.open) {
			before, rest, _ := strings.Cut(template, list.open)
			inner, after, _ := strings.Cut(rest, list.shut)
			separator, inner, _ := strings.Cut(inner, "|")
			items := strings.Split(inner, "|")
			list.random.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
			template = before + strings.Join(items, separator) + after
		}
	}
	_, port, _ := strings.Cut(m.host, ":")
	for _, name := range []struct {
		text  string
		value func() any
	}{
		{"«token»", func() any { return token(m.random, 32) }},
		{"«int»", func() any { return m.random.IntN(60000) }},
		{"«coin»", func() any { return m.random.IntN(2) }},
		{"«number»", func() any { return m.number }},
		{"«pid»", func() any { return m.atStart.IntN(60000) }},
		{"«boot»", func() any { return fmt.Sprintf("%016x%016x", m.atStart.Uint64(), m.atStart.Uint64()) }},
		{"«host»", func() any { return m.host }},
		{"«port»", func() any { return port }},
		{"«now»", func() any { return m.now.Format(time.RFC3339) }},
		{"«started»", func() any { return m.started.Format(time.RFC3339) }},
		{"«unix»", func() any { return m.now.Unix() }},
		{"«unix+1h»", func() any { return m.now.Add(time.Hour).Unix() }},
		{"«unix+30d»", func() any { return m.now.AddDate(0, 0, 30).Unix() }},
		{"«http+1h»", func() any { return m.now.Add(time.Hour).Format(http.TimeFormat) }},
		{"«http+30d»", func() any { return m.now.AddDate(0, 0, 30).Format(http.TimeFormat) }},
	} {
		for strings.Contains(template, name.text) {
			template = strings.Replace(template, name.text, fmt.Sprint(name.value()), 1)
		}
	}
	return template
}

// serving answers 200 with templates for the body and the headers.
func serving(media, body string, headers ...string) service {
	return func(m moment) []diff.Exchange {
		filled := make([]string, len(headers))
		for i, header := range headers {
			filled[i] = m.filled(header)
		}
		return []diff.Exchange{reply(http.StatusOK, media, m.filled(body), filled...)}
	}
}

// fits reports whether text is as the pattern, in which "…" stands for anything.
func fits(text, pattern string) bool {
	first, rest, open := strings.Cut(pattern, "…")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !open {
		return ok && text == ""
	}
	for at := range len(text) + 1 {
		if fits(text[at:], rest) {
			return true
		}
	}
	return false
}
