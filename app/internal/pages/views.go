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
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	recentPeriod    = 7 * 24 * time.Hour
	recentDecisions = 50
)

type listedRepository struct {
	Name     string
	Services []store.Service
}

func (s *Site) repositories(ctx context.Context, v visit) (string, page, error) {
	visible, err := v.github.Visible(ctx)
	if err != nil {
		return "", page{}, asViewer(err)
	}
	services, err := s.Store.Services(ctx)
	p := page{Title: "Repositories"}
	for _, repo := range visible {
		if s.Tenants.Serves(repo.Repo.Owner) {
			p.Repositories = append(p.Repositories, listedRepository{repo.Repo.String(), services[repo.ID]})
		}
	}
	slices.SortFunc(p.Repositories, func(a, b listedRepository) int {
		return cmp.Or(min(len(b.Services), 1)-min(len(a.Services), 1), strings.Compare(a.Name, b.Name))
	})
	return "repositories", p, err
}

// overview is a repository's own page.
type overview struct {
	Services  []tenant.Standing
	Work      []line
	Decisions []line
	// Recipient and Signer are set for an admin.
	Recipient, Signer string
}

// line is a job or a decision.
type line struct {
	Time                    time.Time
	Service, State, Summary string
	Subject, SubjectURL     string
	Report                  string
}

func (s *Site) home(at place) string {
	return s.Tenants.GitHub.Endpoints().Web + "/" + at.Repo.String()
}

func (s *Site) repository(ctx context.Context, at place) (string, page, error) {
	o := &overview{Services: at.Services}
	p := page{Title: at.Repo.String(), Overview: o}
	if id := at.Workspace.Identity; at.admin {
		o.Recipient, o.Signer = id.Recipient(), record.SignerOf(id)
	}
	if at.unreadable != nil {
		p.Problem, o.Services = problemOf(at.unreadable), nil
	}
	titles, titlesErr := s.Store.Titles(ctx, at.ID)
	about := func(l line, pull int) line {
		if pull != 0 {
			l.Subject, l.SubjectURL = fmt.Sprintf("#%d %s", pull, titles[pull]), fmt.Sprintf("%s/pull/%d", s.home(at), pull)
		}
		return l
	}
	jobs, err := s.Store.Unfinished(ctx, at.ID)
	for _, job := range jobs {
		if l := about(jobLine(job), job.Work.Pull); !slices.Contains(o.Work, l) {
			o.Work = append(o.Work, l)
		}
	}
	for _, service := range o.Services {
		entries, readErr := at.Ledger.Recent(ctx, service.Name, s.Tenants.Now().Add(-recentPeriod))
		err = errors.Join(err, readErr)
		for _, e := range entries {
			if d := e.Decision; d != nil {
				_, summary, _ := strings.Cut(d.Description, " — ")
				o.Decisions = append(o.Decisions, about(line{
					Time: e.Time, Service: e.Service, State: string(d.Verdict), Summary: summary, Subject: subjectOf(d), Report: EvalPath(at.Repo.String(), e.Service, d.EvalID),
				}, e.PR))
			}
		}
	}
	slices.SortStableFunc(o.Decisions, func(a, b line) int { return b.Time.Compare(a.Time) })
	o.Decisions = o.Decisions[:min(len(o.Decisions), recentDecisions)]
	return "repository", p, errors.Join(err, titlesErr)
}

// subjectOf names a decision that is not about one open pull request.
func subjectOf(d *ledger.Decision) string {
	name := "Merge group"
	if d.Landed {
		name = "Merge of"
	}
	for _, member := range d.Members {
		name += fmt.Sprint(" #", member)
	}
	return name
}

func jobLine(job store.Unfinished) line {
	l := line{State: cmp.Or(map[string]string{"running": "running", "retryable": "retrying"}[job.State], "waiting")}
	switch job.Work.Kind {
	case reconcile.JudgeGroup:
		l.Subject = "Merge group " + report.Short(job.Work.Commit)
	case reconcile.JudgeCommit, reconcile.RefreshCommit:
		l.Subject = "Commit " + report.Short(job.Work.Commit)
	default:
		l.Subject = "Sweep"
	}
	return l
}

func (s *Site) service(ctx context.Context, at place) (string, page, error) {
	p := page{Title: "Calibration"}
	if at.unreadable != nil {
		p.Problem = problemOf(at.unreadable)
		return "body", p, nil
	}
	i := slices.IndexFunc(at.Services, func(service tenant.Standing) bool { return service.Name == at.PathValue("service") })
	if i < 0 {
		return "", p, errNoPage
	}
	service := at.Services[i].Service
	entries, err := at.Ledger.Entries(ctx, ledger.Filter{Service: service.Name})
	if err != nil {
		return "", p, err
	}
	p.Body, err = calibration.Record{Service: service.Name, Mode: service.Policy.Mode, Policy: record.TrustPolicy(service), Entries: entries, Home: s.home(at), Now: s.Tenants.Now()}.Section()
	return "body", p, err
}

func (s *Site) eval(ctx context.Context, at place) (string, page, error) {
	p := page{Title: "Eval report"}
	if at.unreadable != nil {
		p.Problem = problemOf(at.unreadable)
		return "body", p, nil
	}
	entry, found, err := at.Ledger.FindEval(ctx, at.PathValue("id"))
	if err != nil || !found || entry.Service != at.PathValue("service") {
		return "", p, cmp.Or(err, errNoPage)
	}
	if entry.PR != 0 {
		titles, err := s.Store.Titles(ctx, at.ID)
		if err != nil {
			return "", p, err
		}
		p.Title = fmt.Sprintf("#%d %s", entry.PR, titles[entry.PR])
	}
	files, err := at.Ledger.Report(ctx, entry.Service, entry.Eval.ID)
	if err != nil {
		return "", p, err
	}
	// By default goldmark leaves out raw HTML and links that could run anything.
	var html bytes.Buffer
	err = goldmark.New(goldmark.WithExtensions(extension.Table)).Convert(files.Markdown, &html)
	p.Body = template.HTML(html.String())
	return "body", p, err
}
