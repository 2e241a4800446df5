package mutation

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// rebuild is how much of the build is run again for a mutant.
type rebuild int

const (
	// noRebuild is enough where tests compile or load the file themselves.
	noRebuild rebuild = iota
	// quickRebuild runs the build line over what it left, without the steps that only fetch dependencies.
	quickRebuild
	// cleanRebuild runs all of it on the tree's own files.
	cleanRebuild
)

type suiteBuild struct {
	*suite
	rebuild
}

// amender puts mutants into the change's side, one at a time.
type amender struct {
	eval *check.Eval
	// builds holds the line of each rebuild, which is "" if it would do nothing.
	builds [cleanRebuild + 1]string
	// sources are the files that the side's build was made to watch. Watching the same keeps its compiled packages of use.
	sources map[string][]byte
	// amended is true once the side has been.
	amended bool
	// unmutatedFor is the suite whose files the side holds with no mutant, or nil. watcher is the side's probe.
	unmutatedFor *suite
	watcher      *probe.Probe
	// working holds the rebuilds that have succeeded with a suite's files and no mutant.
	working map[suiteBuild]bool
}

func newAmender(c Check, e *check.Eval) *amender {
	a := &amender{eval: e, sources: map[string][]byte{}, working: map[suiteBuild]bool{}}
	a.builds[quickRebuild], a.builds[cleanRebuild] = withoutFetching(c.Build), strings.TrimSpace(c.Build)
	if m := e.Measures.PR; m != nil {
		for _, f := range m.Files {
			if f.Source != nil && probe.Measures(f.Path) {
				a.sources[f.Path] = f.Content
			}
		}
	}
	return a
}

// withoutFetching takes from a build line the usual steps that a fault cannot affect. It returns "" if those are all.
func withoutFetching(build string) string {
	const steps = `(npm|pnpm|yarn) (ci|install)|go mod download|go test -exec true`
	build = regexp.MustCompile(`(?m)(^|&&|;)[ \t]*(`+steps+`)\b(>&|\\\n|[^&;|\n])*`).ReplaceAllString(build, "$1 true ")
	if regexp.MustCompile(`^(true|#.*|[&;|\s])*$`).MatchString(build) {
		return ""
	}
	return build
}

// amend writes files into the side, and watches them and some others. A *side.Failure means that they do not build.
func (a *amender) amend(ctx context.Context, su *suite, watched, mutated map[string][]byte, how rebuild) error {
	files, sources := maps.Clone(mutated), maps.Clone(watched)
	maps.Copy(sources, mutated)
	maps.Copy(files, su.files)
	a.amended, a.unmutatedFor, a.watcher = true, nil, probe.New(sources)
	amendment := side.Amendment{Files: files, Probe: a.watcher, Build: a.builds[how]}
	if how == cleanRebuild {
		own, err := a.eval.Given.Trees.PR.Files(ctx)
		if err != nil {
			return check.Transient{Err: err}
		}
		amendment.Keep = func(path string) bool { return own[path].Mode != "" }
	}
	err := a.eval.PR.Amend(ctx, amendment)
	if err != nil && !errors.As(err, new(*side.Failure)) {
		return check.Transient{Err: err}
	}
	return err
}

// run runs a part with a mutant, and returns what that reached. It has the side amended anew, so no earlier run has left anything.
func (a *amender) run(ctx context.Context, su *suite, m *mutant, p part) (check.RerunResult, probe.Reached, error) {
	if err := a.amend(ctx, su, a.sources, map[string][]byte{m.path: m.Apply()}, su.rebuilds[m.path]); err != nil {
		return check.RerunResult{}, nil, err
	}
	r, err := su.run(ctx, p, su.counts)
	return r, a.watcher.TakeTrace().All(), err
}

// runAgain is run for the last mutant. While that is still in place, what a command has compiled is kept.
func (a *amender) runAgain(ctx context.Context, su *suite, m *mutant, p part) (check.RerunResult, error) {
	if a.unmutatedFor == nil && !su.needsFreshSide() {
		return su.run(ctx, p, su.counts)
	}
	r, _, err := a.run(ctx, su, m, p)
	if errors.As(err, new(*side.Failure)) {
		err = nil // it shows nothing, and so confirms nothing
	}
	return r, err
}

// runWithout runs a part with no mutant. As in runAgain, a command finds what its last run has left.
func (a *amender) runWithout(ctx context.Context, su *suite, file string, p part) (check.RerunResult, error) {
	if a.unmutatedFor != su || su.needsFreshSide() {
		if err := a.takeOut(ctx, su, file); err != nil {
			return check.RerunResult{}, err
		}
	}
	return su.run(ctx, p, neverStop)
}

// neverStop has a run go on after any failure.
func neverStop(string) bool { return false }

// takeOut gives a suite the side afresh, with no mutant, after one in a file.
func (a *amender) takeOut(ctx context.Context, su *suite, file string) error {
	how := noRebuild
	if su.files != nil {
		how = su.rebuilds[file]
	}
	if err := a.amend(ctx, su, a.sources, map[string][]byte{}, how); err != nil {
		return a.asGap(err)
	}
	a.unmutatedFor = su
	return nil
}

// asGap explains a build that fails with no mutant.
func (a *amender) asGap(err error) error {
	failure, own := errors.AsType[*side.Failure](err)
	if !own {
		return err
	}
	a.eval.Result.Output = failure.Output
	return check.Transient{Err: decide.Gap{
		Code: decide.EvalIncomplete, Cause: "the change could not be built again for a mutant: " + failure.Cause,
		Next: "run the check again; if the build can never be repeated, set mutants = 0 under [coverage]",
	}}
}

// trace runs tests with no mutant, Go's one by one, and returns what they reached of some files.
func (a *amender) trace(
	ctx context.Context, su *suite, c *commandRunner, watched map[string][]byte, tests []probe.Test,
) (probe.Trace, error) {
	how := noRebuild
	if c.ownService || su.files != nil && slices.ContainsFunc(slices.Collect(maps.Keys(su.files)), isTypeScript) {
		how = quickRebuild
	}
	if err := a.amend(ctx, su, watched, map[string][]byte{}, how); errors.As(err, new(*side.Failure)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	_, err := c.Rerun(ctx, check.Rerun{Tests: tests, EachTest: true, Timeout: c.Entry.Timeout})
	return a.watcher.TakeTrace(), err
}

func isTypeScript(file string) bool { return strings.Contains(path.Ext(file), "ts") }
