package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// sides builds, starts and stops the change and its baseline.
type sides struct {
	host    Host
	request Request
	shared  *check.Eval
	// alone leaves the baseline out, and ownCode says that the change is the user's working tree.
	alone, ownCode bool
	restartable    bool

	root         *side.Root
	reached      check.Sides
	pr, baseline deployment
	// spareTime is what is left of the build and start-up time-outs.
	spareTime time.Duration
}

// deployment is one side, and how far it got.
type deployment struct {
	tree  string
	spec  side.Spec
	side  check.Side
	built bool
	err   error
}

func newSides(host Host, request Request) *sides {
	p := request.Blank.Provenance
	pr, baseline := deployment{tree: p.SubjectTree}, deployment{tree: p.BaselineTree}
	setupTime := request.Service.Deploy.BuildTimeout + request.Service.Deploy.StartupTimeout
	return &sides{host: host, request: request, shared: host.newEval(request), pr: pr, baseline: baseline, spareTime: setupTime}
}

// reach brings the sides as far as wanted, unless they are there, and hands them to the checks.
func (s *sides) reach(ctx context.Context, wanted check.Sides) error {
	if wanted <= s.reached {
		return nil
	}
	if s.root == nil {
		if err := s.prepare(ctx); err != nil {
			return check.Transient{Err: err}
		}
	}
	began := time.Now()
	if err := s.bringUp(ctx, wanted); err != nil {
		return err
	}
	s.spareTime = max(s.spareTime-time.Since(began), 0)
	s.reached = wanted
	s.shared.Scratch, s.shared.PR, s.shared.Baseline = s.root.Path, s.pr.side, s.baseline.side
	s.shared.BuildSide = s.buildAnother
	return nil
}

// each works on both sides at once, leaving out one that has already failed.
func (s *sides) each(work func(*deployment) error) {
	var wg sync.WaitGroup
	for _, d := range []*deployment{&s.pr, &s.baseline} {
		if d.err != nil || s.alone && d == &s.baseline {
			continue
		}
		wg.Go(func() {
			// Unrecovered here, a panic would skip teardown.
			defer func() {
				if cause := recover(); cause != nil {
					d.err = fmt.Errorf("internal error: %v", cause)
				}
			}()
			d.err = work(d)
		})
	}
	wg.Wait()
}

// prepare gives each side its folders and its settings.
func (s *sides) prepare(ctx context.Context) error {
	if warning := s.request.Config.Warning(); warning != "" {
		s.shared.Warn("%s", warning)
	}
	var revisions [2]side.Revision
	var asking errgroup.Group
	asking.Go(func() (err error) {
		revisions, err = s.request.revisions(ctx)
		return err
	})
	lack, err := s.host.CheckSandbox(ctx, s.request.Service)
	if err := cmp.Or(err, asking.Wait()); err != nil {
		return err
	}
	if s.shared.Unconfined = lack != nil; lack != nil {
		s.shared.Warn("the change ran without a sandbox, with your own access to this machine: %v", lack)
	}
	pr, baseline := s.specs()
	pr.Revision, baseline.Revision = revisions[0], revisions[1]
	s.shared.Kept = keptResults(s.host, s.request, baseline)
	if s.root, err = side.NewRoot(); err != nil {
		return err
	}
	var placing errgroup.Group
	if !s.alone {
		placing.Go(func() error { return s.place(&s.baseline, baseline) })
	}
	return cmp.Or(s.place(&s.pr, pr), placing.Wait())
}

