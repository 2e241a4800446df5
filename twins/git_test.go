package twins_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func TestFetching(t *testing.T) {
	need.Slow(t)
	w := newSession(t)
	old := w.git("rev-parse", "HEAD")
	var noise strings.Builder // too large for git to send with a length
	for noise.Len() < 3<<20 {
		noise.WriteString(rand.Text())
	}
	head := w.commit("large", noise.String())
	w.git("tag", "-am", "v1", "v1")
	w.git("push", w.Remote(author), "main", "v1", "main:refs/custom/x")
	for _, flag := range []string{"--depth=1", "--filter=blob:none", "--filter=blob:limit=1k", "--filter=tree:0"} {
		for _, protocol := range []string{"protocol.version=0", "protocol.version=2"} {
			dir := t.TempDir()
			w.git("-c", protocol, "clone", "-q", flag, w.URL+"/acme/api.git", dir)
			w.equal(flag, w.git("-C", dir, "rev-parse", "HEAD", "v1^{}"), head+"\n"+head)
		}
	}
	for _, filter := range []string{"--filter=tree:1", "--filter=combine:blob:none+tree:0"} {
		w.gitRefused("filter", "clone", filter, w.Remote(author), t.TempDir())
	}
	shallow := t.TempDir()
	w.git("init", "-q", shallow)
	w.git("-C", shallow, "fetch", "--depth=1", w.Remote(author), old)
	w.git("-C", shallow, "push", w.Remote(author),
		w.git("-C", shallow, "commit-tree", "-m", "on top", "-p", old, old+"^{tree}")+":refs/heads/from/shallow")
	w.get(repo+"/branches/from/shallow").is(200, "commit.parents.0.sha", old)
}

func TestGitAccess(t *testing.T) {
	w := newSession(t)
	w.commit("a", "a")
	reader := w.Remote(w.Token(`"contents":"read"`))
	w.gitRefused("Permission to acme/api.git denied to github-actions[bot].", "push", reader, "main")
	w.gitRefused("Authentication failed", "push", w.Remote("wrong"), "main")
	w.gitRefused("deny updating a hidden ref", "push", w.Remote(author), "main:refs/pull/1/head")
	w.gitRefused("refusing to delete the current branch", "push", w.Remote(author), ":main")
	w.gitRefused("directory file conflict", "push", w.Remote(author), "main:refs/heads/main/x")
	w.gitRefused("atomic transaction failed", "push", "--atomic", w.Remote(author), "main:refs/heads/x", "main:refs/pull/1/head")
	w.equal("branch of a refused atomic push", w.tip("x"), "")

	w.call(owner, "PATCH "+repo, `{"private":true}`).is(200)
	w.git("ls-remote", reader)
	w.gitRefused("could not read Username", "ls-remote", w.URL+"/acme/api.git")
	w.gitRefused("Write access to repository not granted.", "ls-remote", w.Remote(w.Token(`"statuses":"write"`)))
	w.call(owner, "DELETE "+repo+"/collaborators/reviewer", "").is(204)
	w.gitRefused("Repository not found.", "ls-remote", w.Remote(reviewer))
}

func TestRulesetsBindPushes(t *testing.T) {
	w := newSession(t)
	w.git("push", w.Remote(author), "main:sigil/ledger", "main:locked")
	w.ruleset("refs/heads/sigil/*", `{"type":"non_fast_forward"},{"type":"deletion"}`, "")
	id := w.ruleset("refs/heads/locked", `{"type":"update"}`, `{"actor_type":"Integration","actor_id":15368}`).get("id")
	w.commit("a", "a")
	w.git("push", w.Remote(author), "main:sigil/ledger")
	w.gitRefused("Cannot force-push to this branch", "push", "-f", w.Remote(owner), "main~:sigil/ledger")
	w.gitRefused("Cannot delete this branch", "push", w.Remote(author), ":sigil/ledger")
	w.gitRefused("Cannot update this protected ref", "push", w.Remote(author), "main:locked")
	bot := w.Token(`"contents":"write"`)
	w.git("push", w.Remote(bot), "main:locked")

	w.get(repo+"/rules/branches/sigil/ledger").is(200, "#", "2", "0.type", "non_fast_forward")
	w.get(repo+"/rulesets").is(200, "#", "2")
	w.call(owner, "GET "+repo+"/rulesets/"+id, "").is(200, "bypass_actors.0.actor_id", "15368")
	w.call(bot, "GET "+repo+"/rulesets/"+id, "").is(200, "bypass_actors", "absent")
	w.call(owner, "PUT "+repo+"/rulesets/"+id, `{"enforcement":"disabled"}`).is(200, "rules.0.type", "update")
	w.git("push", "-f", w.Remote(author), "main~:locked")
	w.ruleset("~ALL", `{"type":"merge_queue"},{"type":"pull_request"},`+requireCI, "")
	w.get(repo+"/rules/branches/main").is(200, "0.parameters.grouping_strategy",
		"ALLGREEN", "2.parameters.required_status_checks.0.context", "ci")
	w.gitRefused("Changes must be made through a pull request.", "push", w.Remote(author), "main")
	w.call(owner, "POST "+repo+"/rulesets", `{"name":"n","enforcement":"active","rules":[{"type":"required_signatures"}]}`).is(501)
}

func TestOneOfFiftyRacingPushesWins(t *testing.T) {
	need.Slow(t)
	w := newSession(t)
	for round := range 2 {
		base := w.git("rev-parse", "main")
		var racers sync.WaitGroup
		winners := make(chan string, 50)
		for i := range cap(winners) {
			sha := w.git("commit-tree", "-m", fmt.Sprint(round, i), "-p", base, "main^{tree}")
			racers.Go(func() {
				if _, err := w.TryGit(w.Clone, "", "push", w.Remote(author), sha+":refs/heads/main"); err == nil {
					winners <- sha
				} else if !strings.Contains(err.Error(), "rejected]") {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		if len(winners) != 1 {
			t.Fatalf("%d pushes won, want 1", len(winners))
		}
		winner := <-winners
		w.equal("main", w.tip("main"), winner)
		w.git("update-ref", "refs/heads/main", winner)
	}
}
