package mutation

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
)

const (
	// maxFollowed bounds the lost and the gained lines that are paired, as that is quadratic.
	maxFollowed = 2000
	// leastMention is the length from which a name is looked for inside a test's name or message.
	leastMention = 4
)

// retired holds the names that a change takes out of the code altogether.
type retired map[string]bool

// retiredBetween takes the changed files of code on each side. A file that goes takes its name along.
func retiredBetween(before, after map[string][]byte) retired {
	names := retired{}
	for file, content := range before {
		for name := range countNames(source.Parse(file, content)) {
			names[name] = true
		}
		if _, stays := after[file]; !stays {
			names[strings.TrimSuffix(path.Base(file), path.Ext(file))] = true
		}
	}
	for file, content := range after {
		for name := range countNames(source.Parse(file, content)) {
			delete(names, name)
		}
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool { return isKeyword(name) })
	return names
}

// unexplained leaves out the lost lines of tests that have only followed the code to a new name or a further argument.
func (r retired) unexplained(lost, gained []testLine) []testLine {
	if len(lost) > maxFollowed || len(gained) > maxFollowed {
		return lost
	}
	gained = slices.Clone(gained)
	return slices.DeleteFunc(slices.Clone(lost), func(was testLine) bool {
		i := slices.IndexFunc(gained, func(is testLine) bool { return is.depth() == was.depth() && r.follows(was, is) })
		if i >= 0 {
			gained = slices.Delete(gained, i, i+1)
		}
		return i >= 0
	})
}

// follows reports whether a line has all of an older one's tokens but those with retired names, and adds nothing but values.
func (r retired) follows(was, is testLine) bool {
	left := was.tokens
	for _, t := range is.tokens {
		switch {
		case len(left) > 0 && (left[0].Text == t.Text || isValue(t) && left[0].IsQuoted() == t.IsQuoted() && r.isIn(was, left[0])):
			left = left[1:]
		case !isValue(t) && t.Text != ".":
			return false
		}
	}
	return len(left) == 0
}

// isIn reports whether a token is a retired name, or a message or a test's name that mentions one.
func (r retired) isIn(line testLine, t source.Token) bool {
	if !t.IsQuoted() && t.Text != line.unit.Name {
		return r[t.Text]
	}
	for name := range r {
		if len(name) >= leastMention && strings.Contains(t.Text, name) {
			return true
		}
	}
	return false
}

// isValue is true of a name and a literal.
func isValue(t source.Token) bool {
	isLiteral := t.IsQuoted() || t.Text != "" && '0' <= t.Text[0] && t.Text[0] <= '9' ||
		slices.Contains(strings.Fields("nil null None true false True False"), t.Text)
	return isLiteral || source.Words([]source.Token{t}) != nil && !isKeyword(t.Text)
}
