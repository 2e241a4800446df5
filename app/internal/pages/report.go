package pages

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/sigil-ci/sigil-ci/app/internal/diffview"
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// evalReport is an eval's page.
type evalReport struct {
	Result result.Result
	// PullURL, Decision and Reading are unset for a merge group or a merge.
	PullURL  string
	Decision *ledger.Decision
	Reading  *report.Reading
	// Later is the page of the pull request's latest eval, if this is not it.
	Later string
	// Markdown is the stored report, as HTML.
	Markdown template.HTML
	Diff     diffview.Diff
	// NoDiff says why there is none, if there is none.
	NoDiff string
}

// Summary is what the status said besides the verdict.
func (e evalReport) Summary() string { return status.Read(e.Decision.Description).Words }

// ReportFirst is true if lines and replies are not what the verdict rests on. The stored report then opens the page.
func (e evalReport) ReportFirst() bool {
	return e.Decision == nil || e.Decision.Verdict == ledger.Block ||
		slices.ContainsFunc(e.Decision.Codes(), func(c decide.Code) bool { return c.MeansMissingEvidence() || c == decide.DecideFailed })
}

// Replies returns the changed replies to read, those that changed in the same way together.
func (e evalReport) Replies() (groups [][]result.Change) {
	unexpected, _ := report.SplitExpected(e.Result.Diff)
	for _, c := range unexpected.List {
		i := slices.IndexFunc(groups, func(group []result.Change) bool {
			first := group[0]
			return c.Before != c.After && first.Kind == c.Kind && first.Field == c.Field &&
				first.Before == c.Before && first.After == c.After
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// UnlistedReplies counts those that the result has no room for.
func (e evalReport) UnlistedReplies() int {
	unexpected, _ := report.SplitExpected(e.Result.Diff)
	return unexpected.Total - len(unexpected.List)
}

// Unmarked says why a line without a mark may have run all the same, unless there is no such reason.
func (e evalReport) Unmarked() string {
	listed := 0
	for _, f := range e.Result.Measured {
		listed += f.Run.Count() + f.Unrun.Count()
	}
	switch c := e.Result.Coverage; {
	case c == nil:
		return "Coverage was not measured, so no line is marked as run or unrun."
	case listed < c.ChangedLines:
		return "This eval did not keep what became of every line, so one with no mark may or may not have run."
	}
	return ""
}

func (s *Site) eval(ctx context.Context, req repoRequest) (page, error) {
	p := page{template: "body", Title: "Eval report"}
	if req.problem != nil {
		return p, nil
	}
	entry, found, err := req.ledger.FindEval(ctx, req.evalID)
	if err != nil || !found || entry.Service != req.service {
		return p, cmp.Or(err, errNoPage)
	}
	files, err := req.ledger.Report(ctx, entry.Service, entry.Eval.ID)
	if err != nil {
		return p, err
	}
	// By default goldmark leaves out raw HTML and links that could run anything.
	var html bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert(report.Unfolded(files.Markdown), &html); err != nil {
		return p, err
	}
	p.Body = template.HTML(html.String())
	if entry.PR != 0 {
		titles, err := s.Store.Titles(ctx, req.tenant.ID)
		if err != nil {
			return p, err
		}
		p.Title = fmt.Sprintf("#%d %s", entry.PR, titles[entry.PR])
	}
	stored, err := result.Unmarshal(files.Result)
	if err != nil {
		s.Log.Warn("a result could not be read, so its page has only the report", "eval", req.evalID, "error", err.Error())
		return p, nil
	}
	p.template, p.Report = "report", &evalReport{Result: stored.Anonymous(), Markdown: p.Body}
	s.addDiff(ctx, req, p.Report)
	if entry.PR == 0 {
		return p, nil
	}
	return p, s.addDecision(ctx, req, entry.PR, p.Report)
}

func (s *Site) addDecision(ctx context.Context, req repoRequest, pull int, e *evalReport) error {
	e.PullURL = fmt.Sprintf("%s/pull/%d", s.githubURL(req.tenant.Repo), pull)
	entries, err := req.ledger.Pull(ctx, req.service, pull)
	own, found := record.Last(entries, func(entry ledger.Entry) bool {
		return entry.Decision != nil && entry.Decision.EvalID == req.evalID
	})
	if err != nil || !found {
		return err
	}
	var verdict decide.Verdict
	if err := verdict.UnmarshalText([]byte(own.Decision.Verdict)); err != nil {
		return err
	}
	e.Decision, e.Reading = own.Decision, new(report.ReadingOf(e.Result, verdict, own.Decision.Codes()))
	if latest, _ := record.Last(entries, func(entry ledger.Entry) bool { return entry.Decision != nil }); latest.Seq != own.Seq {
		e.Later = EvalPath(req.tenant.Repo.String(), req.service, latest.Decision.EvalID)
	}
	return nil
}

// addDiff fails no page, and keeps git's own words for the log: they may name any file.
func (s *Site) addDiff(ctx context.Context, req repoRequest, e *evalReport) {
	ctx, cancel := context.WithTimeout(ctx, readDeadline)
	defer cancel()
	var err error
	if e.Diff, err = diffview.Read(ctx, &req.tenant.Workspace.Clone, e.Result); err == nil {
		return
	}
	s.Log.Warn("a diff could not be shown", "eval", req.evalID, "error", err.Error())
	e.NoDiff = "git could not read it in time, or at all; the App's log has the cause"
	for _, known := range []error{diffview.ErrNoTrees, diffview.ErrGone, diffview.ErrMerge} {
		if errors.Is(err, known) && ctx.Err() == nil {
			e.NoDiff = known.Error()
		}
	}
}

// visibleLines is [diffview.Visible] for text that keeps its line breaks.
func visibleLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = diffview.Visible(line)
	}
	return strings.Join(lines, "\n")
}