// specs returns the settings of the two sides.
func (s *sides) specs() (pr, baseline side.Spec) {
	host, request, deploy := s.host, s.request, s.request.Service.Deploy
	spec := side.Spec{
		Config: deploy, CacheDir: host.CacheDir, Hidden: host.Hidden, Files: request.Templates, LeaveFiles: host.Background != nil,
		Unconfined: s.shared.Unconfined, BuildEnv: s.shared.Resolve("build_env", deploy.BuildEnv), Restartable: s.restartable,
		Commands: len(request.Service.Checks) > 0,
	}
	spec.BuildEnv.Secrets = slices.Concat(spec.BuildEnv.Secrets, s.shared.Secrets)

	pr, baseline = spec, spec
	pr.Name, pr.Endpoint = "pull request", host.PREndpoint
	baseline.Name, baseline.Endpoint = "baseline", host.BaselineEndpoint
	baseline.WriteCache, baseline.TreeID = request.BaselineGated, request.Blank.Provenance.BaselineTree
	pr.Probe, baseline.Probe = probeOf(s.shared.Measures.PR), probeOf(s.shared.Measures.Baseline)
	if request.Blank.Provenance.FromFork && len(spec.BuildEnv.Values) > 0 {
		s.shared.Warn("build_env is withheld from a pull request that may come from a fork")
		pr.BuildEnv.Values = nil
		// A baseline that is not on a gated branch is somebody's unreviewed code too.
		if !request.BaselineGated {
			baseline.BuildEnv.Values = nil
		}
	}
	if s.ownCode {
		pr.Name, pr.WriteCache = "working tree", true
	}
	return pr, baseline
}

// revisions returns the change's and the baseline's. It asks git only where a build line, a check or an image could read the answer.
func (r Request) revisions(ctx context.Context) (both [2]side.Revision, err error) {
	d := r.Service.Deploy
	wanted := r.Describe != nil && (d.Build != "" || d.UsesEngine() || len(r.Service.Checks) > 0)
	for i, commit := range []string{r.Blank.Provenance.Head, r.Blank.Provenance.Baseline} {
		if both[i].Commit = commit; wanted && err == nil {
			both[i].Version, err = r.Describe(ctx, commit)
		}
	}
	return both, err
}

func probeOf(m *check.Measure) side.Probe {
	if m == nil || m.Probe == nil {
		return nil
	}
	return m.Probe
}

// place gives a side folders of its own.
func (s *sides) place(d *deployment, spec side.Spec) error {
	// A process can see where its files are, so the name must not give its side away.
	home, err := os.MkdirTemp(s.root.Path, "")
	if err != nil {
		return err
	}
	spec.Tree, spec.Scratch = filepath.Join(home, "tree"), filepath.Join(home, "tmp")
	if err := errors.Join(os.Mkdir(spec.Tree, 0o755), os.Mkdir(spec.Scratch, 0o700)); err != nil {
		return err
	}
	spec.Export = func(ctx context.Context, dir string, only func(path string) bool) error {
		return exportError(s.request.Export(ctx, d.tree, dir, only))
	}
	d.spec = spec
	d.side.Side, err = side.New(spec)
	return err
}

// discard stops the side and frees its space, so that it can be prepared again.
func (d *deployment) discard(ctx context.Context, root *side.Root) error {
	if d.side.Side == nil {
		return nil
	}
	err := errors.Join(d.side.Stop(ctx), root.Discard(filepath.Dir(d.spec.Tree)))
	*d = deployment{tree: d.tree, spec: d.spec}
	return err
}

// stop ends both sides, however far they got. exposed says that they may have seen the holdouts.
func (s *sides) stop(ctx context.Context, exposed bool) {
	if s.root == nil {
		return
	}
	s.pr.err, s.baseline.err = nil, nil
	s.each(func(d *deployment) error {
		if d.side.Side == nil {
			return nil
		}
		return d.side.Stop(ctx)
	})
	report := func(err error, warn func(string)) {
		switch {
		case err == nil:
		case exposed:
			// The error could name a file that the service named after a holdout's request.
			warn("teardown left something behind in " + s.root.Path)
		default:
			warn("teardown left something behind: " + err.Error())
		}
	}
	err := errors.Join(s.pr.err, s.baseline.err)
	if s.host.Background == nil {
		err = errors.Join(err, s.root.Remove())
	} else {
		s.host.Background(func() { report(s.root.Remove(), s.host.Progress) })
	}
	report(err, func(text string) { s.shared.Warn("%s", text) })
}
