package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/side"
)

// version is one version of the service, and how far it got.
type version struct {
	side.Side
	spec      side.Spec
	tree, dir string
	built     bool
	endpoint  side.Endpoint
	err       error
}

type sides struct {
	root         *side.Root
	pr, baseline version
	// solo leaves the baseline out.
	solo bool
}

// each works on both sides at once, leaving out one that has already failed.
func (s *sides) each(work func(*version) error) {
	var wg sync.WaitGroup
	for _, one := range []*version{&s.pr, &s.baseline} {
		if one.err == nil && (one == &s.pr || !s.solo) {
			wg.Go(func() {
				// Unrecovered here, a panic would skip teardown and exit as if for BLOCK.
				defer func() {
					if cause := recover(); cause != nil {
						one.err = fmt.Errorf("internal error: %v", cause)
					}
				}()
				one.err = work(one)
			})
		}
	}
	wg.Wait()
}

// newSides prepares both sides. The caller must stop the result even after an error.
func (e *evaluation) newSides(ctx context.Context, scenarioSecrets []string) (*sides, error) {
	provenance := e.Result.Provenance
	s := &sides{pr: version{tree: provenance.SubjectTree}, baseline: version{tree: provenance.BaselineTree}, solo: e.solo}
	spec := side.Spec{Config: e.Service.Deploy, CacheDir: e.CacheDir, Hidden: e.Hidden, Files: e.Templates, LeaveFiles: e.Meanwhile != nil}
	lack, err := e.CheckSandbox(ctx, e.Service.Deploy)
	if err != nil {
		return s, err
	}
	if spec.Unconfined = lack != nil; spec.Unconfined {
		e.warn("the change ran without a sandbox, with your own access to this machine: %v", lack)
	}
	spec.BuildEnv = e.resolve("build_env", e.Service.Deploy.BuildEnv)
	// The service is sent the scenarios' secrets, and may print them.
	spec.BuildEnv.Secrets = slices.Concat(spec.BuildEnv.Secrets, scenarioSecrets)
	if s.root, err = side.NewRoot(); err != nil {
		return s, err
	}

	pr, baseline := spec, spec
	pr.Name, pr.Endpoint = "pull request", e.PREndpoint
	baseline.Name, baseline.Endpoint, baseline.WriteCache = "baseline", e.BaselineEndpoint, e.BaselineGated
	baseline.TreeID = s.baseline.tree
	if e.FromFork && len(spec.BuildEnv.Values) > 0 {
		e.warn("build_env is withheld from a pull request that may come from a fork")
		pr.BuildEnv.Values = nil
		// A baseline that is not on a gated branch is somebody's unreviewed code too.
		if !e.BaselineGated {
			baseline.BuildEnv.Values = nil
		}
	}
	if e.ownCode {
		pr.Name, pr.WriteCache = "working tree", true
	}
	if err := s.pr.prepare(s.root.Path, pr); err != nil || s.solo {
		return s, err
	}
	return s, s.baseline.prepare(s.root.Path, baseline)
}

func (s *version) prepare(root string, spec side.Spec) error {
	// A process can see where its files are, so the name must not give its side away.
	home, err := os.MkdirTemp(root, "")
	if err != nil {
		return err
	}
	spec.Tree, spec.Scratch = filepath.Join(home, "tree"), filepath.Join(home, "tmp")
	if err := errors.Join(os.Mkdir(spec.Tree, 0o755), os.Mkdir(spec.Scratch, 0o700)); err != nil {
		return err
	}
	s.spec, s.dir = spec, spec.Tree
	s.Side, err = side.New(spec)
	return err
}

// discard stops the side and frees its space, so that it can be prepared again.
func (s *version) discard(ctx context.Context, root *side.Root) error {
	if s.Side == nil {
		return nil
	}
	err := errors.Join(s.Stop(ctx), root.Discard(filepath.Dir(s.dir)))
	*s = version{tree: s.tree, spec: s.spec}
	return err
}

func (e *evaluation) stop(ctx context.Context, s *sides) {
	s.pr.err, s.baseline.err = nil, nil
	s.each(func(one *version) error {
		if one.Side == nil {
			return nil
		}
		return one.Stop(ctx)
	})
	holdoutsRan := e.Result.Holdouts.Started()
	report := func(err error, warn func(string)) {
		switch {
		case err == nil:
		case holdoutsRan:
			// The error could name a file that the service named after a holdout's request.
			warn("teardown left something behind in " + s.root.Path)
		default:
			warn("teardown left something behind: " + err.Error())
		}
	}
	err := errors.Join(s.pr.err, s.baseline.err)
	if e.Meanwhile == nil {
		err = errors.Join(err, s.root.Remove())
	} else {
		e.Meanwhile(func() { report(s.root.Remove(), e.Progress) })
	}
	report(err, func(text string) { e.warn("%s", text) })
}
