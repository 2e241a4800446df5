// Package features tests scenarios that come before the code or with it, and an author's own check, through the built command.
package features

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func filesIn(folder string) world.Files {
	tree, files := world.Files{}, os.DirFS("testdata/"+folder)
	for _, path := range world.Must(doublestar.Glob(files, "**", doublestar.WithFilesOnly(), doublestar.WithFailOnPatternNotExist())) {
		tree[path] = string(world.Must(fs.ReadFile(files, path)))
	}
	return tree
}

// toTheEnd is time enough to explore all of the shop on any machine.
const toTheEnd = 300

// shopWorld has a service with logins, in auto mode and with the trust to allow. tables follow [policy.api].
func shopWorld(t *testing.T, exploreSeconds int, tables string, more world.Files) *world.World {
	need.Slow(t)
	need.Program(t, "node")
	world.NeedSandbox(t)
	t.Parallel()
	settings := fmt.Sprintf("explore.seconds = %d\n[deploy]\nbackend = 'process'\nprocess.command = 'node server.js'\n", exploreSeconds)
	w := world.HiddenWorld(t, filesIn("shop").With(more).With(world.Files{world.ConfigPath: settings}), world.AutoPolicy+tables)
	w.SeedTrust(w.Identity)
	return w
}

// edited returns a version of the shop, with each text of a pair replaced by the other.
func edited(t *testing.T, from world.Files, pairs ...string) world.Files {
	t.Helper()
	source := from["shop.js"]
	for pair := range slices.Chunk(pairs, 2) {
		if strings.Count(source, pair[0]) != 1 {
			t.Fatalf("the shop does not have %q once", pair[0])
		}
		source = strings.Replace(source, pair[0], pair[1], 1)
	}
	return world.Files{"shop.js": source}
}

// findingsOf gives each as its code, kind and subject.
func findingsOf(doc report.Document) (all []string) {
	for _, c := range doc.Checks {
		for _, f := range c.Findings {
			all = append(all, strings.Join(strings.Fields(string(f.Code)+" "+f.Kind+" "+f.Subject), " "))
		}
	}
	return all
}

// outcomesOf gives those of the scenarios that did not simply pass.
func outcomesOf(doc report.Document) string {
	var all []string
	for _, s := range doc.Scenarios {
		if s.Outcome != "passed" {
			all = append(all, s.ID+" "+string(s.Outcome))
		}
	}
	return strings.Join(all, ", ")
}
