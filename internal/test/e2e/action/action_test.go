package action

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestTheActionOnEachEvent(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(2, world.ShadowPolicy))
	p := w.Open(w.Harmless())
	s := w.Step("pull_request", p.Event("opened"), world.Files{"INPUT_COMMENT": "True"})
	s.WantExit(1, "::add-mask::"+w.Env["GITHUB_TOKEN"], "::add-mask::AGE-SECRET-KEY-")
	p.WantStatus("failure", world.CappedStatus)
	o := s.Outputs
	if got := fmt.Sprintln(o["decision"], o["policy-mode"], o["mode-ceiling"], o["mode-capped"],
		o["mode-cap-reason"]); got != "REVIEW shadow review true shadow_mode_cap\n" ||
		o["report-url"] != p.Status(p.Head, "sigil/api").TargetURL || !strings.Contains(world.ReadFile(o["report"]), o["eval-id"]) ||
		!strings.Contains(world.ReadFile(o["report-json"]), `"eval_id":"`+o["eval-id"]) ||
		!strings.Contains(s.Summary, "capped by shadow mode") || len(p.GateComments()) != 1 {
		t.Errorf("the outputs are %v, and the summary is\n%s", o, s.Summary)
	}
	w.WantNoWrites(func() {
		w.Step("pull_request_target", p.Event("edited"), world.Files{"INPUT_FAIL_ON": "block"}).WantExit(0)
		w.Step("pull_request", p.Event("opened"), world.Files{"INPUT_FAIL_ON": "sometimes", "INPUT_DRY_RUN": "yes"}).
			WantExit(3, "want review, block or never", "dry-run is")
		w.Step("release", "{}", nil).WantExit(3, "nothing to judge on the event release")
		w.Step("issue_comment", `{"action": "created", "issue": {"number": 1}, "comment": {"body": "/sigil rerun"}}`, nil).WantExit(0)
	})
	p.Review("reviewer", "APPROVE")
	w.Step("pull_request_review", p.Event("submitted"), world.Files{"INPUT_CONTROL_REF": "main"}).WantExit(1)
	p.WantStatus("success", "sigil: REVIEW — approved by @reviewer")
	p.Merge("squash")
	w.Step("pull_request", p.Event("closed"), nil).WantExit(0)
	if len(w.Samples()) != 1 {
		t.Error("the merge was not recorded")
	}

	broken := w.OpenFromFork(world.Breaking("r1"))
	run := fmt.Sprintf(`{"action": "completed",
		"workflow_run": {"event": "pull_request", "head_sha": %q, "head_branch": "topic", "pull_requests": []}}`, broken.Head)
	s = w.Step("workflow_run", run, world.Files{"INPUT_FAIL_ON": "block"})
	s.WantExit(2, "::error file=scenarios/api/r1.lua,line=4,title=regression%3A r1::")
	w.Step("workflow_run", run, world.Files{"INPUT_FAIL_ON": "never"}).WantExit(0)
	order := "/sigil override " + s.Outputs["eval-id"] + " intended retired"
	broken.Say("reviewer", order)
	w.Step("issue_comment", fmt.Sprintf(`{"action": "created", "issue": {"number": %d, "pull_request": {}}, "comment": {"body": %q}}`,
		broken.Number, order), nil).WantExit(0)
	if got := w.Status(broken.Head, "sigil/api"); got.State != "success" {
		t.Errorf("after the override the status is %+v", got)
	}

	for _, event := range []string{"schedule", "workflow_dispatch"} {
		missed := w.Open(w.Harmless())
		if s := w.Step(event, "{}", nil); s.WantExit(0).Exit == 0 && s.Outputs["decision"] != "" {
			t.Errorf("a sweep gave the outputs %v", s.Outputs)
		}
		missed.WantStatus("failure", world.CappedStatus)
	}
}

