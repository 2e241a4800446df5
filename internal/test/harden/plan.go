package harden

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"time"
)

// PlanVariable holds a [Plan] as JSON, for the tests that carry it out.
const PlanVariable = "SIGIL_HARDEN_PLAN"

// Plan is what devtool asks of a test.
type Plan struct {
	Seed       uint64
	Cases, Ops int
	// Jobs is how many histories are played at once.
	Jobs int
	// No case is begun after Deadline.
	Deadline time.Time
	// Replay is a reproducer to run in place of generated histories. Record rewrites the recorded cases.
	Replay string
	Record bool
	// Dir is the folder for [FindingsFile] and reproducers.
	Dir string
}

// UsualJobs keeps every core busy, although a history often waits: for a retry, the disk or a service's start.
func UsualJobs() int { return 2*runtime.NumCPU() + 1 }

// FindingsFile holds a test's [Findings]. A test that did not write it has failed.
const FindingsFile = "findings.json"

// Findings is what a test saw.
type Findings struct {
	Planned   int `json:"planned"`
	Completed int `json:"completed"`
	// Observations holds the hash of each case's normalised observations.
	Observations map[string]string `json:"observations"`
	// Tally counts what happened, which shows what a campaign reached.
	Tally      map[string]int     `json:"tally,omitempty"`
	Seconds    map[string]float64 `json:"seconds"`
	Mismatches []string           `json:"mismatches"`
}

// NewFindings returns findings with nothing in them.
func NewFindings(planned int) *Findings {
	return &Findings{
		Planned: planned, Observations: map[string]string{}, Tally: map[string]int{}, Seconds: map[string]float64{}, Mismatches: []string{},
	}
}

// Complete counts a case.
func (f *Findings) Complete(name string, observed []string) {
	f.Completed++
	f.Observations[name] = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", observed)))
}

// Reproducer is a smallest history that breaks a promise.
type Reproducer struct {
	Mismatch
	History History `json:"history"`
}
