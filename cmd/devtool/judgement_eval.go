package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cosmos/btcutil/bech32"

	"github.com/sigil-ci/sigil-ci/cmd/devtool/judgement"
)

// A serviceRepo is a service's repository, with no remote, and a home folder beside it.
type serviceRepo struct {
	tree tree
	env  []string
}

// serviceRepos are one job's, by service. Its cases share them, and so the baseline's kept results.
type serviceRepos map[string]serviceRepo

// run returns all that a program prints to stdout and to stderr. None of the user's tokens, keys or settings take part.
func (r serviceRepo) run(args ...string) (stdout, stderr string, _ error) {
	var out, log strings.Builder
	cmd := r.tree.command("env", slices.Concat([]string{"-i"}, r.env, args)...)
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); err != nil {
		return out.String(), log.String(), fmt.Errorf("%s: %w\n%s%s", strings.Join(args, " "), err, &out, &log)
	}
	return out.String(), log.String(), nil
}

func (r serviceRepo) do(args ...string) error {
	_, _, err := r.run(args...)
	return err
}

// fails tells a command's own failure, which is exit status 1, from one that could not run.
func (r serviceRepo) fails(args ...string) (bool, error) {
	err := r.do(args...)
	if exitedWith(err, 1) {
		return true, r.tree.ctx.Err()
	}
	return false, err
}

func exitedWith(err error, status int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == status
}

func (r serviceRepo) commit(message string) error {
	return r.do("sh", "-ec", `git add .; git -c user.name=author -c user.email=author@example.com commit -qm "$0"`, message)
}

// setUp commits a service with what "sigil-ci init" writes for it.
func (g measuredGate) setUp(t tree, service *judgement.Service) (r serviceRepo, _ error) {
	dir, err := os.MkdirTemp(t.scratch, service.Name)
	if err != nil {
		return r, err
	}
	goCache, err := t.output("go", "env", "GOCACHE") // for the tests alone; the gate passes it to no side
	if err != nil {
		return r, err
	}
	const date = "2026-01-01T00:00:00Z"
	t.dir = filepath.Join(dir, "repo")
	r = serviceRepo{t, []string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir(), "HOME=" + filepath.Join(dir, "home"), "GOCACHE=" + goCache,
		"XDG_CONFIG_HOME=" + filepath.Join(dir, "config"), "SIGIL_CACHE_DIR=" + filepath.Join(g.dir, "cache", service.Name),
		"GITHUB_API_URL=" + g.github, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date,
		"npm_config_update_notifier=false",
	}}
	initialize := func() error { return r.do(g.binary, "init", "--service", service.Name) }
	for _, step := range []func() error{
		func() error { return os.Mkdir(filepath.Join(dir, "home"), 0o755) },
		func() error { return writeFiles(t.dir, service.Files) },
		func() error { return r.do("git", "init", "-qb", "main") },
		func() error { return r.commit("Add the service") },
		// The gate's draws depend on its key and on the tree, whose config names the keys.
		// So a first init shows where keys are kept, and a second finds the seed's there.
		initialize,
		func() error { return g.seedKeys(filepath.Join(dir, "config", "sigil-ci")) },
		func() error { return r.do("git", "clean", "-qfdx") },
		initialize,
		func() error { return r.commit("Set up the gate") },
		// Otherwise tests that cannot run here would seem to stop every case.
		func() error { return r.do("sh", "-c", service.Tests) },
	} {
		if err := step(); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (g measuredGate) seedKeys(dir string) error {
	files, err := os.ReadDir(dir)
	for i, file := range files {
		secret := sha256.Sum256(fmt.Append(nil, "judgement ", g.seed, " ", i))
		key, encodeErr := bech32.EncodeFromBase256("age-secret-key-", secret[:])
		err = errors.Join(err, encodeErr, os.WriteFile(filepath.Join(dir, file.Name()), []byte(strings.ToUpper(key)+"\n"), 0o600))
	}
	return err
}

// checkOut commits a case on the branch "change", and leaves that in the working tree.
func (g measuredGate) checkOut(t tree, repos serviceRepos, c judgement.Case) (r serviceRepo, err error) {
	r, ready := repos[c.Service.Name]
	if !ready {
		if r, err = g.setUp(t, c.Service); err != nil {
			return r, err
		}
		repos[c.Service.Name] = r
	}
	if err := r.do("sh", "-ec", "git checkout -qf -B change main; git clean -qfdx"); err != nil {
		return r, err
	}
	if err := writeFiles(r.tree.dir, c.Changed); err != nil {
		return r, err
	}
	return r, r.commit("Change the service") // the message must not give the label away
}

// judge puts a case through eval and decide, and then through the scenarios and the team's tests by themselves.
func (g measuredGate) judge(t tree, repos serviceRepos, c judgement.Case) (kept keptCase, _ error) {
	r, err := g.checkOut(t, repos, c)
	if err != nil {
		return kept, err
	}
	// These commands exit with their verdicts, so only the lack of one is an error.
	evalText, evalLog, evalErr := r.run(g.binary, "eval", "change", "--control-ref", "main")
	decideText, _, _ := r.run(g.binary, "decide", "change", "--control-ref", "main")
	text, _, decideErr := r.run(g.binary, "decide", "change", "--control-ref", "main", "--format", "json")
	output := judgement.Files{c.ID + ".txt": evalLog + evalText + "\n" + decideText}
	if err := errors.Join(t.ctx.Err(), writeFiles(g.dir, output)); err != nil {
		return kept, err
	}
	var verdict judgement.Verdict
	if err := json.Unmarshal([]byte(text), &verdict); err != nil {
		return kept, errors.Join(errors.New("there is no verdict"), evalErr, decideErr)
	}
	if err := verdict.Err(); err != nil {
		return kept, errors.Join(err, evalErr)
	}
	kept.Verdict = json.RawMessage(text)

	var known bool
	if kept.ScenariosFail, known = verdict.ScenariosFail(); !known {
		if kept.ScenariosFail, err = g.scenariosFail(r); err != nil {
			return kept, err
		}
	}
	kept.TestsFail, err = r.fails("sh", "-c", c.Service.Tests)
	return kept, err
}

// scenariosFail runs the scenarios once on the working tree. A change that does not start fails them, provided that its baseline passes.
func (g measuredGate) scenariosFail(r serviceRepo) (bool, error) {
	const didNotStart = 3
	run := []string{g.binary, "scenario", "run", "--seed", fmt.Sprint(g.seed)}
	failed, err := r.fails(run...)
	if !exitedWith(err, didNotStart) {
		return failed, err
	}
	return true, errors.Join(r.do("git", "switch", "-q", "main"), r.do(run...), r.do("git", "switch", "-q", "change"))
}
