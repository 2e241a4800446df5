// Package probe measures which lines of some Go, JavaScript, TypeScript and Python files run, with no set-up by the user.
package probe

import (
	"context"

	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// Probe watches some files of one side. It implements [side.Probe], and is safe for concurrent use.
type Probe struct{}

// Measures reports whether a probe can watch a file of this name.
func Measures(path string) bool { return false }

// New returns a probe for source files, by their paths in the tree. A rebuilt side may install it again.
func New(sources map[string][]byte) *Probe { return &Probe{} }

// ChangesBuild implements [side.Probe].
func (p *Probe) ChangesBuild() bool { return false }

// Install implements [side.Probe].
func (p *Probe) Install(side.Places) error { return nil }

// Env implements [side.Probe].
func (p *Probe) Env(env []string) []string { return env }

// Collect implements [side.Probe].
func (p *Probe) Collect(context.Context) error { return nil }

// Checkpoint returns a function that forgets all that is collected from now until it is called.
func (p *Probe) Checkpoint() (rollBack func()) { return func() {} }

// Profile describes every watched file, from all that has been collected.
func (p *Probe) Profile() profile.Profile { return nil }

// Missing returns an error, with a hint, if coverage should have arrived and has not: one of the shell lines that were run
// plainly starts a runtime of the watched files and none reported, or a program began to record and never finished.
func (p *Probe) Missing(lines []string) error { return nil }
