package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

var hostile = []string{
	"@victim", "<img src=victim>", "[victim](http://victim.example)", "www.victim.example", "` @victim `", "``` @victim",
	"x\n```\n@victim\n````\n@victim", "x\n\n# @victim", "\n::error::victim", "\r  ::stop-commands::victim", "a ##[error]victim",
	"\x1b[2Jvictim", "\u2028::error::victim", "</details>@victim", strings.Repeat("`", 300) + " @victim", "a\\` @victim",
	"a](b) @victim [c", "a]: victim", "a) @victim (", `a "@victim"`, "a&#64;victim", "mailto:victim", ":victim: a",
}

// code matches what a page shows as code, and the start of a link to one of the repository's files.
var code = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>|<a href="` + home + `/blob/[\w%./~?=#-]*">`)

// saying puts text everywhere that a pull request or its service can speak.
func saying(text string, scenarios int) report.Report {
	r := result.Result{
		ID: "20260101-0123456789ab", Service: "api", Output: text,
		Gaps: []decide.Gap{{Code: decide.EvalIncomplete, Cause: text, Next: text}},
	}
	for i := range scenarios {
		r.Scenarios = append(r.Scenarios, result.Scenario{ID: fmt.Sprint(text, i), Title: text, Failure: text, Priority: decide.P0,
			Outcome: decide.Regressed})
	}
	for i := range min(scenarios, 100) {
		message, request := fmt.Sprintf("%.300s", text), fmt.Sprintf("%d %.1200s", i, text)
		r.Diff.List = append(r.Diff.List, result.Change{
			Endpoint: "GET /", Kind: "breaking", Message: message, Before: text, After: "now\n" + text, Request: request,
		})
	}
	r = r.WithChecks()
	other := decide.Finding{Key: decide.Key{Code: decide.BehaviourChanged, Subject: text}, Message: text, File: "a.go"}
	r.Checks = append(r.Checks, decide.Finished("other", slices.Repeat([]decide.Finding{other}, scenarios)))
	r.Coverage = &decide.Coverage{ChangedLines: scenarios}
	name := fmt.Sprintf("%.400s", text)
	var found []decide.Finding
	for i := range scenarios {
		at := decide.Lines{File: name, Line: i + 1, EndLine: i + 2, Side: decide.OnPR}
		r.Coverage.Unrun, r.Coverage.Unmeasured = append(r.Coverage.Unrun, at), append(r.Coverage.Unmeasured, name)
		r.Tests = append(r.Tests, result.Test{Check: "unit", ID: name, Outcome: decide.Regressed, Failure: text})
		for _, code := range []decide.Code{
			decide.TestFailed, decide.TestsWeakened, decide.ScanFinding, decide.NewFlake, decide.ChangeNotRun,
		} {
			key := decide.Key{Code: code, Subject: name}
			found = append(found, decide.Finding{Key: key, Message: name, Next: name, File: name, Line: i + 1})
		}
	}
	r.Checks, r.Guarded.Governance = append(r.Checks, decide.Finished("unit", found)), []string{name}
	facts := decide.Facts{Eval: r.Facts(0), Change: decide.Change{Base: text, GovernancePaths: []string{text}}}
	return located(report.Report{Subject: text, Result: r, Decision: decide.Decide(facts), Warnings: []string{text}, Reproduce: text})
}

func TestUntrustedTextStaysInertInAComment(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	for _, text := range hostile {
		comment, err := saying(text, 1).Comment()
		if err != nil {
			t.Fatal(err)
		}
		var page bytes.Buffer
		if err := markdown.Convert([]byte(comment), &page); err != nil {
			t.Fatal(err)
		}
		live := code.ReplaceAllString(page.String(), "")
		if !strings.Contains(page.String(), "victim") || strings.Contains(live, "victim") {
			t.Errorf("%q is lost, or outside code:\n%s", text, live)
		}
	}
}

func TestUntrustedTextStaysInertInALog(t *testing.T) {
	live := regexp.MustCompile(`(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f\x{2028}]`)
	for _, text := range hostile {
		v := saying(text, 1)
		var out, document bytes.Buffer
		if err := v.WriteText(&out, report.Style{}); err != nil {
			t.Fatal(err)
		}
		if err := report.WriteJSON(&document, v.Document()); err != nil {
			t.Fatal(err)
		}
		if found := live.FindString(out.String() + document.String()); found != "" {
			t.Errorf("%q comes alive as %q", text, found)
		}
		var back report.Document
		if err := json.Unmarshal(document.Bytes(), &back); err != nil || back.Scenarios[0].Failure != text {
			t.Errorf("%q does not survive JSON: %v", text, err)
		}
	}
}

func TestAHugeVerdictFitsGitHubsLimits(t *testing.T) {
	for _, filler := range []string{"x", "<", "\x01", "`x", "語"} {
		v := saying(strings.Repeat(filler, 3000), 200)
		comment, err := v.Comment()
		if n := utf8.RuneCountInString(comment); err != nil || n > 65536 {
			t.Errorf("with %q the comment has %d characters (%v)", filler, n, err)
		}
		if n := len(v.Summary()); n > 65535 {
			t.Errorf("with %q the summary has %d bytes", filler, n)
		}
		if n := utf8.RuneCountInString(v.Description()); n > 140 {
			t.Errorf("the description has %d characters", n)
		}
	}
}

func TestThousandsOfFindingsLeaveSomeOfEachKindInTheComment(t *testing.T) {
	v := saying("some_path/with a rather long name.go", 3000)
	comment, err := v.Comment()
	if err != nil || len(comment) > 65536 || len(v.Markdown()) > 1_000_000 || report.ReadComment(comment).EvalID != v.Result.ID {
		t.Fatalf("the comment has %d bytes, and the report %d (%v)", len(comment), len(v.Markdown()), err)
	}
	for _, want := range []string{
		"- never ran: [", "- a scanner found: [", "```diff", "(unit; failed", "(P0; failed", `"changed_lines":3000`, " more.",
	} {
		if !strings.Contains(comment, want) {
			t.Errorf("the comment lacks %q", want)
		}
	}
	if whole := v.Document(); len(whole.Coverage.Unrun) != 3000 || len(whole.Tests) != 3000 {
		t.Error("writing the comment has cut the result")
	}
}

// Property: whatever a change says, it appears in a comment only as code, and in a log never as a command or a control character.
func FuzzEscaping(f *testing.F) {
	for _, text := range hostile {
		f.Add(text)
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	command := regexp.MustCompile(`(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f\x{2028}]`)
	f.Fuzz(func(t *testing.T, text string) {
		v := saying("@canary"+text+"@canary", 1)
		comment, err := v.Comment()
		var page, log bytes.Buffer
		if err = errors.Join(err, markdown.Convert([]byte(comment), &page), saying(text, 1).WriteText(&log, report.Style{})); err != nil {
			t.Fatal(err)
		}
		if live := code.ReplaceAllString(page.String(), ""); strings.Contains(live, "@canary") || command.Match(log.Bytes()) {
			t.Errorf("it came alive in\n%s\nor in\n%s", live, &log)
		}
	})
}

func BenchmarkComment(b *testing.B) {
	v := saying("a failure with `code` in it", 200)
	for b.Loop() {
		if _, err := v.Comment(); err != nil {
			b.Fatal(err)
		}
	}
}
