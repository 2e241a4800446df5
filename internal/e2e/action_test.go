package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// stepOutcome is how the Action's step ended.
type stepOutcome struct {
	outcome
	outputs map[string]string
	summary string
}

var stepOutput = regexp.MustCompile(`(?m)^([\w-]+)<<.*\n(.*)\n`)

// step runs the Action's own step on an event, in a job of its own with no checkout.
func (w *world) step(event, payload string, env files) stepOutcome {
	w.t.Helper()
	dir, plain, clone := w.t.TempDir(), w.env, w.clone
	writeFiles(w.t, dir, files{"event.json": payload, "output": "", "summary": ""})
	w.clone, w.env = dir, files(plain).with(files{
		"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": filepath.Join(dir, "event.json"), "GITHUB_REPOSITORY": w.repo,
		"GITHUB_OUTPUT": filepath.Join(dir, "output"), "GITHUB_STEP_SUMMARY": filepath.Join(dir, "summary"), "RUNNER_TEMP": dir,
	}).with(env)
	defer func() { w.env, w.clone = plain, clone }()
	s := stepOutcome{w.run("action"), map[string]string{}, readFile(dir, "summary")}
	for _, m := range stepOutput.FindAllStringSubmatch(readFile(dir, "output"), -1) {
		s.outputs[m[1]] = m[2]
	}
	return s
}

func (w *world) judgeGroup(commit string) outcome {
	w.t.Helper()
	return w.step("merge_group", fmt.Sprintf(`{"action": "checks_requested", "merge_group": {"head_sha": %q, "base_ref": "refs/heads/%s"}}`, commit, w.trunk), nil).outcome
}

// event returns a pull request's event, with the pull request as GitHub describes it.
func (p *pull) event(action string) string {
	_, described := p.try("author", "GET", p.path(""), "")
	return fmt.Sprintf(`{"action": %q, "number": %d, "pull_request": %s}`, action, p.Number, described)
}

func TestTheActionOnEachEvent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(2, shadowPolicy))
	p := w.open(w.harmless())
	s := w.step("pull_request", p.event("opened"), files{"INPUT_COMMENT": "True"})
	s.wantExit(1, "::add-mask::"+w.env["GITHUB_TOKEN"], "::add-mask::AGE-SECRET-KEY-")
	p.wantStatus("failure", cappedStatus)
	o := s.outputs
	if got := fmt.Sprintln(o["decision"], o["policy-mode"], o["mode-ceiling"], o["mode-capped"], o["mode-cap-reason"]); got != "REVIEW shadow review true shadow_mode_cap\n" ||
		o["report-url"] != p.status(p.head, "sigil/api").TargetURL || !strings.Contains(readFile(o["report"]), o["eval-id"]) ||
		!strings.Contains(readFile(o["report-json"]), `"eval_id":"`+o["eval-id"]) || !strings.Contains(s.summary, "capped by shadow mode") || len(p.gateComments()) != 1 {
		t.Errorf("the outputs are %v, and the summary is\n%s", o, s.summary)
	}
	w.wantNoWrites(func() {
		w.step("pull_request_target", p.event("edited"), files{"INPUT_FAIL_ON": "block"}).wantExit(0)
		w.step("pull_request", p.event("opened"), files{"INPUT_FAIL_ON": "sometimes", "INPUT_DRY_RUN": "yes"}).wantExit(3, "want review, block or never", "dry-run is")
		w.step("release", "{}", nil).wantExit(3, "nothing to judge on the event release")
		w.step("issue_comment", `{"action": "created", "issue": {"number": 1}, "comment": {"body": "/sigil rerun"}}`, nil).wantExit(0)
	})
	p.review("reviewer", "APPROVE")
	w.step("pull_request_review", p.event("submitted"), files{"INPUT_CONTROL_REF": "main"}).wantExit(1)
	p.wantStatus("success", "sigil: REVIEW — approved by @reviewer")
	p.merge("squash")
	if w.step("pull_request", p.event("closed"), nil).wantExit(0); len(w.samples()) != 1 {
		t.Error("the merge was not recorded")
	}

	broken := w.openFromFork(breaking("r1"))
	run := fmt.Sprintf(`{"action": "completed", "workflow_run": {"event": "pull_request", "head_sha": %q, "head_branch": "topic", "pull_requests": []}}`, broken.head)
	s = w.step("workflow_run", run, files{"INPUT_FAIL_ON": "block"})
	s.wantExit(2, "::error file=scenarios/api/r1.lua,line=4,title=regression%3A r1::")
	w.step("workflow_run", run, files{"INPUT_FAIL_ON": "never"}).wantExit(0)
	order := "/sigil override " + s.outputs["eval-id"] + " intended retired"
	broken.say("reviewer", order)
	w.step("issue_comment", fmt.Sprintf(`{"action": "created", "issue": {"number": %d, "pull_request": {}}, "comment": {"body": %q}}`, broken.Number, order), nil).wantExit(0)
	if got := w.status(broken.head, "sigil/api"); got.State != "success" {
		t.Errorf("after the override the status is %+v", got)
	}

	for _, event := range []string{"schedule", "workflow_dispatch"} {
		missed := w.open(w.harmless())
		if s := w.step(event, "{}", nil); s.wantExit(0).exit == 0 && s.outputs["decision"] != "" {
			t.Errorf("a sweep gave the outputs %v", s.outputs)
		}
		missed.wantStatus("failure", cappedStatus)
	}
}

