package report

import (
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
)

// maxLinkedPath keeps one link from crowding out the others.
const maxLinkedPath = 500

// Source is where the lines that a report names can be read. With the zero value, nothing is a link.
type Source struct {
	// Home is the repository's page on GitHub.
	Home string
	// OnHead says where each of [Report.Places] is in the head commit, since the judged tree may be a merge result,
	// which no commit has. Deleted lines are at the line before them. A place whose file the head lacks has no entry.
	OnHead map[decide.Lines]decide.Lines
	// InBaseline holds those of their files that the baseline has.
	InBaseline map[string]bool
}

// Places returns the files and lines of the change that the report names.
func (v Report) Places() (places []decide.Lines) {
	for _, c := range v.Result.Checks {
		for _, f := range ownFindings(c) {
			places = append(places, f.Place())
		}
	}
	for _, p := range passagesOf(v.Result) {
		places = append(places, p.Lines)
	}
	return slices.DeleteFunc(places, func(at decide.Lines) bool { return !fs.ValidPath(at.File) || len(at.File) > maxLinkedPath })
}

// rendered are the kinds of file whose lines GitHub shows only when asked to.
var rendered = []string{".md", ".markdown", ".mdx", ".rst", ".adoc", ".org", ".csv", ".tsv", ".svg", ".ipynb"}

// link returns the page that shows some lines, or "" if there is none.
func (v Report) link(at decide.Lines) string {
	p := v.Result.Provenance
	commit := p.Baseline
	switch onHead, found := v.Source.OnHead[at]; {
	case v.Source.Home == "":
		return ""
	case found && at.Side != decide.OnBaseline:
		commit, at = p.Head, onHead
	case !v.Source.InBaseline[at.File], at.Side != decide.OnBaseline && at.Line > 0:
		return ""
	}
	// Unlike PathEscape, QueryEscape leaves nothing that Markdown reads.
	link := v.Source.Home + "/blob/" + commit + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(at.File))
	if at.Line == 0 {
		return link
	}
	if slices.Contains(rendered, strings.ToLower(path.Ext(at.File))) {
		link += "?plain=1"
	}
	if link += fmt.Sprint("#L", at.Line); at.EndLine > at.Line {
		link += fmt.Sprint("-L", at.EndLine)
	}
	return link
}

// linked returns a place as Markdown. It must not start a line, where a path could make it a link's definition.
func (v Report) linked(at decide.Lines) string {
	text := Code(clip(at.String(), maxMessage))
	if link := v.link(at); link != "" {
		return fmt.Sprintf("[%s](%s)", text, link)
	}
	return text
}

// mergeNote warns of line numbers that are not the head's, if the report has any.
func (v Report) mergeNote() string {
	for at, onHead := range v.Source.OnHead {
		if at.Side != decide.OnBaseline && at != onHead {
			return "Line numbers are those of the merge result. Links lead to the same lines in the head."
		}
	}
	return ""
}
