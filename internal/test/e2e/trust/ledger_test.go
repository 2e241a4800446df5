package trust

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/internal/test/e2e"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestEachWayToTamper(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	need.Program(t, "ssh-keygen")
	w := world.TrustedWorld(t, "")
	p, stranger := w.Open(w.Harmless()), filepath.Join(t.TempDir(), "key")
	e2e.RunProgram(t, "", nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", stranger)
	for range 3 {
		e2e.Shell(w, "sigil-ci freeze set --reason 'to make some history'; sigil-ci freeze clear").WantExit(0)
	}
	p.CI().Want("ALLOW")
	git := func(args ...string) string { return w.Git(w.Desk, args...) }
	log := func(tip string) (path string, lines []string) {
		path = strings.Fields(git("ls-tree", "-r", "--name-only", tip, "api/log"))[0]
		return path, strings.SplitAfter(git("show", tip+":"+path)+"\n", "\n")
	}
	rewrite := func(change func([]string) []string) func(string) string {
		return func(tip string) string {
			path, lines := log(tip)
			return w.Commit("scratch", tip, world.Files{path: strings.Join(change(lines), "")})
		}
	}
	for _, way := range []struct {
		name   string
		tamper func(tip string) string
	}{
		{"roll back", func(tip string) string { return git("rev-parse", tip+"~2") }},
		{"edit", rewrite(func(l []string) []string { return []string{strings.ReplaceAll(strings.Join(l, ""), "REVIEW", "ALLOW")} })},
		{"delete", rewrite(func(l []string) []string { return l[1:] })},
		{"reorder", rewrite(func(l []string) []string { l[0], l[1] = l[1], l[0]; return l })},
		{"forge", func(tip string) string {
			return git("-c", "gpg.format=ssh", "commit-tree", "-S"+stranger, "-p",
				tip, "-m", git("log", "-1", "--format=%B", tip), tip+"^{tree}")
		}},
		{"put an old tree on top", func(tip string) string { return git("commit-tree", "-p", tip, "-m", "Old", tip+"~6^{tree}") }},
		{"merge unsigned", func(tip string) string {
			return git("commit-tree", "-p", tip+"~2", "-p", tip, "-m", "Merge", tip+"~2^{tree}")
		}},
	} {
		t.Log(way.name)
		signed := w.Entries()
		bad := way.tamper(w.Tip(world.LedgerBranch))
		git("push", "--force", w.PushURL(), bad+":refs/heads/"+world.LedgerBranch)
		p.CI().Want("REVIEW decide_failed")
		p.WantStatus("failure", "sigil: decide failed, needs review")
		w.Run("ledger", "verify").WantExit(1, bad, "ledger repair")
		w.Run("ledger", "repair").WantExit(0, "Resumed from")
		w.Run("ledger", "verify").WantExit(0, "the ledger is sound")
		if !reflect.DeepEqual(w.Entries(), signed) {
			t.Fatalf("%s: the repair changed the entries", way.name)
		}
	}
	p.CI().Want("ALLOW")
	w.WantNoWrites(func() { w.Run("ledger", "repair").WantExit(0, "needs no repair") })

	allowed := filepath.Join(t.TempDir(), "signers")
	world.WriteFiles(t, "/", world.Files{allowed: "* " + world.SignerOf(w.Identity)})
	git(append([]string{"-c", "gpg.ssh.allowedSignersFile=" + allowed, "verify-commit"},
		strings.Fields(git("rev-list", "--first-parent", w.Tip(world.LedgerBranch)))...)...)

	w.Env["AGE_KEY"] = world.Must(keys.Generate()).FileText()
	w.WantNoWrites(func() { w.Run("ledger", "repair").WantExit(3, "no commit of the ledger is signed by this key") })
}

