// Package config reads .sigil/sigil.toml and classifies changed paths by it.
//
// Parse is strict: a Config that it returns has every default filled in, every
// glob checked and every path inside the repository. The package does no I/O,
// so the caller decides which commit the bytes come from.
package config

import (
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
)

const (
	// Path is where the file lives in a repository.
	Path = ".sigil/sigil.toml"
	// MaxSize is the largest file that Parse accepts, in bytes.
	MaxSize = 1 << 20
)

// Config is the whole file. What depends on the service is resolved by Service.
type Config struct {
	DefaultService string                  `toml:"default_service"`
	Deploy         *Deploy                 `toml:"deploy"`
	Checks         []Check                 `toml:"checks"`
	Coverage       Coverage                `toml:"coverage"`
	Explore        Explore                 `toml:"explore"`
	Services       map[string]ServiceTable `toml:"services"`
	Scenarios      []ScenarioRoot          `toml:"scenarios"`
	Scenario       Scenario                `toml:"scenario"`
	Eval           Eval                    `toml:"eval"`
	// Keys names the age recipients who can open holdouts and sealed reports.
	Keys     map[string]Recipient `toml:"keys"`
	Holdout  Holdout              `toml:"holdout"`
	Policies map[string]Policy    `toml:"policy"`
	Risk     Risk                 `toml:"risk"`
	Ledger   Ledger               `toml:"ledger"`
	CI       CI                   `toml:"ci"`

	ignored []string
}

// ServiceTable is one [services.NAME]. Each table that it has replaces the common one whole.
type ServiceTable struct {
	Paths    []Glob    `toml:"paths"`
	Deploy   *Deploy   `toml:"deploy"`
	Checks   []Check   `toml:"checks"`
	Coverage *Coverage `toml:"coverage"`
	Explore  *Explore  `toml:"explore"`
}

// ScenarioRoot is one [[scenarios]].
type ScenarioRoot struct {
	Path    RepoPath `toml:"path"`
	Service string   `toml:"service"`
}

// Scenario is what every scenario is given.
type Scenario struct {
	Env   Env         `toml:"env"`
	Reset []ResetHook `toml:"reset"`
}

// ResetHook is a request sent before each run of a scenario.
type ResetHook struct {
	Method string `toml:"method" oneof:"GET POST PUT PATCH DELETE HEAD OPTIONS"`
	Path   string `toml:"path"`
	// Service is a name from Eval.Services, or "" for the side itself.
	Service string            `toml:"service"`
	Headers map[string]string `toml:"headers"`
	Body    string            `toml:"body"`
	// ExpectedStatus is 0 if any 2xx will do.
	ExpectedStatus int `toml:"expected_status" min:"100" max:"599"`
}

// Subject is what gets judged.
type Subject string

// The subjects.
const (
	SubjectHead  Subject = "head"
	SubjectMerge Subject = "merge"
)

// DiffMode is what becomes of changed responses that no assertion covers.
type DiffMode string

// The diff modes.
const (
	DiffOff    DiffMode = "off"
	DiffReport DiffMode = "report"
	// DiffBreaking sends every kind of change but an addition to a person, and DiffReview every kind.
	DiffBreaking DiffMode = "breaking"
	DiffReview   DiffMode = "review"
)

// Eval says how scenarios are run. RunsPerScenario is 0 if it is not set.
type Eval struct {
	Subject             Subject        `toml:"subject" oneof:"head merge"`
	Quarantine          map[string]Day `toml:"quarantine"`
	RunsPerScenario     int            `toml:"runs_per_scenario" min:"1" max:"1000"`
	Budget              time.Duration  `toml:"budget_seconds" unit:"seconds"`
	ScenarioConcurrency int            `toml:"scenario_concurrency" min:"1" max:"1024"`
	MaxEvalAge          time.Duration  `toml:"max_eval_age"`
	ResponseDiff        DiffMode       `toml:"response_diff" oneof:"off report breaking review"`
	DiffIgnore          []ReplyPart    `toml:"diff_ignore"`
	AllowedOrigins      []Origin       `toml:"allowed_origins"`
	// Services are the named origins of sigil.service.
	Services           map[string]Origin `toml:"services"`
	DeniedCapabilities []string          `toml:"denied_capabilities" oneof:"http property exec judge intent browser db wasm wasm.*"`
}

