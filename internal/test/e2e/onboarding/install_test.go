package onboarding

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestATerminalGetsColourAndABar(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	need.Program(t, "script")
	const colour, bar = "\x1b[3", "[####"
	w := world.NewWorld(t, world.Project(3, world.ShadowPolicy))
	for line, want := range map[string][2]bool{
		`script -qec 'stty cols 80; sigil-ci eval HEAD' /dev/null`:            {true, true},
		`script -qec 'stty cols 80; NO_COLOR=1 sigil-ci eval HEAD' /dev/null`: {false, true},
		`sigil-ci eval HEAD 2>&1`: {false, false},
	} {
		out := strings.ReplaceAll(e2e.Shell(w, line).WantExit(0, "running 3 visible scenarios").Stdout, "\x1b[1;3", colour)
		if got := [2]bool{strings.Contains(out, colour), strings.Contains(out, bar)}; got != want {
			t.Errorf("%s gives %q", line, out)
		}
	}
}

func TestItWorksUnderTheNameSigil(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	e2e.Shell(w, `cp "$(command -v sigil-ci)" ~/sigil; ~/sigil ci --format json `+w.Open(w.Harmless()).Name()).
		Want("REVIEW shadow_mode_cap")
}

func TestInstalledOutsideTheCheckout(t *testing.T) {
	need.Slow(t)
	if !need.Full() {
		t.Skip("it compiles everything again; set SIGIL_TEST_FULL=1")
	}
	const module = "github.com/sigil-ci/sigil-ci"
	for name, install := range map[string]string{
		"archive": `(cd "$CHECKOUT" && go run ./cmd/devtool release --version v1.2.3 ` +
			`--platform "$(go env GOOS)/$(go env GOARCH)" --out ~/dist)
			(cd ~/dist && sha256sum --check checksums.txt); mkdir ~/bin; ` +
			`tar -xzf ~/dist/sigil-ci_1.2.3_*.tar.gz -C ~/bin; ~/bin/sigil-ci --version | grep v1.2.3`,
		"go install": `git config --global "url.file://$CHECKOUT.insteadOf" https://` + module + `
			cd; GIT_ALLOW_PROTOCOL=file GOPRIVATE=` + module + ` GOBIN=~/bin go install "` +
			module + `/cmd/sigil-ci@$(git -C "$CHECKOUT" rev-parse HEAD)"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
			e2e.UseGoSettings(w, "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB")
			w.Env["CHECKOUT"], w.Env["CGO_ENABLED"] = world.Must(filepath.Abs(world.ProjectRoot)), os.Getenv("CGO_ENABLED")
			e2e.Shell(w, install).WantExit(0)
			installed := filepath.Join(w.Env["HOME"], "bin/sigil-ci")
			e2e.StartProgram(w, installed, "demo").Finish().WantExit(0, "has landed on main")
			e2e.StartProgram(w, installed, "ci", w.Open(w.Harmless()).Name(), "--format", "json").Finish().Want("REVIEW shadow_mode_cap")
		})
	}
}
