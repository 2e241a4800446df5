package dictionary

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/vary"
)

// Each entry costs requests at every endpoint, so only the nearest are kept.
const maxNumbers, maxLengths, maxWords, maxNames, maxHeaders, maxRoutes = 8, 5, 10, 12, 6, 12

// A number or a string that nothing is compared with seldom comes from a request. It is taken only within plainReach, and a string
// then counts as farther by unlikely.
const plainReach, unlikely = 2, 12

var (
	identifier = lazyregexp.New(`[A-Za-z_$][\w$]*`)
	quotation  = lazyregexp.New("\"(?:\\\\.|[^\"\\\\])*\"|'(?:\\\\.|[^'\\\\])*'|`[^`]*`")
	// A unit's text has a space between its tokens, and so in 1.5 in some languages.
	numeral = lazyregexp.New(`(^|[^\w\s.)\]] ?- ?|[^\w.])(\d[\d_]*(?: ?\. ?\d+)?(?:e\d+)?(?: (?:\*|<<) \d[\d_]*)*)\b`)
	name    = lazyregexp.New(`^[A-Za-z_][\w.\-\[\]]{0,39}$`)
	word    = lazyregexp.New(`^[^\s/%{}\\]{1,40}$`)
	// declaration matches the start of one, and has the name.
	declaration = lazyregexp.New(
		`^(?:(?:export|default|async|const|let|var|type|def|func|function|static|final|exports \.) )*([\w$]+) `)
	// member matches the reading of a request's part by a name that is no string, and unpacked that of several at once.
	member = lazyregexp.New(
		`(?i)\b(query|q|body|params|args|form|headers|data|payload|input|json|opts|options) \??\. ([a-z_]\w*)( \()?`)
	unpacked  = lazyregexp.New(`\{ ([^{}]*) \} = [^=]*(?i:query|body|params|json)`)
	argument  = lazyregexp.New(`[(,] (\w+) [:=]`)
	structTag = lazyregexp.New(`\b(?:json|form|query|schema|header):"([\w-]+)`)
	compares  = lazyregexp.New(`[=!]=|\b(case|in|includes|has|startsWith|startswith|HasPrefix|EqualFold)\b`)
	constant  = lazyregexp.New(`^((export|const|let|var) )*\w+ (:?=|: )[^(]*(Set \(|set \(|$)`)
	measures  = lazyregexp.New(`(?i)len|size|slice|substr|chars|RuneCount|\{\d+,\d*\}|\[ \w* ?: \w+ \]`)
	imports   = lazyregexp.New(`^(import|from|package) |= require \( `)
	reads     = lazyregexp.New(`(?i)(get\w*|param\w*|query|value|header\w*|has) \( $|\[ $`)
)

func isVendored(path string) bool {
	return strings.Contains("/"+path, "/vendor/") || strings.Contains("/"+path, "/node_modules/")
}

func identifiers(u *source.Unit) []string {
	return identifier.FindAllString(quotation.ReplaceAllString(u.Text, ""), -1)
}

// nameOf returns the name that a unit at the top level declares, if it declares one.
func nameOf(u *source.Unit) string {
	if names := identifier.FindAllString(u.Name, -1); len(names) > 0 {
		return names[len(names)-1]
	}
	if m := declaration.FindStringSubmatch(u.Text); m != nil && u.Outer() && !strings.HasPrefix(u.Text[len(m[0]):], ".") {
		return m[1]
	}
	return ""
}

// ranked holds entries with their least distances.
type ranked[T comparable] map[T]int

func (r ranked[T]) add(entry T, distance int) {
	if other, known := r[entry]; !known || distance < other {
		r[entry] = distance
	}
}

func (r ranked[T]) nearest(most int, compare func(a, b T) int) []T {
	all := slices.SortedFunc(maps.Keys(r), func(a, b T) int { return cmp.Or(r[a]-r[b], compare(a, b)) })
	return all[:min(len(all), most)]
}

type entries struct {
	numbers, lengths      ranked[float64]
	words, names, headers ranked[string]
	routes                ranked[vary.Route]
}

func gather(was, now *side) vary.Dictionary {
	e := entries{ranked[float64]{}, ranked[float64]{}, ranked[string]{}, ranked[string]{}, ranked[string]{}, ranked[vary.Route]{}}
	old := map[vary.Route]bool{}
	// A file that only one side has had cause to read is the same on both.
	for path := range now.parsed {
		was.units(path)
	}
	for path := range was.parsed {
		for _, u := range was.units(path) {
			for _, r := range routesIn(u.Unit) {
				old[r] = true
			}
		}
	}
	for _, s := range []*side{was, now} {
		// A constant's own line need not say that it is a length.
		measured := map[string]bool{}
		for u := range s.near {
			if measures.MatchString(u.Text) {
				for _, name := range identifiers(u.Unit) {
					measured[name] = true
				}
			}
		}
		for u, distance := range s.near {
			if imports.MatchString(u.Text) {
				continue
			}
			e.addNumbers(u.Text, distance, measures.MatchString(u.Text) || !holdsCode(u.Unit) && measured[nameOf(u.Unit)])
			e.addStrings(u.Text, distance)
			e.addNames(u, distance)
			for _, r := range routesIn(u.Unit) {
				r.New = !old[r]
				e.routes.add(r, distance)
			}
		}
	}
	return vary.Dictionary{
		Numbers: e.numbers.nearest(maxNumbers, cmp.Compare), Lengths: e.lengths.nearest(maxLengths, cmp.Compare),
		Words: e.words.nearest(maxWords, cmp.Compare),
		Names: e.names.nearest(maxNames, cmp.Compare), Headers: e.headers.nearest(maxHeaders, cmp.Compare),
		Routes: e.routes.nearest(maxRoutes, func(a, b vary.Route) int {
			return cmp.Compare(fmt.Sprint(a.Path, " ", a), fmt.Sprint(b.Path, " ", b))
		}),
	}
}

