package diff_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// callOf reads "METHOD TARGET\nName: value\n\nBODY" as a call to the stub pay. Each side has that at «stub».
func (m moment) callOf(template string) stub.Call {
	text := m.filled(strings.ReplaceAll(template, "«stub»", m.stubURL()))
	head, body, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	call := stub.Call{Stub: "pay", Header: http.Header{}, Body: []byte(body), At: m.now}
	call.Method, call.Target, _ = strings.Cut(lines[0], " ")
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		call.Header.Add(name, value)
	}
	return call
}

func (m moment) stubURL() string { return "http://" + strings.Replace(m.host, ":4", ":5", 1) }

// with gives the exchange some calls.
func (m moment) with(e diff.Exchange, templates ...string) []diff.Exchange {
	e.Host, e.StubURLs = m.host, map[string]string{"pay": m.stubURL()}
	run := []diff.Exchange{e}
	for _, template := range templates {
		diff.AddCalls(run, []stub.Call{m.callOf(template)})
	}
	return run
}

func fine() diff.Exchange { return reply(http.StatusOK, textType, "ok") }

func calling(templates ...string) service {
	return func(m moment) []diff.Exchange { return m.with(fine(), templates...) }
}

// atFirst calls only in a start's first run, as for a token that is then kept.
func atFirst(template string) service {
	return func(m moment) []diff.Exchange {
		if m.number > 0 {
			return m.with(fine())
		}
		return m.with(fine(), template)
	}
}

// inBackground makes a call that falls on either of two requests.
func inBackground(templates ...string) service {
	return func(m moment) []diff.Exchange {
		next := fine()
		if next.Site = "a.lua:2:"; m.random.IntN(2) == 0 {
			return append(m.with(fine(), templates...), next)
		}
		return append(m.with(fine()), m.with(next, templates...)...)
	}
}

// named calls a path that follows from the run's random values, and does not look like an id.
func named(body string) service {
	return func(m moment) []diff.Exchange {
		name := strings.Map(func(r rune) rune { return 'a' + r%26 }, token(m.seeded, 6))
		return m.with(fine(), "PUT /users/"+name+"\n\n"+body)
	}
}

func uploading(filename, content string) service {
	return func(m moment) []diff.Exchange {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		part, _ := form.CreateFormFile("scan", filename) // a buffer takes it all
		_, _ = part.Write([]byte(content))
		_ = form.Close()
		return m.with(fine(), "POST /files\nContent-Type: "+form.FormDataContentType()+"\n\n"+body.String())
	}
}

const (
	charge = "POST /charges\nContent-Type: application/json\nIdempotency-Key: «token»\n\n" +
		`{"amount": 5, "order": «int», "at": "«now»", "back": "http://«host»/done", "via": "«stub»", "boot": "«boot»"}`
	formCharge = "POST /charges?mode=live\nContent-Type: application/x-www-form-urlencoded\n\nnonce=«token»&amount=5"
	refund     = "POST /charges/«int»/refund"
	theCharge  = "breaking: the call `POST /charges` to the stub pay "
)

