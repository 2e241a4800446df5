// Package probe measures which lines of some Go, JavaScript, TypeScript and Python files run, with no set-up by the user.
//
// It also says which tests reached each line, in a [Trace], and can have a command run only some of them: see [Select].
// It changes no source file. Its hooks live in a folder below the side's home, and reach programs through their environment.
// What programs write there is untrusted, and whatever cannot be read counts as not run.
package probe

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

const (
	// SkipVariable may hold a JSON list of tests, by their own names in JUnit reports, for pytest and node:test to skip.
	SkipVariable = "SIGIL_SKIP_TESTS"
	// OffVariable has a command run without the probe, if it is not empty. What the build compiled still records.
	OffVariable = "SIGIL_PROBE_OFF"
)

// A language is how the probe watches the files of one runtime.
type language interface {
	// install writes the hooks into an empty folder.
	install(*folder, []*file) error
	addTo(*environment, place)
	// collect takes the records out of the folder.
	collect(context.Context, *folder, []*file, *progress)
	describe() description
}

// A group is the watched files of one language.
type group struct {
	language
	files    []*file
	progress progress
}

// progress is what is known of a language's programs.
type progress struct {
	// began is true once a program has loaded the hook, and reported once one has delivered all that it ran.
	began, reported bool
	// mapped is true once code that was compiled from the tree's files could be traced back to them.
	mapped bool
}

// Probe watches some files of one side. It implements [side.Probe], and is safe for concurrent use.
type Probe struct {
	mu     sync.Mutex
	groups []*group
	// place is zero until Install.
	place place
}

func languageOf(name string) language {
	switch path.Ext(name) {
	case ".go":
		return golang{}
	case ".py":
		return python{}
	case ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx":
		return node{}
	}
	return nil
}

// Measures reports whether a probe can watch a file of this name.
func Measures(path string) bool { return languageOf(path) != nil }

// New returns a probe for source files, by their paths in the tree. A rebuilt side may install it again.
func New(sources map[string][]byte) *Probe {
	p := &Probe{}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		language := languageOf(name)
		if language == nil {
			continue
		}
		if p.group(language) == nil {
			p.groups = append(p.groups, &group{language: language})
		}
		g := p.group(language)
		g.files = append(g.files, newFile(name, sources[name]))
	}
	return p
}

func (p *Probe) group(l language) *group {
	if i := slices.IndexFunc(p.groups, func(g *group) bool { return g.language == l }); i >= 0 {
		return p.groups[i]
	}
	return nil
}

// ChangesBuild implements [side.Probe].
func (p *Probe) ChangesBuild() bool { return p.group(golang{}) != nil }

// Install implements [side.Probe]. It forgets only what has not been collected.
func (p *Probe) Install(places side.Places) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.groups) == 0 {
		return nil
	}
	if p.place, err = newPlace(places); err != nil {
		return err
	}
	owners, err := p.place.create(ownersFolder)
	if err != nil {
		return err
	}
	owners.close()
	for _, g := range p.groups {
		dir, err := p.place.create(g.describe().folder)
		if err != nil {
			return err
		}
		err = g.install(dir, g.files)
		dir.close()
		if err = cmp.Or(err, dir.err); err != nil {
			return err
		}
	}
	return nil
}

// Env implements [side.Probe].
func (p *Probe) Env(env []string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := environment(slices.Clone(env))
	if p.place == (place{}) {
		return env
	}
	for _, g := range p.groups {
		g.addTo(&e, p.place)
	}
	return e
}

// Collect implements [side.Probe].
func (p *Probe) Collect(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range p.groups {
		// The side's programs may have removed the folder, which is no fault of the gate's.
		if dir, err := p.place.open(g.describe().folder); err == nil {
			g.collect(ctx, dir, g.files, &g.progress)
			dir.close()
		}
	}
	p.collectOwners(ctx)
	if g := p.group(golang{}); g != nil {
		// A program that the build made needs no go command to report.
		g.progress.reported = g.progress.reported || slices.ContainsFunc(g.files, func(f *file) bool { return f.loaded })
	}
	return ctx.Err()
}

// Checkpoint returns a function that forgets all that is collected from now until it is called.
func (p *Probe) Checkpoint() (rollBack func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	files, groups := map[*file]evidence{}, map[*group]progress{}
	for _, g := range p.groups {
		groups[g] = g.progress
		for _, f := range g.files {
			files[f] = f.clone()
		}
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for g, was := range groups {
			g.progress = was
		}
		for f, was := range files {
			f.evidence = was.clone()
		}
	}
}

// Profile describes the watched files, from all that has been collected. It leaves out those that could not be measured.
func (p *Probe) Profile() profile.Profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	result := profile.Profile{}
	for _, g := range p.groups {
		for _, f := range g.files {
			mayHaveRunUnseen := f.unfit || f.obscured || f.compiled && !g.progress.mapped
			if f.loaded || !mayHaveRunUnseen {
				result[f.path] = profile.File{Loaded: f.loaded, Lines: f.lines()}
			}
		}
	}
	return result
}
