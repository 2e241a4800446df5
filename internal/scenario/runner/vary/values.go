package vary

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/diff"
)

// Dictionary is what the code in and near a change's lines holds. Each list has the nearest first.
type Dictionary struct {
	Numbers []float64 `json:"numbers,omitempty"`
	// Lengths are those of them that may be the length of a string or a list.
	Lengths []float64 `json:"lengths,omitempty"`
	// Words are strings. Names may be those of parameters or fields, and Headers those of headers.
	Words   []string `json:"words,omitempty"`
	Names   []string `json:"names,omitempty"`
	Headers []string `json:"headers,omitempty"`
	Routes  []Route  `json:"routes,omitempty"`
}

// Route is a path that the code names.
type Route struct {
	// Method is "" if the code does not say. Path has {id} for each variable segment.
	Method string `json:"method,omitempty"`
	Path   string `json:"path"`
	// New is true if the baseline's code lacks it.
	New bool `json:"new,omitempty"`
}

const (
	// Lengths from the dictionary are tried between these bounds, and for lists up to maxItems.
	minLength, maxLength, maxItems = 2, 1 << 16, 1001
	// The shorter of the long strings still fits in a command.
	long, veryLong = 300, 5000
)

// bounds returns each number, and those beside it.
func bounds(numbers []float64) (all []float64) {
	for _, n := range numbers {
		all = append(all, n, n+1, n-1)
	}
	return distinct(all)
}

func (d Dictionary) numbers() (values []Value) {
	for _, n := range bounds(d.Numbers) {
		values = append(values, Literal(strconv.FormatFloat(n, 'f', -1, 64)))
	}
	return values
}

func (d Dictionary) lengths(kind valueKind, most float64) (values []Value) {
	for _, n := range bounds(d.Lengths) {
		if minLength <= n && n <= most && n == math.Trunc(n) {
			values = append(values, Value{kind: kind, count: int(n)})
		}
	}
	return values
}

func (d Dictionary) words() (values []Value) {
	for _, word := range d.Words {
		values = append(values, Text(word))
	}
	return values
}

var number = lazyregexp.New(`^-?\d{1,15}(\.\d+)?$`)

func (s Slot) isNumber() bool { return number.MatchString(s.Text) }

// For returns the dictionary's values that suit a slot.
func (d Dictionary) For(s Slot) []Value {
	switch {
	case s.isNumber():
		return d.numbers()
	case s.Part == Body, s.Part == Segment, s.Place == Place{Header, "Cookie"}, s.Place == Place{Header, "Content-Type"}:
		return nil
	case s.Part == Header, s.Part == Cookie:
		return s.afterScheme(d.words())
	case s.Typed && strings.HasPrefix(s.Text, "["):
		return d.lengths(items, maxItems)
	case s.Typed && !strings.HasPrefix(s.Text, `"`):
		return nil
	}
	return slices.Concat(d.words(), d.lengths(letters, maxLength))
}

// Switches returns the values that could turn something on.
func (d Dictionary) Switches() []Value {
	return distinct(append([]Value{Literal("true"), Literal("1")}, d.words()...))
}

// ForNew returns the values for a place that the request lacks.
func (d Dictionary) ForNew() []Value {
	odd := []Value{Text("abc"), Literal("0"), Literal("-1"), Text(""), Literal("2147483648"), {kind: letters, count: long}}
	return distinct(slices.Concat(d.Switches(), odd, d.numbers()))
}

// Additions returns the dictionary's places that a request lacks, and could have.
func (d Dictionary) Additions(r diff.Request) (places []Place) {
	for _, name := range d.Names {
		if places = append(places, Named(Parameter, name)); TakesFields(r) {
			places = append(places, Named(Field, name))
		}
	}
	for _, name := range d.Headers {
		if name = http.CanonicalHeaderKey(name); !slices.Contains(transportHeaders, name) && name != "Content-Type" {
			places = append(places, Named(Header, name))
		}
	}
	filled := slotsOf(r)
	return slices.DeleteFunc(distinct(places), func(p Place) bool {
		return slices.ContainsFunc(filled, func(s Slot) bool { return s.Place == p })
	})
}

// Odd returns the values to try in a slot whatever the change: none, other types and boundaries.
func (s Slot) Odd(hide func(string) string) []Value {
	numbers := []Value{Literal("0"), Literal("-1"), Literal("1"), Literal("1.5"), Literal("2147483648")}
	texts := []Value{Text(" "), Text(`="A b'<é>%`), {kind: letters, count: long}, {kind: letters, count: veryLong}}
	values := []Value{{}, Text("abc"), Text("")}
	switch {
	case s.Part == Body:
		return []Value{{}, Literal("{"), Literal("{}"), Literal("[]"), Literal("null")}
	case s.Part == Header, s.Part == Cookie:
		return append(values, Text("%"))
	// The number before a secret one would give that away.
	case s.Part == Segment && s.isNumber() && hide(s.Text) == s.Text:
		return slices.Concat([]Value{Text("abc"), {kind: previous}}, numbers)
	case s.Part == Segment:
		return []Value{Text("abc"), Literal("0"), Literal("-1"), {kind: letters, count: long}}
	case s.Typed:
		values = append(values, Literal("null"), Literal("[]"), Literal("{}"), Literal("true"))
	}
	switch {
	case s.isNumber() && s.Typed:
		return slices.Concat(values, numbers, []Value{Text("1")})
	case s.isNumber():
		return slices.Concat(values, numbers)
	case s.Typed && !strings.HasPrefix(s.Text, `"`):
		return append(values, Literal("0"), Literal("false"))
	}
	return slices.Concat(values, texts, []Value{Literal("0")})
}

var (
	credential = lazyregexp.New(`(?i)auth|cookie|token|key|session|secret|user|account|tenant|role|[cx]srf|signature`)
	scheme     = lazyregexp.New(`^(?i:bearer|basic|token) `)
)

// IsCredential reports whether a header of this name says who is asking.
func IsCredential(header string) bool {
	return credential.MatchString(header) && !slices.Contains([]string{"User-Agent", "Idempotency-Key"}, header)
}

// IsCredential reports whether the place says who is asking.
func (p Place) IsCredential() bool {
	return p.Part == Cookie || p.Part == Header && IsCredential(p.Name) || p.isFormToken()
}

// Forged returns wrong values for a credential. A secret is never altered, as the rest of it could no longer be masked.
func (s Slot) Forged(hide func(string) string) []Value {
	values := append(s.Odd(hide), s.afterScheme([]Value{Text("abc"), Text("")})...)
	if hide(s.Text) == s.Text && s.Place != (Place{Header, "Cookie"}) {
		values = append(values, Value{kind: altered})
	}
	return distinct(values)
}

// afterScheme keeps the start of a value such as "Bearer 1f3a".
func (s Slot) afterScheme(values []Value) []Value {
	for i := range values {
		values[i].text = strings.TrimSpace(scheme.FindString(s.Text) + values[i].text)
	}
	return values
}

func distinct[T comparable](all []T) (once []T) {
	for _, item := range all {
		if !slices.Contains(once, item) {
			once = append(once, item)
		}
	}
	return once
}
