// Package wire holds the messages between the observer and the runner process.
//
// Each message is one JSON value. On standard input the runner gets a Job, and then
// Inputs; if its input closes, the parent is gone and it exits. On standard output it
// sends Reports: the results of a phase as they finish, what fresh starts showed of
// them, and the end of that phase. At any time it may ask about a side, and then
// waits for the answer. The journal goes to JournalFD.
package wire

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
	"github.com/sigil-ci/sigil-ci/internal/scenario/evidence"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/httpclient"
)

const (
	// Command is the hidden command of this program that is the runner.
	Command = "__runner"
	// JournalFD is the runner's descriptor for the journal.
	JournalFD = 3
	// ExitMemory is the runner's exit status when it passes its memory cap.
	ExitMemory = 4
	// MaxMemory is the runner's memory cap in bytes.
	MaxMemory = 1 << 30
	// SpareRuns is how often a scenario runs in all, if it is cheap enough.
	SpareRuns = 10
)

// The indexes of the sides, in Job.Targets and FileResult.Runs.
const (
	PR       = 0
	Baseline = 1
)

// DefaultCheapReruns holds for a job that sets no CheapReruns.
const DefaultCheapReruns = 5 * time.Second

// Job is everything that the runner needs for the visible scenarios.
type Job struct {
	// Invocation ties the journal to this one start of the runner.
	Invocation string `json:"invocation"`
	// Seed, a scenario's id and a run's number give that run's random values.
	Seed string `json:"seed"`
	// Targets is one service, or the pull request and then its baseline.
	Targets []Target `json:"targets"`
	// Runs is how often each scenario runs on each side, before any rerun.
	Runs int `json:"runs"`
	// Spare is the time, in each phase, for giving cheap scenarios up to SpareRuns runs.
	Spare time.Duration `json:"spare,omitempty"`
	// CheapReruns is how long one scenario's optional reruns may take, if it is not DefaultCheapReruns.
	CheapReruns time.Duration `json:"cheap_reruns,omitempty"`
	// Watched is true if the parent answers questions about the sides, and Restartable if it can start them afresh.
	Watched     bool `json:"watched,omitempty"`
	Restartable bool `json:"restartable,omitempty"`
	// Traced has the runner say which visible scenarios have run, so that the parent can see what they reached.
	Traced bool `json:"traced,omitempty"`
	// Concurrency is how many scenarios run at once on each side.
	Concurrency int `json:"concurrency"`
	// Budget covers both phases, and not the time between them.
	Budget time.Duration `json:"budget"`
	// MemoryLimit, in bytes, lowers the cap from MaxMemory if it is set.
	MemoryLimit uint64 `json:"memory_limit,omitempty"`

	Env                map[string]EnvValue `json:"env,omitempty"`
	Resets             []Reset             `json:"resets,omitempty"`
	AllowedOrigins     []string            `json:"allowed_origins,omitempty"`
	Services           map[string]string   `json:"services,omitempty"`
	DeniedCapabilities []string            `json:"denied_capabilities,omitempty"`
	Exec               Exec                `json:"exec"`
	// Masked holds further secrets, which the service may know and no scenario is given.
	Masked []string `json:"masked,omitempty"`
	// Stubs names the stubs that each target has.
	Stubs []string `json:"stubs,omitempty"`
	// Diff compares the two sides' replies in the visible scenarios, apart from the JSON paths, headers and cookies in DiffIgnore.
	Diff       bool     `json:"diff,omitempty"`
	DiffIgnore []string `json:"diff_ignore,omitempty"`

	// Sought holds texts of package sought, to look for in each target's replies to the visible scenarios.
	Sought [2][]string `json:"sought,omitzero"`

	// Explore, if set, is all that the job does.
	Explore *Exploration `json:"explore,omitempty"`
	// LiteralsOnly keeps a scenario from loading unless what it declares is written out, and so the same at every load.
	LiteralsOnly bool `json:"literals_only,omitempty"`
	// OnlyLoad has the runner do nothing but say what the scenarios declare.
	OnlyLoad bool `json:"only_load,omitempty"`

	Helpers   []scenario.File `json:"helpers,omitempty"`
	Scenarios []scenario.File `json:"scenarios,omitempty"`
	// Apart counts the last scenarios, which may turn out to count for nothing. They begin once the others have ended,
	// and what each one runs and finds is told separately.
	Apart int `json:"apart,omitempty"`
	// Holdouts is how many holdouts the service has, whether or not they run.
	Holdouts int `json:"holdouts"`
}

