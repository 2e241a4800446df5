package pages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/app/internal/tenant"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/ledger"
)

const (
	recentPeriod    = 7 * 24 * time.Hour
	recentDecisions = 50
)

// overview is a repository's own page.
type overview struct {
	Services  []tenant.ServiceTrust
	Unread    []serviceUnread
	Work      []row
	Decisions []row
	// Recipient and Signer are set for an admin.
	Recipient, Signer string
}

type serviceUnread struct {
	Service string
	calibration.Unread
}

// row is a job or a decision.
type row struct {
	Time                    time.Time
	Service, State, Summary string
	Subject, SubjectURL     string
	Report                  string
}

func (s *Site) githubURL(repo ghclient.Repo) string {
	return s.Tenants.GitHub.Endpoints().Web + "/" + repo.String()
}

func (s *Site) repository(ctx context.Context, req repoRequest) (page, error) {
	repo := req.tenant.Repo
	o := &overview{Services: req.services}
	if req.admin {
		identity := req.tenant.Workspace.Identity
		o.Recipient, o.Signer = identity.Recipient(), record.SignerOf(identity)
	}
	titles, titlesErr := s.Store.Titles(ctx, req.tenant.ID)
	withPull := func(r row, pull int) row {
		if pull != 0 {
			r.Subject, r.SubjectURL = fmt.Sprintf("#%d %s", pull, titles[pull]), fmt.Sprintf("%s/pull/%d", s.githubURL(repo), pull)
		}
		return r
	}
	jobs, err := s.Store.Unfinished(ctx, req.tenant.ID)
	for _, u := range jobs {
		if r := withPull(jobRow(u), u.Job.Work.Pull); !slices.Contains(o.Work, r) {
			o.Work = append(o.Work, r)
		}
	}
	for _, assessed := range req.services {
		entries, readErr := req.ledger.Recent(ctx, assessed.Service.Name, s.Tenants.Now().Add(-recentPeriod))
		unread, unreadErr := calibration.ReadUnread(ctx, req.ledger, assessed.Service.Name)
		o.Unread, err = append(o.Unread, serviceUnread{assessed.Service.Name, unread}), errors.Join(err, readErr, unreadErr)
		for _, e := range entries {
			if e.Decision != nil {
				o.Decisions = append(o.Decisions, withPull(decisionRow(repo, e), e.PR))
			}
		}
	}
	slices.SortStableFunc(o.Decisions, func(a, b row) int { return b.Time.Compare(a.Time) })
	o.Decisions = o.Decisions[:min(len(o.Decisions), recentDecisions)]
	return page{template: "repository", Title: repo.String(), Overview: o}, errors.Join(err, titlesErr)
}

// decisionRow has the subject of a decision that is not about one open pull request.
func decisionRow(repo ghclient.Repo, e ledger.Entry) row {
	d := e.Decision
	r := row{Time: e.Time, Service: e.Service, State: string(d.Verdict), Report: EvalPath(repo.String(), e.Service, d.EvalID)}
	r.Summary, r.Subject = status.Read(d.Description).Words, "Merge group"
	if d.Landed {
		r.Subject = "Merge of"
	}
	for _, member := range d.Members {
		r.Subject += fmt.Sprint(" #", member)
	}
	return r
}

func jobRow(u store.Unfinished) row {
	fromRiver := map[string]string{"running": "running", "retryable": "retrying"}
	r := row{State: cmp.Or(fromRiver[u.State], "waiting")}
	switch work := u.Job.Work; work.Kind {
	case reconcile.JudgeGroup:
		r.Subject = "Merge group " + report.Short(work.Commit)
	case reconcile.JudgeCommit, reconcile.RefreshCommit:
		r.Subject = "Commit " + report.Short(work.Commit)
	default:
		r.Subject = "Sweep"
	}
	return r
}

func (s *Site) service(ctx context.Context, req repoRequest) (page, error) {
	p := page{template: "body", Title: "Calibration"}
	if req.problem != nil {
		return p, nil
	}
	i := slices.IndexFunc(req.services, func(assessed tenant.ServiceTrust) bool { return assessed.Service.Name == req.service })
	if i < 0 {
		return p, errNoPage
	}
	service := req.services[i].Service
	entries, err := req.ledger.Entries(ctx, ledger.Filter{Service: service.Name})
	if err != nil {
		return p, err
	}
	p.Body, err = calibration.Record{
		Service: service.Name, Mode: service.Policy.Mode, Policy: record.TrustPolicy(service),
		Entries: entries, Home: s.githubURL(req.tenant.Repo), Now: s.Tenants.Now(),
	}.Section()
	return p, err
}
