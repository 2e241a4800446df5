package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/cli"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/test/inprocess"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestMain(m *testing.M) { inprocess.Main(m) }

// newWorld is a project with an external service, and a user who has saved no identity.
func newWorld(t *testing.T, more world.Files) *world.World {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	return world.NewWorld(t, world.Files{world.ConfigPath: world.ExternalConfig}.With(more))
}

func TestBadUsageExitsWithThreeAndPrintsNoResult(t *testing.T) {
	w := newWorld(t, nil)
	for line, want := range map[string]string{
		"nonsense":                       `unknown command "nonsense"`,
		"ledger":                         "sigil-ci ledger needs a subcommand",
		"ledger lsit":                    `unknown command "lsit" for sigil-ci ledger`,
		"ci":                             "ci needs a pull request",
		"ci acme/api#1 more":             `unexpected argument "more"`,
		"ci acme/api#1 --format xml":     "want one of text, json",
		"acme/api#1 --sha main":          `--sha "main" is not a commit id`,
		"backtest --last 0":              "--last must be from 1 to 10000",
		"backtest":                       "api uses the external backend, which cannot start an old commit",
		"ledger list --kind x":           `unknown kind "x"`,
		"ledger list --since soon":       `--since "soon" is no time`,
		"override e1 --to yes":           "--to must be allow, intended, review or block",
		"override e1 --to allow":         "--reason is needed",
		"freeze set":                     "--reason is needed",
		"incident open":                  "--reason is needed",
		"incident dismiss inc-1":         "--reason is needed",
		"init --action sigil":            "--action is written as",
		"keys add ann not-a-key":         "age",
		"keys remove ann":                "[keys] has no key named ann",
		"scenario seal":                  "seal needs a .lua file",
		"scenario strength --budget 0s":  "--budget and --max-faults must be above 0",
		"run a.lua":                      "run needs one --endpoint URL without a name",
		"run --json --format text":       "none of the others can be",
		"run --endpoint $URL":            "run needs a scenario file or a folder",
		"run --endpoint $URL --env X":    "--env X names a variable that is not set",
		"run --endpoint $URL --reset x":  `--reset "x" is not of the form POST:/reset`,
		"policy test":                    "write cases in .sigil/tests/*.yaml",
		"serve":                          "--data-dir is needed",
		"serve --data-dir data":          "SIGIL_APP_ID is neither set nor a file",
		"app setup --data-dir data":      "--owner needs a login",
		"ci https://git.test/a/b/pull/1": "the pull request is on git.test",
	} {
		o := w.Run(strings.Fields(strings.ReplaceAll(line, "$URL", w.URL))...)
		if o.Exit != 3 || o.Stdout != "" || !strings.HasPrefix(o.Stderr, "sigil-ci: error: ") || !strings.Contains(o.Stderr, want) {
			t.Errorf("%s: want exit code 3 and %q, got %s", line, want, o)
		}
	}
}

func TestAPanicEndsAsAnErrorDoes(t *testing.T) {
	var stderr bytes.Buffer
	exit := cli.Run(t.Context(), cli.Process{
		Args: []string{"ledger", "list"}, Dir: t.TempDir(), Stdout: io.Discard, Stderr: &stderr,
		LookupEnv: func(string) (string, bool) { return "", false }, Now: func() time.Time { panic("no clock") },
	})
	if exit != 3 || !strings.HasPrefix(stderr.String(), "sigil-ci: error: internal error: no clock\n") {
		t.Errorf("exit code %d, with %s", exit, &stderr)
	}
}

func TestCredentialsMustBeWhole(t *testing.T) {
	w := newWorld(t, nil)
	w.Env["SIGIL_APP_ID"] = "7"
	w.Run("sweep").WantExit(3, "the App's credentials are incomplete")
	delete(w.Env, "SIGIL_APP_ID")
	w.Env["GITHUB_TOKEN"] = " \n"
	w.Run("sweep").WantExit(3, "there is no GitHub token")
}

func TestCommandsWithNoVerdictExitWithPassFailOrIncomplete(t *testing.T) {
	w := newWorld(t, world.Files{
		"scenarios/api/good.lua":  world.ScenarioOf("expect(1 + 1 == 2)"),
		"scenarios/api/bad.lua":   "return {",
		".sigil/tests/right.yaml": "cases: [{expect: {decision: REVIEW}}]",
		".sigil/tests/wrong.yaml": "cases: [{expect: {decision: ALLOW}}]",
	})
	run := []string{"run", "scenarios/api", "--endpoint", w.URL}
	w.Run(append(run, "--filter", "good", "--seed", "s1", "--json")...).WantExit(0, `"seed":"s1"`, `"passed":1`)
	w.Run(append(run, "--format", "JUnit")...).WantExit(1, `tests="2" failures="0" errors="1"`)
	w.Run(append(run, "--filter", "absent")...).WantExit(2, "No scenario matched.")
	w.Run("scenario", "lint").WantExit(1, "api: 1 error")
	w.Run("policy", "test", ".sigil/tests/right.yaml").WantExit(0, "1 of 1 case passed")
	w.Run("policy", "test").WantExit(1, "1 of 2 cases passed")
	w.Run("evidence", "verify", t.TempDir()).WantExit(2, "incomplete")
}

func TestOnlyASignerCanFreezeAndTheLedgerSaysWho(t *testing.T) {
	w := newWorld(t, nil)
	w.Env["GITHUB_ACTOR"] = "ann"
	w.Run("freeze", "set", "--reason", "release").WantExit(3, "this key is neither in [ledger.signers]")
	w.Land(world.Files{world.ConfigPath: world.ExternalConfig + fmt.Sprintf("[ledger.signers]\nann = %q\n", record.SignerOf(w.Identity))})
	w.Run("freeze", "clear").WantExit(3, "no service is frozen")
	w.Run("freeze", "set", "--reason", "release").WantExit(0, "api: recorded")
	w.Run("ledger", "list", "--service", "api", "--since", "1h").WantExit(0, "ann", "release")
	w.Run("freeze", "clear", "--format", "json").WantExit(0, `"service":"api"`)
	if entries := w.Entries(); len(entries) != 2 {
		t.Errorf("the ledger holds %+v, want the freeze and its end", entries)
	}
}

func TestTheActionWritesEverythingToOneStream(t *testing.T) {
	o := newWorld(t, nil).Run("action").WantExit(3, "sigil-ci: error: this is not a step of a workflow")
	if o.Stderr != "" {
		t.Errorf("standard error has %q", o.Stderr)
	}
}

func TestTheShellIsToldOfChoicesAndServices(t *testing.T) {
	w := newWorld(t, nil)
	w.Run("__complete", "trust", "show", "--format", "").WantExit(0, "text\njson\nhtml\n")
	w.Run("__complete", "eval", "--service", "").WantExit(0, "api\n")
}
