package judge

import (
	"context"
	"errors"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/check/result"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/eval"
	"github.com/sigil-ci/sigil-ci/internal/scenario"
)

// preview tries the rules that the change proposes, or returns nil if it proposes none.
func (c *Case) preview(ctx context.Context, request eval.Request, judged result.Result) *result.Preview {
	if len(c.governance(judged)) == 0 || len(c.Change.Members) > 0 || c.past || ctx.Err() != nil {
		return nil
	}
	var p result.Preview
	proposed := c.Judge.Clone.Tree(c.provenance.SubjectTree)
	if c.edited[config.Path] {
		p.Config = "valid"
		text, err := proposed.ReadFile(ctx, config.Path, config.MaxSize)
		if err == nil {
			_, err = config.Parse(text)
		}
		if errors.Is(err, control.ErrNoFile) {
			p.Config = "the change deletes it"
		} else if err != nil {
			p.Config = err.Error()
		}
	}
	set, err := proposed.Scenarios(ctx, c.Service)
	if err != nil {
		p.Problem = err.Error()
		return &p
	}
	admitted := judged.Admitted()
	switch edited := slices.DeleteFunc(set.Visible, func(f scenario.File) bool { return !c.edited[f.Path] || admitted[f.Path] }); {
	case len(edited) == 0 && p.Config == "":
		return nil
	case len(edited) == 0:
	case c.Service.Deploy.Backend == config.BackendExternal && len(c.set.Holdouts) > 0:
		p.Problem = "they were not run, as an external service may have heard the holdouts"
	case slices.ContainsFunc(judged.Gaps, func(g decide.Gap) bool { return g.Code == decide.PRDeployFailed }):
		p.Problem = "they were not run, as the change does not start"
	default:
		p.Scenarios, p.Problem = eval.Preview(ctx, c.Judge.Host, request, edited, set.Helpers)
	}
	return &p
}
