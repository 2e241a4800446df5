package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const (
	flakeScenarios = 50
	flakeNoise     = 0.015
	// In shadow mode, a change that nothing stops has this reason alone.
	cleanReason = "shadow_mode_cap"
	flakeConfig = `coverage.mode = "off"
explore.seconds = 0

[deploy]
backend = "process"
health_check = "/health"
toolchains = [%q]
process.command = %q

[policy.api]
mode = "shadow"
`
	flakeScenario = `return { priority = "P0", run = function()
  for step = 1, %d do
    expect(sigil.get("/s%d/step" .. step).status == 200)
  end
end }
`
)

// flakySettings is what testdata/flaky reads.
type flakySettings struct {
	Seed         uint64
	Noise        float64
	FaultyPath   string
	FaultRate    float64
	FaultAtStart bool
}

// A flakeEval is one pull request and its baseline.
type flakeEval struct {
	requests         int
	baseline, change flakySettings
}

func (c flakeCase) draw(seed uint64, i int) flakeEval {
	dice := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, seed, " ", c.name, " ", i))))
	requests := c.requests[i%len(c.requests)]
	return flakeEval{
		requests: requests,
		baseline: flakySettings{Seed: dice.Uint64(), Noise: flakeNoise},
		change: flakySettings{
			Seed: dice.Uint64(), Noise: flakeNoise, FaultRate: c.faultRate, FaultAtStart: c.faultAtStart,
			FaultyPath: fmt.Sprintf("/s%d/step%d", dice.IntN(flakeScenarios), 1+dice.IntN(requests)),
		},
	}
}

// flakePrograms are the paths of the gate and the service, and the address of the twin.
type flakePrograms struct{ gate, service, github string }

// judge runs eval and decide in a new repository with no remote, and returns the reasons that stop the change.
func (p flakePrograms) judge(t tree, e flakeEval) (reasons []string, err error) {
	home, err := os.MkdirTemp(t.scratch, "eval")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	// None of the user's tokens, keys or settings may take part.
	isolated := []string{"-i", "PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + os.TempDir(), "GITHUB_API_URL=" + p.github}
	run := func(args ...string) (string, error) { return t.output("env", append(isolated, args...)...) }
	t.dir = filepath.Join(home, "repo")
	if err := p.writeProject(t.dir, e); err != nil {
		return nil, err
	}
	change, _ := json.Marshal(e.change) // plain values
	if _, err := run("sh", "-ec", `commit() { git add .; git -c user.name=author -c user.email=author@example.com commit -qm "$1"; }
		git init -qb main; commit baseline; git switch -qc change; echo "$0" >settings.json; commit change`, string(change)); err != nil {
		return nil, err
	}
	// Both commands exit with their verdicts, so only the lack of one is an error.
	_, evalErr := run(p.gate, "eval", "change", "--control-ref", "main")
	text, decideErr := run(p.gate, "decide", "change", "--control-ref", "main", "--format", "json")
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	var verdict struct {
		Reasons []struct{ Code string }
	}
	if err := json.Unmarshal([]byte(text), &verdict); err != nil || len(verdict.Reasons) == 0 {
		return nil, errors.Join(errors.New("there is no verdict"), evalErr, decideErr)
	}
	for _, reason := range verdict.Reasons {
		switch reason.Code {
		case "baseline_deploy_failed", "pr_deploy_failed", "not_configured", "no_scenarios":
			// That would count as a fault that was stopped.
			return nil, errors.Join(errors.New("the service was not tested"), evalErr, decideErr)
		case cleanReason:
		default:
			reasons = append(reasons, reason.Code)
		}
	}
	return reasons, nil
}

func (p flakePrograms) writeProject(dir string, e flakeEval) error {
	settings, _ := json.Marshal(e.baseline) // plain values
	files := map[string]string{
		"settings.json":     string(settings),
		".sigil/sigil.toml": fmt.Sprintf(flakeConfig, filepath.Dir(p.service), p.service),
	}
	for i := range flakeScenarios {
		files[fmt.Sprintf("scenarios/api/s%d.lua", i)] = fmt.Sprintf(flakeScenario, e.requests, i)
	}
	return writeFiles(dir, files)
}
