package decide

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is the gate's answer. A greater verdict is more lenient.
type Verdict int

// The verdicts. The zero value never merges.
const (
	Undecided Verdict = iota
	Block
	Review
	Allow
)

// Mode is how much authority the team has given the gate.
type Mode int

// The modes. Only ModeAuto can allow.
const (
	ModeUnset Mode = iota
	ModeShadow
	ModeAdvisory
	ModeAuto
)

// Level is how much trust the gate has earned on a service.
type Level int

// The trust levels, in rising order.
const (
	TrustNone Level = iota
	TrustLow
	TrustMedium
	TrustHigh
)

// Risk is the class of a changed path.
type Risk int

// The risk classes, from documentation to paths that need the highest trust.
const (
	R0 Risk = iota
	R1
	R2
	R3
)

var (
	verdictNames = []string{"UNDECIDED", "BLOCK", "REVIEW", "ALLOW"}
	modeNames    = []string{"unset", "shadow", "advisory", "auto"}
	levelNames   = []string{"NONE", "LOW", "MEDIUM", "HIGH"}
	riskNames    = []string{"r0", "r1", "r2", "r3"}
)

func (v Verdict) String() string { return nameOf(v, verdictNames) }
func (m Mode) String() string    { return nameOf(m, modeNames) }
func (l Level) String() string   { return nameOf(l, levelNames) }
func (r Risk) String() string    { return nameOf(r, riskNames) }

// MarshalText gives BLOCK, REVIEW or ALLOW.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// MarshalText gives unset, shadow, advisory or auto.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// MarshalText gives NONE, LOW, MEDIUM or HIGH.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// MarshalText gives r0 to r3.
func (r Risk) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a verdict in any letter case.
func (v *Verdict) UnmarshalText(text []byte) error {
	return parseName(v, "decision", string(text), verdictNames, Block)
}

// UnmarshalText reads a mode in any letter case, "unset" included.
func (m *Mode) UnmarshalText(text []byte) error {
	return parseName(m, "mode", string(text), modeNames, ModeUnset)
}

// UnmarshalText reads a trust level in any letter case.
func (l *Level) UnmarshalText(text []byte) error {
	return parseName(l, "trust level", string(text), levelNames, TrustNone)
}

// UnmarshalText reads a risk class in any letter case.
func (r *Risk) UnmarshalText(text []byte) error {
	return parseName(r, "risk class", string(text), riskNames, R0)
}

// Ceiling returns the most lenient verdict that the mode permits.
func (m Mode) Ceiling() Verdict {
	if m == ModeAuto {
		return Allow
	}
	return Review
}

func nameOf[T ~int](value T, names []string) string {
	if value < 0 || int(value) >= len(names) {
		return fmt.Sprintf("invalid(%d)", int(value))
	}
	return names[value]
}

// parseName sets value from its name, accepting the names from first on.
func parseName[T ~int](value *T, what, text string, names []string, first T) error {
	names = names[first:]
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
	if i < 0 {
		last := len(names) - 1
		return fmt.Errorf("unknown %s %q (want %s or %s)", what, text, strings.Join(names[:last], ", "), names[last])
	}
	*value = first + T(i)
	return nil
}
