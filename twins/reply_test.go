package twins_test

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// reply is what the twin answered or delivered.
type reply struct {
	world.Reply
	t testing.TB
}

// get follows a dotted path, in which "#" is a list's length.
func (r reply) get(path string) string {
	value := json.RawMessage(r.Body)
	for key := range strings.SplitSeq(path, ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		index, err := strconv.Atoi(key)
		switch isList := bytes.HasPrefix(value, []byte("[")) && json.Unmarshal(value, &list) == nil; {
		case isList && key == "#":
			return strconv.Itoa(len(list))
		case isList && err == nil && index < len(list):
			value = list[index]
		case json.Unmarshal(value, &object) == nil && object[key] != nil:
			value = object[key]
		default:
			return "absent"
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // anything but a string stays JSON
	return text
}

// is checks the status, then pairs of a path and its value.
func (r reply) is(status int, pairs ...string) reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %.500s", r.Status, status, r.Body)
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s = %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
	return r
}
