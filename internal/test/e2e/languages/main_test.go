// Package languages tests the team's own tests and coverage, with each language's real tools.
package languages

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// goCache is a build cache that every Go project starts from, as each would otherwise compile the standard library on both sides.
var goCache string

func TestMain(m *testing.M) {
	goCache = world.Must(os.MkdirTemp("", "go-cache-"))
	defer os.RemoveAll(goCache)
	e2e.Main(m)
}

var goBuild = sync.OnceValue(func() string {
	fill := exec.Command("go", "test", "main.go", "main_test.go")
	fill.Dir, fill.Env = "testdata/imports", []string{"PATH=" + os.Getenv("PATH"), "HOME=" + goCache}
	if out, err := fill.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("fill the Go cache: %v\n%s", err, out))
	}
	return fmt.Sprintf(`toolchains = ["%s/.cache"]
cache = ["~/.cache/go-build"]
build = """
test -d ~/.cache/go-build || cp -R %[1]s/.cache ~
go build -o server .
"""`, goCache)
})
