package diff

import (
	"bytes"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

// Bounds on what is kept of one run.
const (
	// MaxBody is the largest body that is kept. Of a larger one a summary is.
	MaxBody = 1 << 20
	// maxBodies bounds the bytes of a run's bodies. Past it, only those of up to smallBody bytes are kept.
	maxBodies = 4 << 20
	smallBody = 4 << 10
	// maxExchanges is how many exchanges are kept in full. Past it, each line keeps one for each endpoint.
	maxExchanges = 1000
)

// ownHost stands for a side's address, which the sides need not share and may put in links.
const ownHost = "service"

// Exchange is one request of a run, and its reply.
type Exchange struct {
	// Site is the line that sent it.
	Site, Endpoint string
	// Host is the side's own address, as in "127.0.0.1:8080".
	Host string
	// StubURLs are those of the side's stubs, by name.
	StubURLs map[string]string
	// Hide, if set, masks the secrets in a value before that is cut short.
	Hide    func(text string) string
	Request Request
	// At is when the reply ended.
	At time.Time
	// There is no Reply if NoReply is set, or if what came is Unusable, such as broken gzip or endless redirects.
	NoReply  httpclient.NoReply
	Unusable bool
	Reply    httpclient.Reply
	// Denied marks a reply that is known to refuse the request's credentials, whatever its status. It bears on the kind of its calls.
	Denied bool

	// summary replaces a body that is not kept.
	summary *document
	// calls went to the side's stubs from when the request was sent until the next was, and hold callBytes.
	calls     []Exchange
	callBytes int
	// call is set if it stands for such a call.
	call *sentCall
	// bodiesBefore is the bytes of the run's earlier bodies and calls.
	bodiesBefore int
	// replaces is true of one past maxExchanges that has taken the place of its site's first, for having another outcome.
	replaces bool
}

// Answered returns the exchange with what the client has just got for its request.
func (e Exchange) Answered(reply *httpclient.Reply, err error) Exchange {
	if e.At, e.NoReply, e.Unusable = time.Now(), httpclient.NoReplyIn(err), err != nil; err == nil {
		e.Reply = *reply
	}
	return e
}

// Succeeded reports whether the reply is neither an error nor a redirect to a page for signing in.
func (e *Exchange) Succeeded() bool {
	return !e.Failed() && e.Reply.Status < http.StatusBadRequest && !sentToSignIn(e)
}

// refused reports whether the request was turned away for its credentials.
func (e *Exchange) refused() bool {
	return e.Reply.Status == http.StatusUnauthorized || e.Reply.Status == http.StatusForbidden || sentToSignIn(e)
}

// Failed reports whether the reply is a 5xx, or there is none.
func (e *Exchange) Failed() bool {
	return e.NoReply != httpclient.Replied || e.Unusable || e.Reply.Status >= http.StatusInternalServerError
}

// Outcome is the statuses on the way to the reply, as in "302 then 200".
func (e *Exchange) Outcome() string {
	switch {
	case e.NoReply == httpclient.TimedOut:
		return "no reply in time"
	case e.NoReply == httpclient.Disconnected:
		return "a dropped connection"
	case e.Unusable:
		return "an unusable reply"
	}
	outcome := strconv.Itoa(e.Reply.Status)
	for _, hop := range slices.Backward(e.Reply.Redirects) {
		outcome = strconv.Itoa(hop.Status) + " then " + outcome
	}
	return outcome
}

func (e *Exchange) media() string { return mediaType(e.Reply.Header.Get("Content-Type")) }

// sameReply is the quick test that spares most replies from being parsed.
func (e *Exchange) sameReply(other *Exchange) bool {
	sameHop := func(a, b httpclient.Redirect) bool { return sameValues(a.Header, b.Header) }
	return bytes.Equal(e.Reply.Body, other.Reply.Body) && e.summary.equal(other.summary) && e.call.equal(other.call) &&
		sameValues(e.Reply.Header, other.Reply.Header) && slices.EqualFunc(e.Reply.Redirects, other.Reply.Redirects, sameHop)
}

func (e *Exchange) size() int {
	const overhead = 400
	size := overhead + cap(e.Reply.Body) + len(e.Request.Target) + len(e.Request.Body) + e.summary.size() + e.callBytes
	size += httpclient.SizeOf(e.Request.Header) + httpclient.SizeOf(e.Reply.Header) + e.call.size()
	for _, hop := range e.Reply.Redirects {
		size += httpclient.SizeOf(hop.Header)
	}
	return size
}

// Append adds an exchange to those of a run, in bounded memory. It changes nothing that the exchange points to.
func Append(run []Exchange, e Exchange) []Exchange {
	if len(run) > 0 {
		last := &run[len(run)-1]
		e.bodiesBefore = last.bodiesBefore + len(last.Reply.Body) + last.callBytes
	}
	if len(run) < maxExchanges {
		return append(run, e.reduced())
	}
	e.Site += " later " + e.Endpoint
	late := run[maxExchanges:]
	switch i := slices.IndexFunc(late, func(other Exchange) bool { return other.Site == e.Site }); {
	case i < 0 && len(late) < maxExchanges:
		return append(run, e.reduced())
	case i >= 0 && !late[i].replaces && e.Outcome() != late[i].Outcome():
		e.replaces = true
		late[i] = e.reduced()
	}
	return run
}

func (e *Exchange) reduced() Exchange {
	e.Request, e.Reply.Cookies, e.Reply.URL = e.Request.reduced(), nil, ""
	e.Reply.Header = e.reducedHeader(e.Reply.Header)
	e.Reply.Redirects = slices.Clone(e.Reply.Redirects)
	for i, hop := range e.Reply.Redirects {
		e.Reply.Redirects[i].Header = e.reducedHeader(hop.Header)
	}
	body := e.Reply.Body
	for host, name := range e.hostSpellings {
		if bytes.Contains(body, []byte(host)) {
			body = bytes.ReplaceAll(body, []byte(host), []byte(name))
		}
	}
	if len(body) > MaxBody || len(body) > smallBody && e.bodiesBefore > maxBodies {
		e.summary, body = summarize(e.media(), body), nil
	}
	if e.Reply.Body = body; cap(body) > 2*len(body) {
		e.Reply.Body = bytes.Clone(body) // without the spare room of the buffer that it was read into
	}
	return *e
}

// hostSpellings yields the addresses of the side's stubs and its own, each with what stands for it.
func (e *Exchange) hostSpellings(yield func(host, name string) bool) {
	both := func(host, name string) bool { return yield(host, name) && yield(url.QueryEscape(host), name) }
	for name, address := range e.StubURLs {
		if !both(strings.TrimPrefix(address, "http://"), "stub-"+name) {
			return
		}
	}
	if e.Host != "" {
		both(e.Host, ownHost)
	}
}

// withoutHost replaces the side's addresses in text.
func (e *Exchange) withoutHost(text string) string {
	for host, name := range e.hostSpellings {
		text = strings.ReplaceAll(text, host, name)
	}
	return text
}

func sameValues(a, b map[string][]string) bool { return maps.EqualFunc(a, b, slices.Equal) }