func (e entries) addNumbers(text string, distance int, isLength bool) {
	// A string may be a number, or a pattern that holds a length.
	text = quotation.ReplaceAllStringFunc(text, func(s string) string {
		if _, err := strconv.ParseFloat(s[1:len(s)-1], 64); err == nil || strings.ContainsAny(s, "{=") {
			return s
		}
		return `""`
	})
	for _, at := range numeral.FindAllStringSubmatchIndex(text, -1) {
		n, valid := valueOf(text[at[4]:at[5]])
		if strings.Contains(text[at[2]:at[3]], "-") {
			n = -n
		}
		before, after := strings.TrimRight(justBefore(text, at[4]), " -"), strings.TrimSpace(text[at[5]:])
		compared := strings.ContainsAny(before[max(len(before)-1, 0):]+after[:min(len(after), 1)], "<>=")
		switch isStatus := n >= http.StatusOK && http.StatusText(int(n)) != ""; {
		case !valid, n == 0, isStatus && !compared && !bounding.MatchString(before):
			continue
		case compared:
			e.numbers.add(n, distance)
		case distance <= plainReach || bounding.MatchString(before):
			e.numbers.add(n, distance+oneStep)
		default:
			continue
		}
		if isLength {
			e.lengths.add(n, distance)
		}
	}
}

var bounding = lazyregexp.New(`(?i)\b(min|max|clamp|slice|range)\w* \([^)]*$|\|\|$|\?\?$`)

// valueOf reads a number, or a product such as 10 * 1024.
func valueOf(text string) (n float64, valid bool) {
	n = 1
	for factor := range strings.SplitSeq(strings.NewReplacer(" ", "", "_", "").Replace(text), "*") {
		base, shift, _ := strings.Cut(factor, "<<")
		value, err := strconv.ParseFloat(base, 64)
		if err != nil {
			return 0, false
		}
		bits, _ := strconv.Atoi(shift) // none is 0
		n *= math.Ldexp(value, bits)
	}
	return n, n < 1e15
}

// justBefore returns as much before an offset as can say what stands there. A table's text may have thousands of values.
func justBefore(text string, offset int) string { return text[max(0, offset-200):offset] }

func (e entries) addStrings(text string, distance int) {
	isComparison, isConstant := compares.MatchString(text), constant.MatchString(text) && !strings.Contains(text, " : ")
	for _, at := range quotation.FindAllStringIndex(text, -1) {
		s, before := text[at[0]+1:at[1]-1], justBefore(text, at[0])
		isKey := strings.HasPrefix(text[at[1]:], " :") && !strings.HasSuffix(before, "case ")
		isRead := reads.MatchString(before) || strings.HasPrefix(text[at[1]:], " in ")
		switch header := strings.ReplaceAll(strings.TrimPrefix(s, "HTTP_"), "_", "-"); {
		case slices.Contains(methods, s):
		case name.MatchString(s) && (strings.HasPrefix(strings.ToLower(s), "x-") || strings.HasPrefix(s, "HTTP_") ||
			isRead && strings.Contains(strings.ToLower(before[max(len(before)-20, 0):]), "header")):
			e.headers.add(http.CanonicalHeaderKey(header), distance)
		case name.MatchString(s) && isRead:
			e.names.add(s, distance)
		case !word.MatchString(s):
		case isComparison && !isKey, isConstant:
			e.words.add(s, distance)
		case distance <= plainReach:
			if e.words.add(s, distance+unlikely); name.MatchString(s) {
				e.names.add(s, distance+unlikely)
			}
		}
	}
}

// addNames finds those that are written as no string.
func (e entries) addNames(u located, distance int) {
	for _, m := range member.FindAllStringSubmatch(u.Text, -1) {
		switch {
		case m[3] != "", m[2] == "length": // a method
		case strings.EqualFold(m[1], "headers"):
			e.headers.add(http.CanonicalHeaderKey(m[2]), distance)
		default:
			e.names.add(m[2], distance)
		}
	}
	for _, m := range structTag.FindAllStringSubmatch(u.Text, -1) {
		e.names.add(m[1], distance+oneStep)
	}
	for _, m := range unpacked.FindAllStringSubmatch(u.Text, -1) {
		for part := range strings.SplitSeq(m[1], ",") {
			if found := identifier.FindString(part); found != "" {
				e.names.add(found, distance)
			}
		}
	}
	// Some Python frameworks take a handler's arguments from the request.
	if _, signature, found := strings.Cut(u.Text, " def "); found && u.Registers {
		for _, m := range argument.FindAllStringSubmatch(signature, -1) {
			e.names.add(m[1], distance)
		}
	}
}
