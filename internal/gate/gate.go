// Package gate takes one pull request from a pending status to a verdict, and
// on to a merge where that is allowed and asked for. Start at [Gate.Pull]. Every
// status that it sets to pending, it ends.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/gate/hold"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// Options are a run's flags.
type Options struct {
	// Service is empty for the config's default_service or, if it has none, for every service.
	Service string
	// EveryService makes an empty Service mean them all, whatever the default.
	EveryService bool
	ControlRef   string
	// Job is the job that this run is in, which a merge must not wait for.
	Job hold.Job
	// SHA is the head to judge, if not the pull request's present one.
	SHA    string
	DryRun bool
	// Public says that the author can read this run's output.
	Public bool
	// Comment and AutoMerge are nil where the config decides.
	Comment, AutoMerge *bool
	// EvidenceDir is a new folder for the runner's journal.
	EvidenceDir string
	// ReportPage, if set, gives the page that a status links to, in place of the ledger's file.
	ReportPage func(service, evalID string) string
	// Shown, if set, is told of each status as it now stands, and whether that took a write.
	Shown func(ctx context.Context, commit string, status Shown, wrote bool)
	// Merging, if set, is called just before a merge is tried, with any new verdicts.
	// No later run looks at a merged pull request, so all that must be said is said by then.
	Merging func(context.Context, []report.Report)
	// Sole says that no other run can be at work on the same pull request or group,
	// so that a pending status is known to be a dead run's.
	Sole bool
	// Admit, if set, is shown the repository as GitHub describes it, before git or the ledger is touched. Its error ends the run.
	Admit func(ghclient.Repository) error
	// Turn, if set, waits until no other run is merging directly into base. GitHub cannot make a merge conditional on it.
	Turn func(ctx context.Context, base string) (end func(), err error)
}

// Gate guards one repository from a clone of it. It is not for concurrent use.
type Gate struct {
	Options       Options
	workspace     *judge.Workspace
	github        *ghclient.Client
	repo          ghclient.Repo
	writers       map[string]bool
	contributors  map[pullHead][]string
	originChecked bool
	// survey is set during a sweep.
	survey *Survey
}

// New returns a gate whose git commands use the client's token. It goes by GitHub's
// clock, since it compares its own records with the times that GitHub gives.
func New(workspace judge.Workspace, github *ghclient.Client, repo ghclient.Repo, options Options) *Gate {
	local := workspace.Now
	workspace.Now = func() time.Time { return github.Now(local()) }
	workspace.Clone.Credentials = GitCredentials(github, repo)
	workspace.Clone.TokenIsYoung = func() bool { return github.TokenIsYoung(repo) }
	return &Gate{
		Options: options, workspace: &workspace, github: github, repo: repo,
		writers: map[string]bool{}, contributors: map[pullHead][]string{},
	}
}

// GitCredentials returns what lets git reach a repository with the client's token.
func GitCredentials(github *ghclient.Client, repo ghclient.Repo) func(context.Context) ([]gitrepo.Setting, error) {
	return func(ctx context.Context) ([]gitrepo.Setting, error) {
		token, err := github.Token(ctx, repo)
		return gitrepo.TokenAuth(github.Endpoints().Web, token), err
	}
}

// Session is the gate under one snapshot of the rules.
type Session struct {
	gate     *Gate
	judge    *judge.Judge
	services []config.Service
	// refs is what origin advertised when the session began.
	refs gitrepo.RemoteRefs
}

// Open loads the rules as they are now, and fetches the given refs with them.
func (g *Gate) Open(ctx context.Context, refs ...string) (*Session, error) {
	return g.open(ctx, "", refs...)
}

