package app

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func TestTheAppJudgesEveryService(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	tree := world.Project(2, world.ShadowPolicy+strings.Replace(world.ShadowPolicy, "api", "web", 1))
	repo := in.Sibling("acme/shop", tree.With(world.Files{
		world.ConfigPath: "default_service = \"api\"\n" + tree[world.ConfigPath], "scenarios/web/r2.lua": world.Checks("r2", "P0"),
	}))
	in.serve("")
	p := repo.Open(repo.Harmless())
	p.AwaitStatus(world.CappedStatus)
	world.Eventually(t, time.Minute, "failure", func() string { return repo.Status(p.Head, "sigil/web").State })
}

// No sweep comes in this test, so each step is an event's doing.
func TestTheEventThatLiftsAHoldMerges(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	repo := in.Sibling("acme/shop", world.Project(2, world.AutoPolicy+world.MergingTables+"comment = true"))
	repo.SeedTrust(in.identityOf(repo))
	in.serve("", "--sweep-interval", "1h")
	p := repo.OpenBranch("wip", repo.Commit("wip", repo.Tip("main"), repo.Harmless()), "main", `, "draft": true`)
	const reviewers = `{"reviewers": ["ann"]}`
	repo.API("author", "PATCH", p.Path(""), `{"title": "WIP"}`, nil)
	repo.API("author", "POST", p.Path("/requested_reviewers"), reviewers, nil)
	repo.Check(p.Head, "lint", "pending")
	awaitReason := func(words string) {
		t.Helper()
		world.Eventually(t, time.Minute, "true", func() string { return fmt.Sprint(strings.Contains(fmt.Sprint(p.GateComments()), words)) })
	}
	repo.GraphQL("author", `mutation { markPullRequestReadyForReview(input: {pullRequestId: "`+p.NodeID+`"}) { clientMutationId } }`, nil)
	awaitReason("a title that does not say WIP")
	repo.API("author", "PATCH", p.Path(""), `{"title": "Refunds"}`, nil)
	awaitReason("requested from ann")
	repo.API("author", "DELETE", p.Path("/requested_reviewers"), reviewers, nil)
	awaitReason("lint (running)")
	repo.Check(p.Head, "lint", "success")
	awaitReason("it was merged as")
}

func TestAnOverrideFromTheCommandLineMakesTheAppRunTheSkippedChecks(t *testing.T) {
	need.Slow(t)
	t.Parallel()
	in := newInstallation(t)
	repo := in.Sibling("acme/shop", world.Project(2, world.ShadowPolicy+"[[checks]]\nname = 'unit'\ncommand = 'test ! -e fails'\n"))
	in.serve("", "--sweep-interval", "1h")
	p := repo.Open(world.Breaking("r1").With(world.Files{"fails": ""}))
	p.AwaitStatus("sigil: BLOCK — test failed")
	evalID := func() string { return path.Base(repo.Status(p.Head, "sigil/api").TargetURL) }
	repo.Clone = repo.FreshClone()
	repo.Env = world.Files(repo.Env).With(world.Files{"AGE_KEY": in.identityOf(repo).FileText(), "GITHUB_TOKEN": "twin-reviewer"})
	repo.Run("override", evalID(), "--to", "allow", "--reason", "the test is wrong", "--repo", "acme/shop").WantExit(0)
	p.AwaitStatus("sigil: BLOCK — 1/2 passed, 1 failed, 1 regression; test failed; new since the override")
	p.Say("reviewer", "/sigil override "+evalID()+" intended the route is retired")
	p.AwaitStatus("sigil: BLOCK — approved by @reviewer")
}