// Quarantined reports whether a scenario counts for nothing at the given time.
func (e Eval) Quarantined(id string, now time.Time) bool {
	last, listed := e.Quarantine[id]
	return listed && now.Before(last.AddDate(0, 0, 1))
}

// Feedback is how much an author learns about holdouts.
type Feedback string

// The feedback levels.
const (
	FeedbackCount Feedback = "count"
	FeedbackSteps Feedback = "steps"
)

// Holdout limits what can be learned from hidden scenarios.
type Holdout struct {
	Feedback             Feedback `toml:"feedback" oneof:"count steps"`
	MaxAttempts          int      `toml:"max_attempts" min:"1" max:"1000000"`
	MaxAttemptsPerAuthor int      `toml:"max_attempts_per_author" min:"1" max:"1000000"`
}

// Policy is one [policy.NAME].
type Policy struct {
	Mode              decide.Mode   `toml:"mode" oneof:"shadow advisory auto"`
	MinSatisfaction   float64       `toml:"min_satisfaction" min:"0" max:"1"`
	MinConfidence     float64       `toml:"min_confidence" min:"0" max:"1"`
	MaxRegressionRate float64       `toml:"max_regression_rate" min:"0" max:"1"`
	Window            int           `toml:"window" min:"1" max:"1000"`
	MaxHumanOverride  float64       `toml:"max_human_override" min:"0" max:"1"`
	MaxBadRate        float64       `toml:"max_bad_rate" min:"0" max:"1"`
	TrustDecayDays    int           `toml:"trust_decay_days" min:"1" max:"36500"`
	Settle            time.Duration `toml:"settle" min:"0"`
	AuditRate         float64       `toml:"audit_rate" min:"0" max:"1"`
	NeverAuto         []string      `toml:"never_auto"`
	// AutoAuthors is empty if installed Apps and everyone with write access may get ALLOW.
	AutoAuthors  []Login      `toml:"auto_authors"`
	NewScenarios NewScenarios `toml:"new_scenarios" oneof:"review allow"`
	OPA          OPA          `toml:"opa"`
}

// NewScenarios is what becomes of a change that adds visible scenarios, and leaves the other rules alone.
type NewScenarios string

// Under NewScenariosAllow, scenarios that only send requests and pass on the change need no person.
const (
	NewScenariosReview NewScenarios = "review"
	NewScenariosAllow  NewScenarios = "allow"
)

// OPA is a service's Rego policy.
type OPA struct {
	// Enabled defaults to whether PolicyPath is set.
	Enabled    bool          `toml:"enabled"`
	PolicyPath RepoPath      `toml:"policy_path"`
	Entrypoint string        `toml:"entrypoint"`
	Timeout    time.Duration `toml:"timeout_seconds" unit:"seconds"`
}

// Risk sorts paths into classes and tags.
type Risk struct {
	PathRules PathRules         `toml:"path_rules"`
	Tags      map[string][]Glob `toml:"tags"`
}

// PathRules lists the paths of each risk class.
type PathRules struct {
	R0 []Glob `toml:"r0"`
	R1 []Glob `toml:"r1"`
	R2 []Glob `toml:"r2"`
	R3 []Glob `toml:"r3"`
}

// Ledger says where decisions are recorded.
type Ledger struct {
	// Remote is a remote's name or a URL.
	Remote               string               `toml:"remote"`
	Branch               Branch               `toml:"branch"`
	MaxStalenessForAllow time.Duration        `toml:"max_staleness_for_allow"`
	Signers              map[string]SignerKey `toml:"signers"`
}

// CI says what the gate does on GitHub.
type CI struct {
	// StatusContext may hold {service}; Service.StatusContext has it filled in.
	StatusContext string `toml:"status_context"`
	Comment       bool   `toml:"comment"`
	AutoMerge     bool   `toml:"auto_merge"`
	// MergeMethod is "" if the gate may only enqueue.
	MergeMethod            string   `toml:"merge_method" oneof:"merge squash rebase"`
	BaseBranches           []Branch `toml:"base_branches"`
	Approvers              []string `toml:"approvers"`
	ApprovalResolvesReview bool     `toml:"approval_resolves_review"`
	AllowSelfOverride      bool     `toml:"allow_self_override"`
	// IgnoreChecks are the optional checks that a merge does not wait for.
	IgnoreChecks []CheckGlob `toml:"ignore_checks"`
}
