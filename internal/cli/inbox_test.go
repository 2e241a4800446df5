package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/gate/inbox"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

func answering(t *testing.T, status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path == "/r1" {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func wantInbox(t *testing.T, out world.Outcome, want string) (box inbox.Inbox) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.WantExit(0).Stdout), &box); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, item := range box.Items {
		got = append(got, fmt.Sprint("#", item.PR, " ", item.Needs, " ", item.Reasons))
	}
	if strings.Join(got, ", ") != want {
		t.Fatalf("got %q, want %s\n%s", got, want, out)
	}
	return box
}

func TestTheInboxNeedsOnlyATokenThatReads(t *testing.T) {
	w := newWorld(t, world.Files{"scenarios/api/r1.lua": world.Checks("r1", "P0")})
	const settings = world.ExternalConfig + "[eval]\nruns_per_scenario = 2\n"
	listed := fmt.Sprintf("%s[ledger.signers]\nci = %q\n", settings, world.SignerOf(w.Identity))
	w.Land(world.Files{world.ConfigPath: listed})
	same := answering(t, 200, `{"total": 3}`)
	judge := func(p *world.Pull, endpoint, want string) *world.Pull {
		p.CI("--pr-endpoint", endpoint, "--baseline-endpoint", same).Want(want)
		w.Pass(time.Minute)
		return p
	}
	gap := w.Open(w.Harmless())
	changed := w.OpenBranch("changed", w.Commit("changed", w.Tip("main"), w.Harmless()), "main", `, "title": "A\ttab \u001b[2J"`)
	judge(changed, answering(t, 200, `{"total": 4}`), "REVIEW behaviour_changed")
	judge(gap, "", "REVIEW eval_incomplete")
	judge(w.Open(w.Harmless()), answering(t, 500, "{}"), "BLOCK regression low_satisfaction")
	approved := w.Open(w.Harmless())
	approved.Review("reviewer", "APPROVE")
	judge(approved, same, "REVIEW shadow_mode_cap")
	w.Check(w.Open(w.Harmless()).Head, "sigil/api", "pending")
	w.OpenBranch("draft", w.Commit("draft", w.Tip("main"), w.Harmless()), "main", `, "draft": true`)
	w.OpenFromFork(w.Harmless())

	delete(w.Env, "AGE_KEY")
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "read", "statuses": "read", "pull_requests": "read"`)
	const waiting = "#2 approval [behaviour_changed], #1 override [eval_incomplete], #7 verdict []"
	var box inbox.Inbox
	calls := w.Traced(func() { box = wantInbox(t, w.Run("inbox", "--format", "json"), waiting) })
	if calls = slices.DeleteFunc(calls, func(c world.Call) bool { return c.Git && !c.Write }); len(calls) != 1 || calls[0].Write {
		t.Errorf("it took more than one call that reads: %+v", calls)
	}
	if first := box.Items[0]; box.Open != 7 || len(box.Warnings) > 0 || first.Reading.Replies != 1 || first.Changes[0].After != "total: 4" {
		t.Errorf("got %+v", box)
	}

	t.Log("a pipe gets rows, and no clone is needed if the repository is named")
	clone := w.Clone
	w.Clone = t.TempDir()
	w.Run("inbox").WantExit(3, "name the repository as OWNER/REPO")
	w.Run("inbox", "acme/absent").WantExit(3, "acme/absent")
	rows := strings.Split(w.Run("inbox", "acme/api", "--service", "api").WantExit(0).Stdout, "\n")
	if fields := strings.Split(rows[0], "\t"); len(rows) != 4 || len(fields) != 8 || fields[0] != "acme/api#2" ||
		fields[4] != "1/1 passed; behaviour changed" || fields[7] != `A tab \u001b[2J` {
		t.Errorf("got %q", rows)
	}
	w.Clone = clone

	t.Log("a label that came after the verdict widens what is to be read")
	w.Land(world.Files{world.ConfigPath: strings.Replace(listed, "[eval]", "never_auto = ['payment']\n[eval]", 1)})
	w.API("maintainer", "POST", changed.Issue("/labels"), `{"labels": ["Payment"]}`, nil)
	labelled := wantInbox(t, w.Run("inbox", "--format", "json"), strings.Replace(waiting, "changed]", "changed never_auto]", 1))
	if got := labelled.Items[0].Reading.Summary; got != "the whole change, as it is tagged never_auto" {
		t.Errorf("got %s", got)
	}

	t.Log("every service counts, and a BLOCK from one gives the pull request back to its author")
	w.Land(world.Files{world.ConfigPath: "default_service = 'api'\n" + listed + "[services.api]\n[services.web]\n"})
	for commit, state := range map[string]string{changed.Head: "failure", gap.Head: "pending"} {
		w.API("builder", "POST", "~/statuses/"+commit,
			fmt.Sprintf(`{"context": "sigil/web", "state": %q, "description": "sigil: BLOCK — test failed"}`, state), nil)
	}
	wantInbox(t, w.Run("inbox", "--format", "json", "--service", "api"), waiting)
	wantInbox(t, w.Run("inbox", "--format", "json"),
		"#1 override [eval_incomplete], #4 verdict [], #5 verdict [], #7 verdict [], #7 verdict []")

	t.Log("a ledger that the reader cannot verify hides nothing, and nor does an eval that never ends")
	w.Land(world.Files{world.ConfigPath: settings})
	w.Pass(24 * time.Hour)
	w.Env["GITHUB_TOKEN"] = w.Token(`"contents": "read", "statuses": "read", "pull_requests": "read"`)
	wantInbox(t, w.Run("inbox", "--format", "json").WantExit(0, "warning: only the statuses were read", "[ledger.signers]"),
		"#2 unknown [], #1 unknown [], #5 verdict [], #7 verdict []")

	w.Land(world.Files{world.ConfigPath: "broken"})
	w.Run("inbox").WantExit(0, "acme/api#2", "warning: only the statuses were read", "sigil.toml")
	w.Land(world.Files{world.ConfigPath: world.Deleted})
	w.Run("inbox").WantExit(3, "has no .sigil/sigil.toml")
}
