// Package faults makes the twin misbehave on request, repeatably for one seed.
package faults

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// Kind is a way to misbehave.
type Kind string

// The kinds of fault.
const (
	Error              Kind = "error"
	Delay              Kind = "delay"
	Timeout            Kind = "timeout"
	Drop               Kind = "drop"
	Cut                Kind = "cut"
	LostReply          Kind = "lost_reply"
	RateLimit          Kind = "rate_limit"
	SecondaryRateLimit Kind = "secondary_rate_limit"
	GraphQLError       Kind = "graphql_error"
	WebhookLost        Kind = "webhook_lost"
	WebhookDoubled     Kind = "webhook_doubled"
	WebhookReordered   Kind = "webhook_reordered"
)

var kinds = []Kind{
	Error, Delay, Timeout, Drop, Cut, LostReply, RateLimit, SecondaryRateLimit, GraphQLError,
	WebhookLost, WebhookDoubled, WebhookReordered,
}

// Fault is the body of POST /__twin/faults, which docs/twin.md explains.
type Fault struct {
	ID   int  `json:"id"`
	Kind Kind `json:"kind"`

	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	Field  string `json:"field,omitempty"`
	Actor  string `json:"actor,omitempty"`
	Git    *bool  `json:"git,omitempty"`
	Write  *bool  `json:"write,omitempty"`
	Event  string `json:"event,omitempty"`
	// TokenAgeMS matches installation and workflow tokens that are younger.
	TokenAgeMS int `json:"token_age_ms,omitempty"`

	Skip        int     `json:"skip,omitempty"`
	Count       int     `json:"count,omitempty"`
	Probability float64 `json:"probability,omitempty"`

	Status     int    `json:"status,omitempty"`
	Message    string `json:"message,omitempty"`
	Type       string `json:"type,omitempty"`
	DelayMS    int    `json:"delay_ms,omitempty"`
	RetryAfter int    `json:"retry_after,omitempty"`

	Matched int `json:"matched"`
	Fired   int `json:"fired"`

	path *regexp.Regexp
}

// Wait is how long the fault holds something back.
func (f Fault) Wait(otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(f.DelayMS)*time.Millisecond, otherwise)
}

func (f Fault) onWebhooks() bool { return strings.HasPrefix(string(f.Kind), "webhook_") }

// Request is what a fault can tell about a request.
type Request struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Actor  string `json:"actor"`
	Write  bool   `json:"write"`
	Git    bool   `json:"git"`
	// Fields are those of a GraphQL request.
	Fields []string `json:"-"`
	// TokenAge is nil unless the token is an installation's or a workflow's.
	TokenAge *time.Duration `json:"-"`
}

func (f Fault) matches(r Request) bool {
	return !f.onWebhooks() && f.path.MatchString(r.Path) &&
		strings.EqualFold(cmp.Or(f.Method, r.Method), r.Method) && cmp.Or(f.Actor, r.Actor) == r.Actor &&
		(f.Git == nil || *f.Git == r.Git) && (f.Write == nil || *f.Write == r.Write) &&
		(f.TokenAgeMS == 0 || r.TokenAge != nil && r.TokenAge.Milliseconds() < int64(f.TokenAgeMS)) &&
		(f.Field == "" || slices.Contains(r.Fields, f.Field)) && (f.Kind != GraphQLError || r.Fields != nil)
}

// Set holds the faults in force. It is safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	random *rand.Rand
	faults []*Fault
	lastID int
}

// NewSet returns an empty Set.
func NewSet(seed uint64) *Set { return &Set{random: rand.New(rand.NewPCG(seed, 0))} }

// Add reads a fault and puts it in force.
func (s *Set) Add(body io.Reader) (Fault, error) {
	var f Fault
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&f); {
	case err != nil:
		return f, fmt.Errorf("read the fault: %w", err)
	case !slices.Contains(kinds, f.Kind):
		return f, fmt.Errorf("unknown kind %q (want one of %v)", f.Kind, kinds)
	case f.Probability < 0 || f.Probability > 1:
		return f, errors.New("probability must be between 0 and 1")
	case min(f.Skip, f.Count, f.DelayMS, f.RetryAfter, f.TokenAgeMS) < 0:
		return f, errors.New("skip, count, delay_ms, retry_after and token_age_ms cannot be negative")
	case f.Status != 0 && (f.Status < http.StatusBadRequest || f.Status > 599):
		return f, errors.New("status must be between 400 and 599")
	}
	f.path = regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(cmp.Or(f.Path, "*")), `\*`, ".*") + "$")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	f.ID, f.Matched, f.Fired = s.lastID, 0, 0
	s.faults = append(s.faults, new(f))
	return f, nil
}

// List returns the faults, with how often each has fired.
func (s *Set) List() []Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	return wire.Each(s.faults, func(f *Fault) Fault { return *f })
}

// Clear removes every fault.
func (s *Set) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = nil
}

// ForRequest returns the fault that strikes a request, or the zero Fault.
func (s *Set) ForRequest(r Request) Fault {
	return s.draw(func(f Fault) bool { return f.matches(r) })
}

// ForWebhook returns the fault that strikes a delivery, or the zero Fault.
func (s *Set) ForWebhook(event, action string) Fault {
	return s.draw(func(f Fault) bool {
		return f.onWebhooks() && slices.Contains([]string{"", event, event + "." + action}, f.Event)
	})
}

func (s *Set) draw(matches func(Fault) bool) (struck Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if !matches(*f) {
			continue
		}
		f.Matched++
		due := struck.Kind == "" && f.Matched > f.Skip && (f.Count == 0 || f.Fired < f.Count)
		if due && (f.Probability == 0 || s.random.Float64() < f.Probability) {
			f.Fired++
			struck = *f
		}
	}
	return struck
}