// Exec is the surroundings of sigil.exec.
type Exec struct {
	// Path is $PATH, and Service $SIGIL_SERVICE.
	Path, Service string
	// Scratch is where each run gets a home folder. Commands start there, or in Dir if that is set.
	Scratch, Dir string
}

// Target is one side's service.
type Target struct {
	// Origin is like "http://127.0.0.1:8080". A path in it prefixes every request.
	Origin string `json:"origin"`
	// Socket, if set, is the Unix socket that is dialled for Origin.
	Socket string `json:"socket,omitempty"`
	// Stubs is nil unless the job has some.
	Stubs *stub.Address `json:"stubs,omitempty"`
}

// EnvValue is what sigil.env returns for one name.
type EnvValue struct {
	Value string `json:"value"`
	// Secret values are masked in every result, in encoded forms too.
	Secret bool `json:"secret,omitempty"`
}

// Reset is a request that is sent before every run.
type Reset struct {
	// Method is POST if empty.
	Method string `json:"method"`
	Path   string `json:"path"`
	// Service is a name in Job.Services, or empty for the side's own service.
	Service string            `json:"service,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
	// ExpectedStatus is the status that the reply must have; 0 takes any 2xx.
	ExpectedStatus int `json:"expected_status,omitempty"`
}

// Input is a message that follows the job. Exactly one field is set.
type Input struct {
	Answer   *Answer       `json:"answer,omitempty"`
	Holdouts *HoldoutPhase `json:"holdouts,omitempty"`
}

// HoldoutPhase is sent once the visible scenarios are done.
type HoldoutPhase struct {
	Skip bool `json:"skip,omitempty"`
	// Targets, if set, replace the job's, as a side that is started afresh may move.
	Targets []Target `json:"targets,omitempty"`
	// Scenarios and Helpers are decrypted. Job.Helpers stay available.
	Scenarios []scenario.File `json:"scenarios,omitempty"`
	Helpers   []scenario.File `json:"helpers,omitempty"`
}

// Secrets returns the values that must be masked.
func (j *Job) Secrets() []string {
	secrets := slices.Clone(j.Masked)
	for _, v := range j.Env {
		if v.Secret {
			secrets = append(secrets, v.Value)
		}
	}
	return secrets
}

// Reach returns what a scenario may reach while it drives target.
func (j *Job) Reach(target Target) httpclient.Reach {
	return httpclient.Reach{Own: target.Origin, Socket: target.Socket, Services: j.Services, Allowed: j.AllowedOrigins}
}

// Validate says why the job cannot be run, if it cannot.
func (j *Job) Validate() error {
	switch {
	case j.Invocation == "":
		return errors.New("the job has no invocation id")
	case len(j.Targets) != 1 && len(j.Targets) != 2:
		return fmt.Errorf("the job has %d targets (want 1 or 2)", len(j.Targets))
	case j.Runs < 1 || j.Concurrency < 1 || j.Budget <= 0 || j.Holdouts < 0:
		return errors.New("runs per scenario, concurrency and the budget must each be above 0")
	case j.Apart < 0 || j.Apart > len(j.Scenarios):
		return fmt.Errorf("the job sets %d of its %d scenarios apart", j.Apart, len(j.Scenarios))
	case j.MemoryLimit > MaxMemory:
		return errors.New("the memory limit cannot be above 1 GiB")
	case j.Concurrency > 1 && len(j.Resets) > 0:
		return hint.With(errors.New("reset hooks cannot be used while scenarios run concurrently"),
			"set scenario_concurrency = 1, or remove the hooks")
	case j.Concurrency > 1 && len(j.Stubs) > 0:
		return errors.New("stubs cannot be used while scenarios run concurrently")
	}
	for _, reset := range j.Resets {
		if _, known := j.Services[reset.Service]; reset.Service != "" && !known {
			return hint.With(fmt.Errorf("a reset hook names the unknown service %q", reset.Service), "add it to [eval] services")
		}
	}
	for _, target := range j.Targets {
		if len(j.Stubs) > 0 && target.Stubs == nil {
			return errors.New("the job has stubs, and one of its targets has none")
		}
		if err := j.Reach(target).Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Plan returns what the job's journal must show. Digests are computed here, so
// that each process vouches for the bytes that it holds.
func (j *Job) Plan() evidence.Plan {
	files := make([]evidence.File, len(j.Scenarios))
	for i, f := range j.Scenarios {
		files[i] = evidence.File{ID: f.ID, Digest: scenario.Digest(f.Source)}
	}
	return evidence.Plan{
		Invocation: j.Invocation, Sides: len(j.Targets), Runs: j.Runs, Concurrency: j.Concurrency,
		Files: files, Holdouts: j.Holdouts,
	}
}