func TestChangesInCalls(t *testing.T) {
	edited := func(template, from, to string) service { return calling(strings.Replace(template, from, to, 1)) }
	dearer := strings.Replace(charge, ": 5", ": 7", 1)
	for name, c := range map[string]struct {
		baseline, change service
		want             string
	}{
		"added":        {calling(), calling(charge), theCharge + "is new"},
		"dropped":      {calling(refund, charge), calling(refund), theCharge + "is gone"},
		"repeated":     {calling(charge), calling(charge, charge), theCharge + "was made once, and is now made 2 times"},
		"another path": {calling(charge), edited(charge, "/charges", "/v2"), theCharge + "is gone; …`POST /v2` to the stub pay is new"},
		"another id":   {calling("GET /plans/1"), calling("GET /plans/2"), "…`GET /plans/{id}`…: the path was /plans/1, is now /plans/2"},
		"a value":      {calling(charge), calling(dearer), theCharge + "differs: `amount` was 5, is now 7"},
		"a new field":  {calling(charge), edited(charge, "{", `{"capture": true, `), theCharge + "differs: `capture` is new"},
		"a new header": {calling(charge), edited(charge, "\n", "\nX-Live: 1\n"), theCharge + "differs: the header `x-live` is new"},
		"a lost header": {
			calling(charge), edited(charge, "\nIdempotency-Key: «token»", ""), theCharge + "differs: the header `idempotency-key` is gone",
		},
		"a type":      {calling(charge), edited(charge, "application/json", "text/json"), "…the header `content-type` was …"},
		"a parameter": {calling(formCharge), edited(formCharge, "live", "test"), "…the parameter `mode` was live, is now test"},
		"a form":      {calling(formCharge), edited(formCharge, "=5", "=7"), theCharge + "differs: the field `amount` was 5, is now 7"},
		"a file":      {uploading("a.png", "\x00a"), uploading("a.png", "\x00b"), "…differs: the field `scan` was 2 bytes …"},
		"a file name": {uploading("a.png", "\x00a"), uploading("b.png", "\x00a"), "…the field `scan filename` was a.png, is now b.png"},
		"the second":  {calling(charge, charge), calling(charge, dearer), theCharge + "differs: `amount` was 5, is now 7"},
		"inserted HTML": {
			calling("POST /send\nContent-Type: text/html\n\n<p>a</p>"), calling("POST /send\nContent-Type: text/html\n\n<p>a</p><hr>"),
			"breaking: … differs: the body gains `<hr>`",
		},
		"under a random path":       {named("a"), named("b"), "…the call `PUT …differs: the body had `a`, has now `b`"},
		"added at first":            {calling(), atFirst(charge), theCharge + "is new, in the first run after a start"},
		"changed at first":          {atFirst(charge), atFirst(dearer), theCharge + "differs: `amount` was 5, is now 7"},
		"added in the background":   {inBackground(), inBackground(charge), theCharge + "is new, in …"},
		"dropped in the background": {inBackground(charge), inBackground(), theCharge + "is gone, in …"},
		"changed in the background": {inBackground(charge), inBackground(dearer), theCharge + "differs: `amount` was 5, is now 7…"},
		"on a new route": {
			always(reply(http.StatusNotFound, textType, "")), calling(charge),
			theCharge + "is new; additive: the status was 404, is now 200",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := restarting.compare(t, c.baseline, c.change)
			if !fits(got.String(), c.want) || !got.changes[0].IsCall() {
				t.Fatalf("got %q, want %q", got, c.want)
			}
			first := got.changes[0]
			if first.Endpoint != "GET /a" || first.Request != `curl -i "$SIGIL_ENV_URL"'/a'` || first.Before == first.After {
				t.Errorf("got %+v, want the scenario's request, and two excerpts", first)
			}
		})
	}
}

func TestNoiseInCallsIsNoChange(t *testing.T) {
	shuffled := func(m moment) []diff.Exchange {
		calls := []string{charge, refund, "GET /rates/a", "GET /rates/b"}
		m.random.Shuffle(len(calls), func(a, b int) { calls[a], calls[b] = calls[b], calls[a] })
		return m.with(fine(), calls...)
	}
	echoing := func(m moment) []diff.Exchange {
		return m.with(reply(http.StatusFound, textType, m.stubURL(), "Location: "+m.stubURL()+"/checkout"))
	}
	for name, s := range map[string]service{
		"JSON": calling(charge), "a form": calling(formCharge), "an id": calling(refund), "a name": named("a"), "at first": atFirst(charge),
		"in the background": inBackground(charge), "in any order": shuffled, "a boundary": uploading("a", "b"), "the stub's URL": echoing,
	} {
		for seed := range 20 {
			if got := restarting.seeded(seed).compare(t, s, s); len(got.changes) > 0 {
				t.Errorf("%s, with the seed %d: %s", name, seed, got)
			}
		}
	}
}

func TestANewCallsDigestHoldsWhatIsSteadyInIt(t *testing.T) {
	digest := func(seed int, template string) string {
		return restarting.seeded(seed).compare(t, calling(), calling(template)).changes[0].Digest
	}
	if digest(1, charge) != digest(2, charge) || digest(1, charge) == digest(1, strings.Replace(charge, ": 5", ": 500", 1)) {
		t.Error("it varies with the noise, or not with the amount")
	}
}

func TestSecretsAndIgnoredPartsOfCalls(t *testing.T) {
	const secret = "dummy/123456789/secret"
	e := restarting
	e.Hide = func(text string) string { return strings.ReplaceAll(text, secret, "***") }
	got := e.compare(t, calling(), calling("POST /hooks/"+secret+"?key="+secret+"\n\n"+secret))
	if all := fmt.Sprintf("%+v", got.changes); len(got.changes) != 1 || strings.Contains(all, "dummy") {
		t.Errorf("got %s", all)
	}
	e.IgnoreFields = []string{"header user-agent"}
	if got := e.compare(t, calling("GET /a\nUser-Agent: one"), calling("GET /a\nUser-Agent: two")); len(got.changes) > 0 {
		t.Errorf("got %s", got)
	}
}

