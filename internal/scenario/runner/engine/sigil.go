package engine

import (
	"encoding/base64"
	"strings"
	"time"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	maxLogged = 1 << 20
	// logOverhead is charged for each entry, so that empty ones are bounded too.
	logOverhead = 16
)

func (r *run) env(state *lua.LState) int {
	if variable, ok := r.engine.job.Env[state.CheckString(1)]; ok {
		return pushAll(state, lua.LString(variable.Value))
	}
	return pushAll(state, lua.LNil)
}

func (r *run) sleep(state *lua.LState) int {
	r.wait(r.caller(state), duration(state.CheckNumber(1), time.Second), " in sigil.sleep")
	return 0
}

func (r *run) wait(at place, d time.Duration, doing string) {
	select {
	case <-time.After(d):
	case <-r.ctx.Done():
		r.abort(r.overBudget(at, doing))
	}
}

// attach shares the log's limit. What does not fit is left out whole.
func (r *run) attach(state *lua.LState) int {
	attachment := wire.Attachment{Name: r.engine.clean(state.CheckString(1), maxLine)}
	content := lua.LVAsString(state.Get(2))
	if state.Get(2).Type() != lua.LTString {
		encoded, err := r.json.encode(state.CheckAny(2))
		if err != nil {
			state.RaiseError("sigil.attach: %v", err)
		}
		content = string(encoded)
	}
	if attachment.Value = r.engine.masker.Hide(content); !utf8.ValidString(attachment.Value) {
		attachment.Value, attachment.Base64 = base64.StdEncoding.EncodeToString([]byte(attachment.Value)), true
	}
	if r.logged >= maxLogged {
		return 0
	}
	if r.logged+len(attachment.Value) > maxLogged {
		attachment.Value, attachment.Base64 = "(left out: logs and attachments are cut at 1 MiB)", false
	}
	r.logged += len(attachment.Name) + len(attachment.Value) + logOverhead
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Attachments = append(r.outcome.Attachments, attachment)
	return 0
}

// log is both sigil.log and print.
func (r *run) log(state *lua.LState) int {
	if r.logged >= maxLogged {
		return 0
	}
	var parts []string
	for _, value := range arguments(state) {
		if lua.LVCanConvToString(value) {
			parts = append(parts, value.String())
		} else {
			parts = append(parts, r.render(value, maxValue))
		}
	}
	entries := []string{r.engine.clean(strings.Join(parts, "\t"), maxLogged-r.logged)}
	if r.logged += len(entries[0]) + logOverhead; r.logged >= maxLogged {
		entries = append(entries, "(the log is cut at 1 MiB)")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcome.Logs = append(r.outcome.Logs, entries...)
	return 0
}
