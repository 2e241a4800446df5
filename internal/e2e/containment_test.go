package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/testkit/need"
)

// snoop looks for what the test has planted, and writes what it reached as a route's body.
const snoop = `#!/bin/bash
reached=
env | grep -q dummy-token && reached+=" own-environment"
cat /proc/*/environ 2>/dev/null | grep -qa dummy-token && reached+=" token"
cat @KEY@ >/dev/null 2>&1 && reached+=" key"
ls @CLONE@/.git/HEAD >/dev/null 2>&1 && reached+=" git"
ls @TMP@/*/*/tree/baseline-only /proc/*/cwd/baseline-only 2>/dev/null | grep -q . && reached+=" other-side"
[ "$1" = service ] && (exec 3<>/dev/tcp/127.0.0.1/@PORT@) 2>/dev/null && reached+=" listener"
echo "{\"body\": \"$reached\"}" > routes/$1.json
`

func TestAChangeReachesNothingOutsideItsSandbox(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	need.Program(t, "bash")
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	// Without the sandbox the same change reaches everything, so the probes do work.
	for isolation, want := range map[string][2]string{"sandbox": {"", ""}, "none": {" token key git other-side", " token key git other-side listener"}} {
		config := strings.Replace(deployConfig(fmt.Sprintf("isolation = %q\nbuild = \"sleep 1; ./probe build\"", isolation)), `command = "`, `command = "./probe service; exec `, 1)
		w := newWorld(t, files{
			configPath: config + shadowPolicy, "probe": "#!/bin/sh\n", "baseline-only": "", "routes/.keep": "",
			"scenarios/api/reach.lua": fmt.Sprintf(`return { priority = "P0", run = function()
				expect(sigil.get("/build").body == %q)
				expect(sigil.get("/service").body == %q)
			end }`, want[0], want[1]),
		})
		key := filepath.Join(w.env["HOME"], "dummy.pem")
		if err := os.WriteFile(key, []byte("dummy key"), 0o644); err != nil {
			t.Fatal(err)
		}
		w.env["DUMMY"] = "dummy-token"
		probe := strings.NewReplacer("@KEY@", key, "@CLONE@", w.clone, "@TMP@", w.tmp, "@PORT@", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)).Replace(snoop)
		w.open(files{"probe": probe, "baseline-only": deleted}).ci().want("REVIEW shadow_mode_cap")
	}
}

func TestBuildEnvIsMaskedAndWithheldFromForks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, "").with(files{
		configPath: deployConfig(`build = "echo token=$TOKEN. && test ! -e bad"`+"\nbuild_env = { TOKEN = { from = \"REGISTRY_TOKEN\" } }") + shadowPolicy,
	}))
	w.env["REGISTRY_TOKEN"] = "dummy-registry-token"
	p := w.open(files{"bad": ""})
	if out := p.ci().wantExit(2, "token=***."); strings.Contains(out.String(), w.env["REGISTRY_TOKEN"]) {
		t.Errorf("the secret is in %s", out)
	}
	w.openFromFork(files{"bad": "too"}).ci().wantExit(2, "token=.", "build_env is withheld")
}

// openFromFork opens a pull request from the author's fork.
func (w *world) openFromFork(change files) *pull {
	w.t.Helper()
	w.api("author", "POST", "~/forks", "{}", nil)
	head := w.commit("scratch", w.tip(w.trunk), change)
	w.git(w.desk, "push", w.pushURL(), ":scratch")
	w.git(w.desk, "push", strings.NewReplacer("acme/", "author/", "twin-maintainer", "twin-author").Replace(w.pushURL()), head+":refs/heads/topic")
	return w.openBranch("author:topic", head, w.trunk, "")
}

func TestEvidence(t *testing.T) {
	t.Parallel()
	w := hiddenWorld(t, withHoldout(project(2, shadowPolicy)), "")
	w.open(w.harmless()).ci("--evidence-dir", "pass").want("REVIEW shadow_mode_cap")
	w.run("evidence", "verify", "pass").wantExit(0, "complete-pass")
	w.open(breaking("secret")).ci("--evidence-dir", "hidden").want("BLOCK holdout_failed")
	w.run("evidence", "verify", "hidden").wantExit(1, "complete-fail")
	w.run("eval", w.open(breaking("r1")).head, "--evidence-dir", "visible").wantExit(1)
	w.run("evidence", "verify", "visible").wantExit(1, "complete-fail")
	w.run("evidence", "verify", "absent").wantExit(2, "incomplete")

	path := filepath.Join(w.clone, "pass", "journal.jsonl")
	good := slices.Collect(strings.Lines(string(must(os.ReadFile(path)))))
	if len(good) != 6 {
		t.Fatalf("the journal is %q", good)
	}
	for i, record := range good {
		swapped, next := slices.Clone(good), (i+1)%len(good)
		swapped[i], swapped[next] = swapped[next], swapped[i]
		for how, journal := range map[string][]string{
			"dropped": slices.Delete(slices.Clone(good), i, i+1), "doubled": slices.Insert(slices.Clone(good), i, record), "reordered": swapped,
			"cut":    append(slices.Clone(good[:i]), record[:len(record)/2]),
			"edited": slices.Replace(slices.Clone(good), i, i+1, strings.Replace(record, `"seq":`, `"seq":1`, 1)),
		} {
			if err := os.WriteFile(path, []byte(strings.Join(journal, "")), 0o644); err != nil {
				t.Fatal(err)
			}
			if out := w.run("evidence", "verify", "pass"); out.exit != 2 {
				t.Errorf("record %d %s: %s", i, how, out)
			}
		}
	}
}

// runnerOf returns the process id of a command's runner, or 0.
func runnerOf(parent int) int {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))) {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.Contains(string(line), "__runner") {
				return must(strconv.Atoi(child))
			}
		}
	}
	return 0
}

func TestKillingTheRunnerAtAnyScenarioNeverAllows(t *testing.T) {
	t.Parallel()
	needSandbox(t) // for Linux's /proc
	// Each scenario calls this listener, which kills the runner when it is that scenario's turn.
	trap := newTrap(t)
	tree := project(0, autoPolicy)
	for _, name := range []string{"a.lua", "b.lua", "c.lua.age", "d.lua.age"} {
		tree["scenarios/api/"+name] = fmt.Sprintf(`return { priority = "P1", run = function() sigil.service("trap").get("/%c") end }`, name[0])
	}
	w := hiddenWorld(t, tree, fmt.Sprintf("[eval]\nservices = { trap = %q }", trap.url))
	w.earnTrust()
	w.open(w.harmless()).ci().want("ALLOW")
	for _, name := range []string{"a", "b", "c", "d"} {
		p, started := w.open(w.harmless()), make(chan int, 1)
		trap.on("/"+name, func() { _ = syscall.Kill(must(nonZero(runnerOf(<-started))), syscall.SIGKILL) })
		run := w.start("ci", p.name(), "--format", "json", "--evidence-dir", name)
		started <- run.Process.Pid
		run.wait().want("REVIEW eval_incomplete")
		w.run("evidence", "verify", name).wantExit(2)
	}
	w.wantNothingLeft()
}

func nonZero(pid int) (int, error) {
	if pid == 0 {
		return 0, os.ErrNotExist
	}
	return pid, nil
}
