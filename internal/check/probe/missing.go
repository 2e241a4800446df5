package probe

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// A description holds the fixed facts of a language.
type description struct {
	name, folder string
	// starters is a pattern for the commands that run its code.
	starters string
	// advice says how to let the hook in.
	advice string
}

// commandStart matches what may come before a program's name in a shell line: assignments, wrappers with their flags, and a folder.
const commandStart = `(?:^|[;&|(\n])\s*` +
	`(?:(?:\w+=(?:"[^"]*"|'[^']*'|\S)*|(?:\S*/)?env|exec|time|nice|timeout\s+\S+|(?:uv|poetry|pipenv|pdm)\s+run|-u\s+\w+|-\S*)\s+)*` +
	`(?:[^\s;&|]*/)?`

// Missing returns an error, with a hint, if coverage should have arrived and has not: one of the shell lines that were run
// plainly starts a runtime of the watched files and none reported, or programs began to record and none finished.
func (p *Probe) Missing(lines []string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range p.groups {
		d := g.describe()
		switch {
		case g.progress.reported || !slices.ContainsFunc(g.files, func(f *file) bool { return !f.unfit }):
		case g.progress.began:
			return hint.With(fmt.Errorf("a %s program ended or hung before it reported its coverage", d.name),
				"let the tests end by themselves, and look for what kills or blocks the program")
		case slices.ContainsFunc(lines, regexp.MustCompile(commandStart+`(?:`+d.starters+`)(?:[\s;&|)]|$)`).MatchString):
			return hint.With(fmt.Errorf("a command starts %s, and no coverage arrived from it", d.name),
				d.advice+`; or set mode = "off" under [coverage]`)
		}
	}
	return nil
}