func TestReadingTrustAndTheLedger(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	w.Run("trust", "show").WantExit(0, "api: trust is NONE", "LOW needs 1 more sample", "nothing is known")
	w.Run("ledger", "verify").WantExit(0, "no ledger yet")
	for _, change := range []world.Files{w.Harmless(), w.Harmless(), world.Breaking("r1")} {
		p := w.Open(change)
		p.CI()
		p.Merge("squash")
	}
	w.Run("sweep").WantExit(0)
	w.Run("freeze", "set", "--reason", "the weekend").WantExit(0)

	link := w.URL + "/acme/api/pull/3"
	t.Log(w.Run("trust", "show").WantExit(0, "froze the service (the weekend)",
		"#3 was blocked, and a person merged it  "+link, "at most 63.2%").Stdout)
	t.Log(w.Run("trust", "history").WantExit(0, "trust went from NONE to LOW", "frozen by", link).Stdout)
	w.Run("trust", "show", "--format", "html").WantExit(0, "<svg", `href="`+link)
	var summary calibration.Summary
	if err := json.Unmarshal([]byte(w.Run("trust", "show", "--format", "json").Stdout), &summary); err != nil {
		t.Fatal(err)
	}
	if summary.Counts.Good != 2 || summary.Table[0].Merged != 2 || summary.Table[2].Merged != 1 || summary.Disagreements[0].URL != link {
		t.Errorf("%+v", summary)
	}

	t.Log(w.Run("ledger", "list").WantExit(0).Stdout)
	for flags, want := range map[string]int{
		"--kind pr.outcome":                          3,
		"--kind eval.decision,freeze.set --since 1d": 4,
		"--since 2999-01-01":                         0,
		"--service web":                              0,
		"--service api":                              len(w.Entries()),
	} {
		if out := w.Run(strings.Fields("ledger list --format json " + flags)...).WantExit(0); strings.Count(out.Stdout, "\n") != want {
			t.Errorf("%s: want %d entries in %s", flags, want, out)
		}
	}
	w.Run("ledger", "list", "--kind", "outcome").WantExit(3, "pr.outcome")
	w.Run("ledger", "list", "--since", "yesterday").WantExit(3, "is no time")
	delete(w.Env, "AGE_KEY")
	w.Run("trust", "show").WantExit(3, "[ledger.signers]")
}

func TestRotatingKeys(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	person := world.Must(keys.Generate())
	w := world.HiddenWorld(t, world.WithHoldout(world.Project(1, world.ShadowPolicy)), "")
	w.Land(world.Files{
		world.ConfigPath: world.ReadFile(w.Clone, world.ConfigPath) + fmt.Sprintf("[ledger.signers]\nci = %q\nmaintainer = %q\n",
			world.SignerOf(w.Identity), world.SignerOf(person)),
	})
	w.Git(w.Clone, "pull", "--quiet")
	first := w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap").EvalID
	rotate := func(key string) (next string) {
		w.Env["AGE_KEY"], next = key, filepath.Join(t.TempDir(), "next.txt")
		w.Run("keys", "rotate", "--out", next).WantExit(0, "Signed the ledger over")
		return world.ReadFile(next)
	}
	merge := func() {
		w.Git(w.Clone, "commit", "--all", "--message", "Rotate a key")
		w.Git(w.Clone, "push", w.PushURL(), "HEAD:main")
	}

	old := w.Env["AGE_KEY"]
	ci := rotate(old)
	w.Run("freeze", "set", "--reason", "x").WantExit(3, "retired")
	// Before the config is merged, the new key still opens the holdouts; after it, the earlier reports.
	w.Env["AGE_KEY"] = ci
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")
	merge()
	w.Open(world.Breaking("secret")).CI().Want("BLOCK holdout_failed")
	w.Run("report", first).WantExit(0)
	w.Env["AGE_KEY"] = old
	w.Open(w.Harmless()).CI().WantExit(1, "decide_failed")

	// The gate goes on while a person's new key waits to be listed.
	w.Env["AGE_KEY"] = person.FileText()
	w.Run("freeze", "set", "--reason", "x").WantExit(0)
	w.Git(w.Clone, "rm", "--quiet", "scenarios/api/hidden.lua.age")
	rotate(person.FileText())
	w.Env["AGE_KEY"], w.Clone = ci, w.FreshClone()
	w.Open(w.Harmless()).CI().Want("REVIEW shadow_mode_cap")
	w.Run("ledger", "verify").WantExit(0)
}
