package reconcile

import (
	"strings"
	"testing"
)

func TestTheWorkThatAnEventHintsAt(t *testing.T) {
	sha := strings.Repeat("a", 40)
	expand := strings.NewReplacer(
		"$PULL", `"pull_request": {"number": 7}`, "$ISSUE", `"issue": {"number": 7, "pull_request": {}}`,
		"$HEAD", `"head_sha": "`+sha+`"`, "$SHA", `"sha": "`+sha+`"`,
		"$QUEUE", `"head_branch": "gh-readonly-queue/release/1/pr-7-abc"`, "$REPO", `"repository": {"default_branch": "main"}`,
	).Replace
	judgePull, refreshPull := Work{Kind: JudgePull, Pull: 7}, Work{Kind: RefreshPull, Pull: 7}
	judgeCommit, refreshCommit := Work{Kind: JudgeCommit, Commit: sha}, Work{Kind: RefreshCommit, Commit: sha}
	group, sweep := Work{Kind: JudgeGroup, Commit: sha, Base: "release/1"}, Work{Kind: SweepAll}
	for _, c := range []struct {
		event, members string
		want           Work
	}{
		{"pull_request", `"action": "opened", $PULL`, judgePull},
		{"pull_request_target", `"action": "synchronize", $PULL`, judgePull},
		{"pull_request", `"action": "unlabeled", $PULL`, judgePull},
		{"pull_request", `"action": "edited", "changes": {"base": {}}, $PULL`, judgePull},
		{"pull_request", `"action": "edited", "changes": {"title": {}}, $PULL`, refreshPull},
		{"pull_request", `"action": "edited", "changes": {"body": {}}, $PULL`, Work{}},
		{"pull_request", `"action": "dequeued", $PULL`, refreshPull},
		{"pull_request", `"action": "closed", $PULL`, Work{Kind: RecordOutcomes}},
		{"pull_request_review", `"action": "dismissed", $PULL`, refreshPull},
		{"issue_comment", `"action": "created", $ISSUE, "comment": {"body": "/sigil rerun"}`, refreshPull},
		{"issue_comment", `"action": "deleted", $ISSUE, "comment": {"body": "/sigil rerun"}`, Work{}},
		{"issue_comment", `"action": "created", $ISSUE, "comment": {"body": "thanks"}`, Work{}},
		{"issue_comment", `"action": "created", "issue": {"number": 7}, "comment": {"body": "/sigil rerun"}`, Work{}},
		{"merge_group", `"action": "checks_requested", "merge_group": {$HEAD, "base_ref": "refs/heads/release/1"}`, group},
		{"merge_group", `"action": "destroyed", "merge_group": {$HEAD}`, Work{}},
		{"workflow_run", `"workflow_run": {$HEAD, $QUEUE, "event": "merge_group"}`, group},
		{"workflow_run", `"workflow_run": {$HEAD, $QUEUE, "event": "pull_request"}`, judgeCommit},
		{"check_run", `"action": "rerequested", "check_run": {$HEAD, "check_suite": {$QUEUE}}`, group},
		{"check_suite", `"action": "rerequested", "check_suite": {$HEAD, "head_branch": "feature"}`, judgeCommit},
		{"check_suite", `"action": "completed", "check_suite": {$HEAD, $QUEUE}`, refreshCommit},
		{"check_run", `"action": "created", "check_run": {$HEAD}`, Work{}},
		{"status", `$SHA, "state": "success", "description": "Build passed"`, refreshCommit},
		{"status", `$SHA, "state": "pending"`, Work{}},
		{"status", `$SHA, "state": "failure", "description": "sigil: REVIEW — eval expired"`, Work{}},
		{"status", `$SHA, "state": "success", "description": "sigil: not affected"`, Work{}},
		{"status", `$SHA, "state": "failure", "description": "sigil: BLOCK — overridden by @a; the skipped checks must run first"`,
			refreshCommit},
		{"push", `"ref": "refs/heads/main", $REPO`, sweep},
		{"push", `"ref": "refs/heads/sigil/ledger", $REPO`, Work{}},
		{"schedule", ``, sweep},
		{"star", ``, Work{}},
	} {
		if got, err := WorkFor(c.event, []byte("{"+expand(c.members)+"}")); err != nil || got != c.want {
			t.Errorf("%s with %s: got %+v and the error %v, want %+v", c.event, c.members, got, err, c.want)
		}
	}
}

func TestAnEventThatNamesNothingIsRefused(t *testing.T) {
	sha := strings.Repeat("a", 40)
	for _, c := range []struct{ event, body, want string }{
		{"pull_request", `{"action": "opened"}`, "names no pull request"},
		{"status", `{"state": "success", "sha": "--upload-pack=x"}`, "names no commit"},
		{"merge_group", `{"action": "checks_requested", "merge_group": {"head_sha": "` + sha + `"}}`, "names no commit"},
		{"push", `{`, "read the push event"},
	} {
		if _, err := WorkFor(c.event, []byte(c.body)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got the error %v, want %q", c.event, c.body, err, c.want)
		}
	}
}

func TestWhatWorkIsAbout(t *testing.T) {
	for _, c := range []struct {
		work     Work
		subject  string
		compound bool
	}{
		{Work{Kind: JudgePull, Pull: 7}, "pull/7", false},
		{Work{Kind: RefreshPull, Pull: 7}, "pull/7", false},
		{Work{Kind: JudgeGroup, Commit: "abc", Base: "main"}, "group/abc", false},
		{Work{Kind: JudgeCommit, Commit: "abc"}, "judge_commit/abc", true},
		{Work{Kind: RefreshCommit, Commit: "abc"}, "refresh_commit/abc", true},
		{Work{Kind: RecordOutcomes}, "record_outcomes/", false},
		{Work{Kind: SweepAll}, "sweep/", true},
	} {
		if c.work.Subject() != c.subject || c.work.Compound() != c.compound {
			t.Errorf("%+v: got %q and compound %t, want %q and %t", c.work, c.work.Subject(), c.work.Compound(), c.subject, c.compound)
		}
	}
}