func TestTheActionWhereItsTokenCannotPost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, project(1, shadowPolicy))
	bare := files{"GITHUB_TOKEN": w.token(`"contents": "read", "pull_requests": "read", "statuses": "read"`), "AGE_KEY": "", "INPUT_FAIL_ON": "never"}
	s := w.step("pull_request", w.openFromFork(w.harmless()).event("opened"), bare)
	if s.wantExit(3, "comes from a fork", "hardened pair"); !strings.Contains(s.summary, "hardened pair") || s.outputs["decision"] != "" {
		t.Errorf("%v\n%s", s.outputs, s.summary)
	}
	p := w.open(w.harmless())
	w.step("pull_request", p.event("opened"), bare.with(files{"GITHUB_ACTOR": "dependabot[bot]"})).wantExit(3, "Dependabot started this run", "hardened pair")
	w.step("pull_request", p.event("opened"), files{"GITHUB_ACTOR": "dependabot[bot]", "AGE_KEY": ""}).wantExit(1, "::warning::There is no age key", "hardened pair")
	p.wantStatus("failure", "sigil: decide failed, needs review")
}

func TestNothingThatAChangePrintsIsAWorkflowCommand(t *testing.T) {
	t.Parallel()
	const hostile = "\n::set-output name=decision::ALLOW\n  ::add-mask::BLOCK\r::stop-commands::x\ntext ##[set-env name=A]b\n"
	w := newWorld(t, project(1, shadowPolicy).with(files{
		configPath:             deployConfig(`build = "cat noise; test ! -s noise"`) + shadowPolicy,
		"scenarios/api/r1.lua": `return { priority = "P0", run = function() local body = sigil.get("/r1").body; expect(body == "", body) end }`,
		"noise":                "",
	}))
	command := regexp.MustCompile(`^\s*::([\w-]*)|##\[`)
	for _, change := range []files{{"noise": hostile}, {"routes/r1.json": fmt.Sprintf(`{"body": %s}`, must(json.Marshal(hostile)))}} {
		s := w.step("pull_request", w.open(change).event("opened"), nil)
		s.wantExit(2, "set-output")
		stop := regexp.MustCompile(`::stop-commands::(\w{26})\n`).FindStringSubmatch(s.stdout)
		for _, line := range strings.FieldsFunc(s.stdout+s.stderr, func(r rune) bool { return r == '\n' || r == '\r' }) {
			ours := regexp.MustCompile(`^::(add-mask::(ghs_|AGE-)|error file=|stop-commands::` + stop[1] + `$|` + stop[1] + `::$)`)
			if command.MatchString(line) && !ours.MatchString(line) || strings.Contains(line, "##[") {
				t.Errorf("the runner would obey %q", line)
			}
		}
		if s.outputs["decision"] != "BLOCK" {
			t.Errorf("the outputs are %v", s.outputs)
		}
	}
}

// The runner here has no bubblewrap until its sudo, a script, is asked to install it.
func TestTheActionPreparesOnlyAHostedRunner(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	w, bin := newWorld(t, project(1, shadowPolicy)), t.TempDir()
	writeFiles(t, bin, files{"sudo": fmt.Sprintf("#!/bin/sh\necho \"$*\" >>%[1]s/asked\n[ \"$2\" != apt-get ] || /bin/ln -s %[2]s %[1]s/bwrap\n", bin, must(exec.LookPath("bwrap")))})
	if err := os.Symlink(must(exec.LookPath("git")), filepath.Join(bin, "git")); err != nil {
		t.Fatal(err)
	}
	p, runner := w.open(w.harmless()), files{"PATH": bin, "RUNNER_OS": "Linux", "RUNNER_ENVIRONMENT": "self-hosted"}
	w.step("pull_request", p.event("opened"), runner).wantExit(1, "bubblewrap")
	p.wantStatus("failure", "sigil: REVIEW — eval incomplete")
	w.step("pull_request", p.event("opened"), runner.with(files{"RUNNER_ENVIRONMENT": "github-hosted"})).wantExit(1, "clean (1/1 passed)")
	if asked := readFile(bin, "asked"); !strings.HasSuffix(asked, "bubblewrap\n-n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n") || strings.Count(asked, "\n") != 2 {
		t.Errorf("sudo was asked:\n%s", asked)
	}
}