// open takes the default branch if GitHub has just named it.
func (g *Gate) open(ctx context.Context, defaultBranch string, refs ...string) (*Session, error) {
	if g.workspace.RepositoryID == 0 {
		repository, err := g.github.Repository(ctx, g.repo)
		if err == nil {
			err = g.follow(repository)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := g.checkOrigin(ctx); err != nil {
		return nil, err
	}
	rules, listed, err := g.workspace.Clone.CurrentGiven(ctx, defaultBranch, g.Options.ControlRef, refs...)
	if err != nil {
		return nil, err
	}
	s := &Session{gate: g, judge: g.workspace.Judge(rules), refs: listed}
	s.judge.Home = g.github.Endpoints().Web + "/" + g.repo.String()
	s.services, err = rules.Services(g.Options.Service)
	if err == nil && g.Options.Service == "" && g.Options.EveryService {
		s.services = s.allServices()
	}
	return s, err
}

// checkOrigin refuses a clone of another repository, whose ledger would be bound to this one for good.
// An address that GitHub does not know, such as a mirror's, says nothing either way.
func (g *Gate) checkOrigin(ctx context.Context) error {
	if g.originChecked || g.workspace.Clone.Own {
		return nil
	}
	name, _ := g.workspace.Clone.OriginName(ctx)
	if origin, err := ghclient.ParseRepo(name); err == nil && !strings.EqualFold(name, g.repo.String()) {
		found, err := g.github.Repository(ctx, origin)
		switch {
		case errors.Is(err, ghclient.ErrNotFound):
		case err != nil:
			return err
		case found.ID != g.workspace.RepositoryID:
			return g.wrongClone(fmt.Errorf("this clone's origin is %s, not %s", found.Repo, g.repo))
		}
	}
	g.originChecked = true
	return nil
}

func (g *Gate) wrongClone(err error) error {
	return hint.With(err, "run this inside a clone of "+g.repo.String())
}

// follow takes the repository's present name, and the id that its ledger is bound to.
func (g *Gate) follow(repository ghclient.Repository) error {
	if g.Options.Admit != nil {
		if err := g.Options.Admit(repository); err != nil {
			return err
		}
	}
	g.repo, g.workspace.RepositoryID = repository.Repo, repository.ID
	return nil
}

// scope is what a run's first reading of a pull request covers. A dry run posts no status, and its token need not read any.
func (g *Gate) scope() ghclient.Scope { return ghclient.Scope(!g.Options.DryRun) }

// Now is the time by GitHub's clock.
func (g *Gate) Now() time.Time { return g.workspace.Now() }

// LearnQuotas finds out what is left of the REST quota, which a run that has only read by GraphQL does not know.
func (g *Gate) LearnQuotas(ctx context.Context) { g.github.LearnQuotas(ctx, g.repo) }

// Quotas returns what GitHub last said of the limits on the gate's calls.
func (g *Gate) Quotas() []ghclient.Quota { return g.github.Quotas(g.repo) }

// allServices returns every service of the config, or the stand-in if it names none.
func (s *Session) allServices() []config.Service {
	if all := s.judge.Rules.Config.AllServices(); len(all) > 0 {
		return all
	}
	return s.services
}

// judges reports whether the service is among those that this run gives verdicts for.
func (s *Session) judges(service config.Service) bool {
	return slices.ContainsFunc(s.services, func(own config.Service) bool { return own.Name == service.Name })
}

func (s *Session) comments() bool {
	return *cmp.Or(s.gate.Options.Comment, &s.judge.Rules.Config.CI.Comment)
}

func (s *Session) merges() bool {
	return *cmp.Or(s.gate.Options.AutoMerge, &s.judge.Rules.Config.CI.AutoMerge)
}

// progress says whether a run is at work on a service's status, and since when it has been pending.
func (s *Session) progress(
	ctx context.Context, on *commitStatuses, service config.Service, base string,
) (status.Progress, time.Time, error) {
	name := s.contextFor(service, base)
	if state, _ := on.latest(name); state != ghclient.StatusPending {
		return status.NotPending, time.Time{}, nil
	}
	err := on.readHistory(ctx, name)
	progress, since := status.ProgressOf(on.posted, name, s.judge.Now(), s.judge.Deadline(service), s.gate.Options.Sole)
	return progress, since, err
}

// contextFor names the status. A status belongs to a commit, so one earned on
// another base must not pass for one on the control branch.
func (s *Session) contextFor(service config.Service, base string) string {
	if base == s.judge.Rules.Branch {
		return service.StatusContext
	}
	return service.StatusContext + "@" + base
}

// reportURL returns the page of an eval's report, or "" if the ledger is not on this GitHub.
func (s *Session) reportURL(service, evalID string) string {
	if s.gate.Options.ReportPage != nil {
		return s.gate.Options.ReportPage(service, evalID)
	}
	web, settings := s.gate.github.Endpoints().Web, s.judge.Rules.Config.Ledger
	home := web + "/" + s.gate.repo.String()
	if settings.Remote != control.Origin {
		if !strings.HasPrefix(settings.Remote, web+"/") {
			return ""
		}
		home = strings.TrimSuffix(settings.Remote, ".git")
	}
	path := url.URL{Path: fmt.Sprintf("/blob/%s/%s", settings.Branch, ledger.ReportPath(service, evalID))}
	return home + strings.NewReplacer("(", "%28", ")", "%29").Replace(path.EscapedPath())
}