func TestAFailureAfterAnUnplannedCallIsStillACrash(t *testing.T) {
	const crash = "crash: the status was 200, is now 502"
	for unplanned, want := range map[bool]string{
		true: crash + ", after a call for which the stub had no reply planned; " + theCharge + "is new", false: crash,
	} {
		got := restarting.compare(t, calling(), func(m moment) []diff.Exchange {
			run, call := m.with(reply(http.StatusBadGateway, textType, "")), m.callOf(charge)
			call.Unplanned = unplanned
			diff.AddCalls(run, []stub.Call{call})
			return run
		})
		if got.String() != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheCallsOfDroppedTriesAreKept(t *testing.T) {
	polling := func(templates ...string) service {
		return func(m moment) []diff.Exchange {
			return diff.Truncate(append(m.with(fine()), m.with(fine(), templates...)...), 1)
		}
	}
	if got := restarting.compare(t, polling(), polling(charge)); got.String() != theCharge+"is new" {
		t.Errorf("got %q", got)
	}
}

func TestACallForARefusedRequestIsAccess(t *testing.T) {
	dearer := strings.Replace(charge, ": 5", ": 7", 1)
	for _, refusal := range []diff.Exchange{
		reply(http.StatusUnauthorized, textType, ""), reply(http.StatusForbidden, textType, ""),
		reply(http.StatusFound, textType, "", "Location: /login"),
	} {
		refusing := func(templates ...string) service {
			return func(m moment) []diff.Exchange { return m.with(refusal, templates...) }
		}
		for _, c := range []struct {
			baseline, change service
			want             string
		}{
			{refusing(), refusing(charge), "access: … is new, in a request that the baseline refuses"},
			{refusing(charge), refusing(charge, charge), "access: … is now made 2 times, in a request that the baseline refuses"},
			{refusing(charge), refusing(dearer), "access: … `amount` was 5, is now 7, in a request that the baseline refuses"},
			{refusing(charge), refusing(), theCharge + "is gone"},
		} {
			if got := restarting.compare(t, c.baseline, c.change); !fits(got.String(), c.want) || len(got.changes) != 1 {
				t.Errorf("after a %d: got %q, want %q", refusal.Reply.Status, got, c.want)
			}
		}
	}
}

func TestCallsAreComparedWhenTheirNumberChanges(t *testing.T) {
	dearer := strings.Replace(charge, ": 5", ": 5000", 1)
	got := restarting.compare(t, calling(charge, charge), calling(dearer))
	if !strings.Contains(got.String(), "`amount` was 5, is now 5000") || !strings.Contains(got.String(), "is now made once") {
		t.Errorf("got %q", got)
	}
	ofCount := func(seed int, baseline, change service) string {
		changes := restarting.seeded(seed).compare(t, baseline, change).changes
		return changes[len(changes)-1].Digest
	}
	for name, c := range map[string]struct{ baseline, accepted, other service }{
		"fewer": {calling(charge, charge), calling(charge), calling(dearer)},
		"more":  {calling(), calling(charge, charge), calling(charge, dearer)},
	} {
		if accepted := ofCount(1, c.baseline, c.accepted); accepted != ofCount(2, c.baseline, c.accepted) ||
			accepted == ofCount(1, c.baseline, c.other) {
			t.Errorf("%s: the digest varies with the noise, or not with the amount", name)
		}
	}
}

func TestLongValues(t *testing.T) {
	const secret = "dummy-secret-ABCDEFGHIJKLMNOP"
	e := restarting
	e.Hide = func(text string) string { return strings.ReplaceAll(text, secret, "***") }
	sending := func(template string) func(string) service {
		return func(value string) service {
			return func(m moment) []diff.Exchange {
				ok := fine()
				ok.Hide = e.Hide
				return m.with(ok, strings.Replace(template, "VALUE", value, 1))
			}
		}
	}
	part := sending("POST /mail\nContent-Type: multipart/form-data; boundary=b\n\n" +
		"--b\r\nContent-Disposition: form-data; name=\"html\"\r\n\r\nVALUE\r\n--b--\r\n")
	for name, c := range map[string]struct {
		with func(value string) service
		cut  int
	}{
		"a form's field":   {sending("POST /mail\nContent-Type: application/x-www-form-urlencoded\n\nhtml=VALUE"), 8 << 10},
		"a parameter":      {sending("POST /mail?html=VALUE"), 8 << 10},
		"a part":           {part, 8 << 10},
		"a very long part": {part, 64 << 10},
		"a call's header":  {sending("POST /mail\nX-Html: VALUE"), 8 << 10},
		"a reply's header": {func(value string) service { return serving(textType, "", "X-Html: "+value) }, 8 << 10},
	} {
		t.Run(name, func(t *testing.T) {
			start := strings.Repeat("a", c.cut-25) + " "
			noisy := func(total string) service {
				return c.with(start + strings.Repeat("word ", 20) + "«token» total " + total)
			}
			if got := e.compare(t, noisy("5"), noisy("5")); len(got.changes) > 0 {
				t.Errorf("noise gave %s", got)
			}
			if got := e.compare(t, noisy("5"), noisy("5000")); len(got.changes) != 1 {
				t.Errorf("a change beside noise gave %q", got)
			}
			got := e.compare(t, c.with(start+"a "+secret+" end"), c.with(start+"b "+secret+" end"))
			if all := fmt.Sprintf("%+v", got.changes); len(got.changes) != 1 || strings.Contains(all, "dummy") {
				t.Errorf("got %s", all)
			}
		})
	}
}
