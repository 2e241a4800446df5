// Package intake receives GitHub's webhooks: it checks the signature, stores a
// job and answers, in that order. It never calls GitHub, so it answers at once.
package intake

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
)

// MaxBody is GitHub's own limit on a delivery.
const MaxBody = 25 << 20

// Handler serves POST /webhook.
type Handler struct {
	Secret []byte
	AppID  int64
	// Serves reports whether an owner's repositories are served.
	Serves func(owner string) bool
	// Add commits jobs.
	Add func(context.Context, ...store.Job) error
	Log *slog.Logger
	// Count is told what became of each delivery.
	Count func(result string)
}

// answer is what became of a delivery.
type answer struct {
	status       int
	result, text string
}

var (
	stored   = answer{http.StatusAccepted, "stored", "stored"}
	ignored  = answer{http.StatusOK, "ignored", "there is nothing to do"}
	unserved = answer{http.StatusOK, "unserved", "this owner is not served; list it with --owner"}
	unsigned = answer{http.StatusUnauthorized, "bad_signature",
		"X-Hub-Signature-256 is missing or wrong; SIGIL_WEBHOOK_SECRET must be the App's webhook secret"}
	tooLarge = answer{http.StatusRequestEntityTooLarge, "too_large", "the body is larger than the limit of 25 MB"}
	notSaved = answer{http.StatusServiceUnavailable, "not_stored", "the job could not be stored; the next sweep makes up for it"}
)

func malformed(err error) answer { return answer{http.StatusBadRequest, "malformed", err.Error()} }

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := h.receive(w, r)
	h.Count(a.result)
	if a.status >= http.StatusBadRequest {
		h.Log.Warn("a delivery was refused", "why", a.text, "from", r.RemoteAddr)
	}
	http.Error(w, a.text, a.status)
}

func (h Handler) receive(w http.ResponseWriter, r *http.Request) answer {
	signature, signed := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	if r.ContentLength > MaxBody {
		return tooLarge
	}
	if !signed {
		return unsigned
	}
	// The length is not yet authenticated, so it reserves only what a usual event needs.
	received := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), 64<<10)+bytes.MinRead))
	_, err := received.ReadFrom(http.MaxBytesReader(w, r.Body, MaxBody))
	body := received.Bytes()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	} else if err != nil {
		return malformed(errors.New("the body did not arrive whole"))
	}
	mac := hmac.New(sha256.New, h.Secret)
	mac.Write(body)
	if !hmac.Equal([]byte(signature), hex.AppendEncode(nil, mac.Sum(nil))) {
		return unsigned
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, err := url.ParseQuery(string(body))
		if err != nil || !form.Has("payload") {
			return malformed(errors.New("the form has no payload field"))
		}
		body = []byte(form.Get("payload"))
	}
	job, a := h.jobFor(r.Header.Get("X-GitHub-Event"), body)
	if a != stored {
		return a
	}
	if err := h.Add(r.Context(), job); err != nil {
		h.Log.Error("a delivery was not stored", "error", err)
		return notSaved
	}
	return stored
}

// envelope is what the App reads of an event, besides the work that it hints at.
type envelope struct {
	reconcile.Payload
	Installation struct {
		Account struct {
			Login string `json:"login"`
		} `json:"account"`
	} `json:"installation"`
}

func (h Handler) jobFor(event string, body []byte) (store.Job, answer) {
	var e envelope
	// Nearly all of an event is skipped, which encoding/json does at a third of this speed.
	if err := json.Unmarshal(body, &e, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return store.Job{}, malformed(errors.New("the body is not an event in JSON"))
	}
	if event == "installation" || event == "installation_repositories" {
		if !h.Serves(e.Installation.Account.Login) {
			return store.Job{}, unserved
		}
		return store.NewJob(0, "", reconcile.Work{Kind: store.Discover}), stored
	}
	work, err := e.Work(event)
	if err != nil {
		return store.Job{}, malformed(err)
	}
	// The end of our own check run needs no work.
	if work.Kind == reconcile.Nothing || work.Kind == reconcile.RefreshCommit && e.CheckApp() == h.AppID {
		return store.Job{}, ignored
	}
	repo, err := ghclient.ParseRepo(e.Repository.FullName)
	if err != nil || e.Repository.ID <= 0 {
		return store.Job{}, malformed(errors.New("the event names no repository"))
	}
	if !h.Serves(repo.Owner) {
		return store.Job{}, unserved
	}
	job := store.NewJob(e.Repository.ID, repo.String(), work)
	job.Rerun = e.Action == "rerequested"
	return job, stored
}
