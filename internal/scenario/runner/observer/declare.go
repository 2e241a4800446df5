package observer

import (
	"cmp"
	"context"
	"errors"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

// Declared has a runner of its own load the job's scenarios, and returns what each says about itself. It sends no request.
func Declared(ctx context.Context, job wire.Job) (map[string]wire.Meta, error) {
	job.OnlyLoad = true
	s, err := Start(ctx, Options{}, job)
	if err != nil {
		return nil, err
	}
	report, err := s.child.receive()
	if s.end(); err != nil || report.Declared == nil {
		return nil, cmp.Or(s.record.Check(), errors.New("the runner did not say what the scenarios declare"))
	}
	return report.Declared.Scenarios, nil
}
