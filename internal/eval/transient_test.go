package eval_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

func TestOnlyWhatMayPassIsTransient(t *testing.T) {
	c, err := config.Parse([]byte("default_service = 'api'\ncoverage.mode = 'off'\n[deploy]\nbackend = 'process'\n" +
		"isolation = 'none'\nbuild = 'test -e good'\nprocess.command = 'false'"))
	if err != nil {
		t.Fatal(err)
	}
	service, err := c.Service("api")
	if err != nil {
		t.Fatal(err)
	}
	export := func(_ context.Context, tree, dir string, _ func(string) bool) error {
		switch tree {
		case "full disk":
			return &os.PathError{Op: "write", Path: dir, Err: syscall.ENOSPC}
		case "unsafe":
			return errors.New("it has an unsafe path")
		}
		return os.WriteFile(filepath.Join(dir, tree), nil, 0o600)
	}
	for _, tc := range []struct {
		change, baseline string
		code             decide.Code
		transient        bool
	}{
		{"good", "broken", decide.BaselineDeployFailed, true},
		{"good", "good", decide.BaselineDeployFailed, true}, // it does not start
		{"full disk", "good", decide.EvalIncomplete, true},
		{"unsafe", "good", decide.EvalIncomplete, false},
	} {
		outcome := eval.Run(t.Context(), eval.Host{LookupEnv: os.LookupEnv, Progress: func(string) {}}, eval.Request{
			Config: c, Service: service, Checks: eval.Checks(check.Rules{Config: c, Service: service}),
			Given: check.Given{Set: &scenario.Set{Visible: []scenario.File{{ID: "one"}}}}, Export: export, Now: time.Now,
			Blank: result.Result{Provenance: result.Provenance{SubjectTree: tc.change, BaselineTree: tc.baseline}},
		})
		if gaps := outcome.Result.Gaps; len(gaps) != 1 || gaps[0].Code != tc.code || outcome.Transient != tc.transient {
			t.Errorf("%+v: got %+v, transient %v", tc, gaps, outcome.Transient)
		}
	}
}
