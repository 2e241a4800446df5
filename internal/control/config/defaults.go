package config

import "time"

// A defaulter fills itself in before the file's own values are read into it.
type defaulter interface{ setDefaults() }

// Default returns the settings of an empty file. It names no service.
func Default() *Config {
	return &Config{
		Eval: Eval{
			Subject:             SubjectHead,
			Budget:              600 * time.Second,
			ScenarioConcurrency: 1,
			MaxEvalAge:          24 * time.Hour,
			ResponseDiff:        DiffBreaking,
		},
		Coverage: defaultCoverage,
		Explore:  defaultExplore,
		Holdout:  Holdout{Feedback: FeedbackCount, MaxAttempts: 3, MaxAttemptsPerAuthor: 50},
		Risk:     Risk{PathRules: PathRules{R0: []Glob{"**/*.md"}}},
		Ledger:   Ledger{Remote: "origin", Branch: "sigil/ledger", MaxStalenessForAllow: time.Minute},
		CI:       CI{StatusContext: "sigil/" + servicePlaceholder, ApprovalResolvesReview: true},
	}
}

func (d *Deploy) setDefaults() {
	*d = Deploy{
		BuildTimeout:    900 * time.Second,
		BuildNetwork:    BuildNetworkPublic,
		StartupTimeout:  120 * time.Second,
		HealthTimeout:   30 * time.Second,
		TeardownTimeout: 600 * time.Second,
		Isolation:       IsolationSandbox,
		Network:         NetworkNone,
		Process:         Process{WorkingDir: "."},
		Container:       Container{Dockerfile: "Dockerfile", Context: "."},
		Compose:         Compose{Command: "docker compose"},
	}
}

func (p *Policy) setDefaults() {
	*p = Policy{
		MinSatisfaction:   0.95,
		MinConfidence:     0.80,
		MaxRegressionRate: 0.05,
		Window:            10,
		MaxHumanOverride:  0.10,
		MaxBadRate:        0.02,
		TrustDecayDays:    7,
		Settle:            24 * time.Hour,
		NewScenarios:      NewScenariosReview,
		OPA:               OPA{Entrypoint: "data.sigil.decide", Timeout: 30 * time.Second},
	}
}

func (c *Check) setDefaults() { *c = Check{Format: FormatExit, Timeout: 900 * time.Second} }

var (
	defaultCoverage = Coverage{Mode: CoverageReview, Mutants: 60}
	defaultExplore  = Explore{Time: 20 * time.Second}
)

func (c *Coverage) setDefaults() { *c = defaultCoverage }

func (e *Explore) setDefaults() { *e = defaultExplore }

func (r *ScenarioRoot) setDefaults() { r.Path = defaultScenarioRoot }

func (h *ResetHook) setDefaults() { h.Method = "POST" }
