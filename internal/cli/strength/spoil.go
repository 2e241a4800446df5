package strength

import (
	"encoding/json"
	"maps"
	"math/big"
	"net/http"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// Kind is a way to spoil a reply.
type Kind string

// The kinds.
const (
	WrongStatus  Kind = "wrong_status"
	DroppedField Kind = "dropped_field"
	ChangedValue Kind = "changed_value"
	EmptiedList  Kind = "emptied_list"
)

// Fault is one way in which an endpoint could break.
type Fault struct {
	Endpoint string `json:"endpoint"`
	// Field is a path in the body, such as items[*].price, or "" for the status or the whole body.
	Field string `json:"field"`
	Kind  Kind   `json:"kind"`
}

func wrongStatus(status int) int {
	if status < http.StatusBadRequest {
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

// spoiler walks a JSON value. It notes each fault that it could apply, and applies the chosen one.
type spoiler struct {
	chosen   Fault
	possible map[Fault]bool
}

func (s *spoiler) applies(field string, kind Kind) bool {
	fault := Fault{s.chosen.Endpoint, field, kind}
	s.possible[fault] = true
	return fault == s.chosen
}

func (s *spoiler) walk(value any, path string) any {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			// To a scenario, a null is as good as dropped.
			if member := diff.Member(path, key); v[key] != nil && s.applies(member, DroppedField) {
				delete(v, key)
			} else {
				v[key] = s.walk(v[key], member)
			}
		}
	case []any:
		if len(v) > 0 && s.applies(path, EmptiedList) {
			return []any{}
		}
		for i := range v {
			v[i] = s.walk(v[i], diff.Items(path))
		}
	case nil:
	default:
		if s.applies(path, ChangedValue) {
			return changed(v)
		}
	}
	return value
}

func changed(scalar any) any {
	switch v := scalar.(type) {
	case bool:
		return !v
	case json.Number:
		if whole, ok := new(big.Int).SetString(string(v), 10); ok {
			return whole.Add(whole, big.NewInt(1))
		}
		if approximate, err := v.Float64(); err == nil && approximate+1 != approximate {
			return approximate + 1
		}
		return 0
	}
	return scalar.(string) + "x"
}
