package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/judge"
	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/internal/report/calibration"
	"github.com/sigil-ci/sigil-ci/internal/testkit/need"
)

const ledgerBranch = "sigil/ledger"

func TestEachWayToTamper(t *testing.T) {
	t.Parallel()
	need.Program(t, "ssh-keygen")
	w := trustedWorld(t, "")
	p, stranger := w.open(w.harmless()), filepath.Join(t.TempDir(), "key")
	runProgram(t, "", nil, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", stranger)
	for range 3 {
		w.shell("sigil-ci freeze set --reason 'to make some history'; sigil-ci freeze clear").wantExit(0)
	}
	p.ci().want("ALLOW")
	git := func(args ...string) string { return w.git(w.desk, args...) }
	log := func(tip string) (path string, lines []string) {
		path = strings.Fields(git("ls-tree", "-r", "--name-only", tip, "api/log"))[0]
		return path, strings.SplitAfter(git("show", tip+":"+path)+"\n", "\n")
	}
	rewrite := func(change func([]string) []string) func(string) string {
		return func(tip string) string {
			path, lines := log(tip)
			return w.commit("scratch", tip, files{path: strings.Join(change(lines), "")})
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
			return git("-c", "gpg.format=ssh", "commit-tree", "-S"+stranger, "-p", tip, "-m", git("log", "-1", "--format=%B", tip), tip+"^{tree}")
		}},
		{"put an old tree on top", func(tip string) string { return git("commit-tree", "-p", tip, "-m", "Old", tip+"~6^{tree}") }},
		{"merge unsigned", func(tip string) string {
			return git("commit-tree", "-p", tip+"~2", "-p", tip, "-m", "Merge", tip+"~2^{tree}")
		}},
	} {
		t.Log(way.name)
		signed := w.entries()
		bad := way.tamper(w.tip(ledgerBranch))
		git("push", "--force", w.pushURL(), bad+":refs/heads/"+ledgerBranch)
		p.ci().want("REVIEW decide_failed")
		p.wantStatus("failure", "sigil: decide failed, needs review")
		w.run("ledger", "verify").wantExit(1, bad, "ledger repair")
		w.run("ledger", "repair").wantExit(0, "Resumed from")
		w.run("ledger", "verify").wantExit(0, "the ledger is sound")
		if !reflect.DeepEqual(w.entries(), signed) {
			t.Fatalf("%s: the repair changed the entries", way.name)
		}
	}
	p.ci().want("ALLOW")
	w.wantNoWrites(func() { w.run("ledger", "repair").wantExit(0, "needs no repair") })

	allowed := filepath.Join(t.TempDir(), "signers")
	writeFiles(t, "/", files{allowed: "* " + judge.SignerOf(w.identity)})
	git(append([]string{"-c", "gpg.ssh.allowedSignersFile=" + allowed, "verify-commit"}, strings.Fields(git("rev-list", "--first-parent", w.tip(ledgerBranch)))...)...)

	w.env["AGE_KEY"] = must(keys.Generate()).FileText()
	w.wantNoWrites(func() { w.run("ledger", "repair").wantExit(3, "no commit of the ledger is signed by this key") })
}

func TestReadingTrustAndTheLedger(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy))
	w.run("trust", "show").wantExit(0, "api: trust is NONE", "LOW needs 1 more sample", "nothing is known")
	w.run("ledger", "verify").wantExit(0, "no ledger yet")
	for _, change := range []files{w.harmless(), w.harmless(), breaking("r1")} {
		p := w.open(change)
		p.ci()
		p.merge("squash")
	}
	w.run("sweep").wantExit(0)
	w.run("freeze", "set", "--reason", "the weekend").wantExit(0)

	link := w.url + "/acme/api/pull/3"
	t.Log(w.run("trust", "show").wantExit(0, "froze the service (the weekend)", "#3 was blocked, and a person merged it  "+link, "at most 63.2%").stdout)
	t.Log(w.run("trust", "history").wantExit(0, "trust went from NONE to LOW", "frozen by", link).stdout)
	w.run("trust", "show", "--format", "html").wantExit(0, "<svg", `href="`+link)
	var summary calibration.Summary
	if err := json.Unmarshal([]byte(w.run("trust", "show", "--format", "json").stdout), &summary); err != nil {
		t.Fatal(err)
	}
	if summary.Counts.Good != 2 || summary.Table[0].Merged != 2 || summary.Table[2].Merged != 1 || summary.Disagreements[0].URL != link {
		t.Errorf("%+v", summary)
	}

	t.Log(w.run("ledger", "list").wantExit(0).stdout)
	for flags, want := range map[string]int{"--kind pr.outcome": 3, "--kind eval.decision,freeze.set --since 1d": 4, "--since 2999-01-01": 0, "--service web": 0, "--service api": len(w.entries())} {
		if out := w.run(strings.Fields("ledger list --format json " + flags)...).wantExit(0); strings.Count(out.stdout, "\n") != want {
			t.Errorf("%s: want %d entries in %s", flags, want, out)
		}
	}
	w.run("ledger", "list", "--kind", "outcome").wantExit(3, "pr.outcome")
	w.run("ledger", "list", "--since", "yesterday").wantExit(3, "is no time")
	delete(w.env, "AGE_KEY")
	w.run("trust", "show").wantExit(3, "[ledger.signers]")
}

func TestRotatingKeys(t *testing.T) {
	t.Parallel()
	person := must(keys.Generate())
	w := hiddenWorld(t, withHoldout(project(1, shadowPolicy)), "")
	w.land(files{configPath: readFile(w.clone, configPath) + fmt.Sprintf("[ledger.signers]\nci = %q\nmaintainer = %q\n", judge.SignerOf(w.identity), judge.SignerOf(person))})
	w.git(w.clone, "pull", "--quiet")
	first := w.open(w.harmless()).ci().want("REVIEW shadow_mode_cap").EvalID
	rotate := func(key string) (next string) {
		w.env["AGE_KEY"], next = key, filepath.Join(t.TempDir(), "next.txt")
		w.run("keys", "rotate", "--out", next).wantExit(0, "Signed the ledger over")
		return readFile(next)
	}
	merge := func() {
		w.git(w.clone, "commit", "--all", "--message", "Rotate a key")
		w.git(w.clone, "push", w.pushURL(), "HEAD:main")
	}

	old := w.env["AGE_KEY"]
	ci := rotate(old)
	w.run("freeze", "set", "--reason", "x").wantExit(3, "retired")
	// Before the config is merged, the new key still opens the holdouts; after it, the earlier reports.
	w.env["AGE_KEY"] = ci
	w.open(w.harmless()).ci().want("REVIEW shadow_mode_cap")
	merge()
	w.open(breaking("secret")).ci().want("BLOCK holdout_failed")
	w.run("report", first).wantExit(0)
	w.env["AGE_KEY"] = old
	w.open(w.harmless()).ci().wantExit(1, "decide_failed")

	// The gate goes on while a person's new key waits to be listed.
	w.env["AGE_KEY"] = person.FileText()
	w.run("freeze", "set", "--reason", "x").wantExit(0)
	w.git(w.clone, "rm", "--quiet", "scenarios/api/hidden.lua.age")
	rotate(person.FileText())
	w.env["AGE_KEY"], w.clone = ci, w.freshClone()
	w.open(w.harmless()).ci().want("REVIEW shadow_mode_cap")
	w.run("ledger", "verify").wantExit(0)
}