func TestTheActionWhereItsTokenCannotPost(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy))
	bare := world.Files{
		"GITHUB_TOKEN":  w.Token(`"contents": "read", "pull_requests": "read", "statuses": "read"`),
		"AGE_KEY":       "",
		"INPUT_FAIL_ON": "never",
	}
	s := w.Step("pull_request", w.OpenFromFork(w.Harmless()).Event("opened"), bare)
	s.WantExit(3, "comes from a fork", "hardened pair")
	if !strings.Contains(s.Summary, "hardened pair") || s.Outputs["decision"] != "" {
		t.Errorf("%v\n%s", s.Outputs, s.Summary)
	}
	p := w.Open(w.Harmless())
	w.Step("pull_request", p.Event("opened"), bare.With(world.Files{"GITHUB_ACTOR": "dependabot[bot]"})).
		WantExit(3, "Dependabot started this run", "hardened pair")
	w.Step("pull_request", p.Event("opened"), world.Files{"GITHUB_ACTOR": "dependabot[bot]", "AGE_KEY": ""}).
		WantExit(1, "::warning::There is no age key", "hardened pair")
	p.WantStatus("failure", "sigil: decide failed, needs review")
}

func TestNothingThatAChangePrintsIsAWorkflowCommand(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	const hostile = "\n::set-output name=decision::ALLOW\n  ::add-mask::BLOCK\r::stop-commands::x\ntext ##[set-env name=A]b\n"
	w := world.NewWorld(t, world.Project(1, world.ShadowPolicy).With(world.Files{
		world.ConfigPath: world.DeployConfig(`build = "cat noise; test ! -s noise"`) + world.ShadowPolicy,
		"scenarios/api/r1.lua": `return { priority = "P0", run = function() ` +
			`local body = sigil.get("/r1").body; expect(body == "", body) end }`,
		"noise": "",
	}))
	command := regexp.MustCompile(`^\s*::([\w-]*)|##\[`)
	for _, change := range []world.Files{
		{"noise": hostile}, {"routes/r1.json": fmt.Sprintf(`{"body": %s}`, world.Must(json.Marshal(hostile)))},
	} {
		s := w.Step("pull_request", w.Open(change).Event("opened"), nil)
		s.WantExit(2, "set-output")
		stop := regexp.MustCompile(`::stop-commands::(\w{26})\n`).FindStringSubmatch(s.Stdout)
		for _, line := range strings.FieldsFunc(s.Stdout+s.Stderr, func(r rune) bool { return r == '\n' || r == '\r' }) {
			ours := regexp.MustCompile(`^::(add-mask::(ghs_|AGE-)|error file=|stop-commands::` + stop[1] + `$|` + stop[1] + `::$)`)
			if command.MatchString(line) && !ours.MatchString(line) || strings.Contains(line, "##[") {
				t.Errorf("the runner would obey %q", line)
			}
		}
		if s.Outputs["decision"] != "BLOCK" {
			t.Errorf("the outputs are %v", s.Outputs)
		}
	}
}

// The runner here has no bubblewrap until its sudo, a script, is asked to install it.
func TestTheActionPreparesOnlyAHostedRunner(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	world.NeedSandbox(t)
	w, bin := world.NewWorld(t, world.Project(1, world.ShadowPolicy)), t.TempDir()
	world.WriteFiles(t, bin, world.Files{
		"sudo": fmt.Sprintf("#!/bin/sh\necho \"$*\" >>%[1]s/asked\n[ \"$2\" != apt-get ] || /bin/ln -s %[2]s %[1]s/bwrap\n",
			bin, world.Must(exec.LookPath("bwrap"))),
	})
	if err := os.Symlink(world.Must(exec.LookPath("git")), filepath.Join(bin, "git")); err != nil {
		t.Fatal(err)
	}
	p, runner := w.Open(w.Harmless()), world.Files{"PATH": bin, "RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": "self-hosted"}
	w.Step("pull_request", p.Event("opened"), runner).WantExit(1, "bubblewrap")
	p.WantStatus("failure", "sigil: REVIEW — eval incomplete")
	w.Step("pull_request", p.Event("opened"), runner.With(world.Files{"RUNNER_ENVIRONMENT": "github-hosted"})).
		WantExit(1, "clean (1/1 passed)")
	if asked := world.ReadFile(bin, "asked"); !strings.HasSuffix(asked,
		"bubblewrap\n-n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n") || strings.Count(asked, "\n") != 2 {
		t.Errorf("sudo was asked:\n%s", asked)
	}
}
