// Package webhook signs the hub's events and delivers them to Apps, one at a
// time and in order for each App unless a fault says otherwise. As on GitHub, a
// delivery that fails is not tried again.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/sigil-ci/sigil-ci/twins/internal/faults"
	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// Delivery is the record of one attempt.
type Delivery struct {
	GUID   string      `json:"guid"`
	AppID  int64       `json:"app_id"`
	Event  string      `json:"event"`
	Action string      `json:"action"`
	Fault  faults.Kind `json:"fault,omitempty"`
	Done   bool        `json:"done"`
	// Status is the App's answer, or 0 if there was none.
	Status int `json:"status"`
}

// Sender delivers webhooks. It is safe for concurrent use.
type Sender struct {
	ctx     context.Context
	faults  *faults.Set
	client  *http.Client
	running sync.WaitGroup

	mu   sync.Mutex
	log  []Delivery
	last map[*hub.App]chan struct{} // closed when the App's latest delivery is over
}

// NewSender returns a Sender that stops when ctx ends.
func NewSender(ctx context.Context, set *faults.Set) *Sender {
	client := &http.Client{
		Transport: &http.Transport{}, Timeout: 10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Sender{ctx: ctx, faults: set, client: client, last: map[*hub.App]chan struct{}{}}
}

// Wait returns when no delivery is under way.
func (s *Sender) Wait() {
	s.running.Wait()
	s.client.CloseIdleConnections()
}

// Log lists the deliveries, oldest first.
func (s *Sender) Log() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Delivery{}, s.log...)
}

// Announce queues an event for each of the apps that should hear of it.
func (s *Sender) Announce(apps []*hub.App, e hub.Event) {
	for _, app := range apps {
		installation := app.InstallationOn(e.Repo.Owner)
		wants := len(app.Events) == 0 || slices.Contains(app.Events, e.Name)
		subscribed := wants && app.Permissions.Allow(hub.EventScopes[e.Name], hub.Read)
		if app.WebhookURL == "" || installation == nil || !subscribed || e.Action == "rerequested" && e.CheckRun.App != app {
			continue
		}
		body, _ := json.Marshal(wire.Site{Web: app.Site, API: app.Site}.Event(e, installation)) // plain values always encode
		fault := s.faults.ForWebhook(e.Name, e.Action)
		delivery := Delivery{GUID: uuid.NewString(), AppID: app.ID, Event: e.Name, Action: e.Action, Fault: fault.Kind}
		s.queue(app, delivery, body, fault)
		if fault.Kind == faults.WebhookDoubled {
			s.queue(app, delivery, body, fault)
		}
	}
}

func (s *Sender) queue(app *hub.App, d Delivery, body []byte, fault faults.Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d.Done = fault.Kind == faults.WebhookLost
	index := len(s.log)
	s.log = append(s.log, d)
	if d.Done {
		return
	}
	previous, over, late := s.last[app], make(chan struct{}), time.Duration(0)
	if fault.Kind == faults.WebhookReordered {
		late = fault.Wait(250 * time.Millisecond) // and those behind it do not wait for it
	} else {
		s.last[app] = over
	}
	s.running.Go(func() {
		defer close(over)
		if previous != nil {
			<-previous
		}
		select {
		case <-time.After(late):
		case <-s.ctx.Done():
		}
		status := s.post(app, d, body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.log[index].Status, s.log[index].Done = status, true
	})
}

func (s *Sender) post(app *hub.App, d Delivery, body []byte) int {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, app.WebhookURL, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	mac := hmac.New(sha256.New, []byte(app.WebhookSecret))
	mac.Write(body)
	for name, value := range map[string]string{
		"Content-Type": "application/json", "User-Agent": "GitHub-Hookshot/twin", "X-GitHub-Event": d.Event, "X-GitHub-Delivery": d.GUID,
		"X-GitHub-Hook-Installation-Target-Type": "integration", "X-GitHub-Hook-Installation-Target-ID": strconv.FormatInt(app.ID, 10),
		"X-Hub-Signature-256": "sha256=" + hex.EncodeToString(mac.Sum(nil)),
	} {
		request.Header.Set(name, value)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}
