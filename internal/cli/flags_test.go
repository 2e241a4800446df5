package cli

import (
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

func environmentOf(variables map[string]string) environment {
	return environment{lookup: func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	}}
}

func TestSinceTakesDurationsDaysAndDates(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"36h": "2026-03-09T00:00:00Z", "7d": "2026-03-03T12:00:00Z", "2026-01-31": "2026-01-31T00:00:00Z",
		"2026-01-31T09:00:00+01:00": "2026-01-31T08:00:00Z", "-1h": "", "-1d": "", "yesterday": "",
	} {
		at, err := parseSince(text, now)
		if got := at.UTC().Format(time.RFC3339); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%s: got %s, %v; want %q", text, got, err, want)
		}
	}
}

func TestAGateFlagBeatsTheConfigOnlyIfItIsTyped(t *testing.T) {
	cmd := &cobra.Command{}
	read := gateFlags(cmd, environmentOf(map[string]string{"GITHUB_ACTIONS": "true"}))
	if err := cmd.ParseFlags([]string{"--auto-merge=false", "--service", "api", "--dry-run"}); err != nil {
		t.Fatal(err)
	}
	o := read()
	if o.Comment != nil || o.AutoMerge == nil || *o.AutoMerge || o.Service != "api" || !o.DryRun || !o.Public {
		t.Errorf("options %+v", o)
	}
}

func TestRunMasksOnlyTheVariablesThatItCopies(t *testing.T) {
	flags := runFlags{
		endpoints: []string{"http://127.0.0.1:1", "mail=http://127.0.0.1:2"}, env: []string{"A=1", "B"}, resets: []string{"DELETE:/all"},
	}
	job, err := flags.job(environmentOf(map[string]string{"B": "dummy"}))
	if err != nil {
		t.Fatal(err)
	}
	if want := (map[string]wire.EnvValue{"A": {Value: "1"}, "B": {Value: "dummy", Secret: true}}); !maps.Equal(job.Env, want) {
		t.Errorf("variables %v, want %v", job.Env, want)
	}
	if job.Services["mail"] != "http://127.0.0.1:2" || job.Resets[0].Method != http.MethodDelete || job.Resets[0].Path != "/all" {
		t.Errorf("services %v, resets %v", job.Services, job.Resets)
	}
}
