package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// resetTimeout is each hook's own, so that a slow hook costs a scenario nothing.
const resetTimeout = 30 * time.Second

// reset sends the hooks in order. If one fails, it returns that as a failed run.
func (w *worker) reset(ctx context.Context, client *httpclient.Client, path string) (_ wire.Run, ok bool) {
	for _, hook := range w.job.Resets {
		hook.Method = strings.ToUpper(cmp.Or(hook.Method, http.MethodPost))
		err := sendReset(ctx, client, hook)
		if err == nil {
			continue
		}
		class, noReply := wire.Crash, httpclient.NoReplyIn(err)
		if _, pinned := errors.AsType[*httpclient.PinningError](err); pinned {
			class = wire.Pinning
		} else if errors.Is(err, context.DeadlineExceeded) {
			class, err = wire.Timeout, fmt.Errorf("no reply within %s", resetTimeout)
		}
		failure := w.engine.Failure(class, fmt.Sprintf("%s: reset hook %s %s: %v", path, hook.Method, hook.Path, err))
		return wire.Run{Failure: failure, NoReply: noReply}, false
	}
	return wire.Run{}, true
}

func sendReset(ctx context.Context, client *httpclient.Client, hook wire.Reset) error {
	ctx, cancel := context.WithTimeout(ctx, resetTimeout)
	defer cancel()
	req := httpclient.Request{
		Method: hook.Method, Path: hook.Path, Service: hook.Service, Header: http.Header{}, Body: []byte(hook.Body),
		NoRedirects: hook.ExpectedStatus/100 == 3,
	}
	if json.Valid(req.Body) {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, value := range hook.Headers {
		req.Header.Set(name, value)
	}
	reply, err := client.Do(ctx, req)
	switch {
	case err != nil:
		return err
	case hook.ExpectedStatus == 0 && reply.Status/100 != 2:
		return fmt.Errorf("got status %d (want 2xx)", reply.Status)
	case hook.ExpectedStatus != 0 && reply.Status != hook.ExpectedStatus:
		return fmt.Errorf("got status %d (want %d)", reply.Status, hook.ExpectedStatus)
	}
	return nil
}
