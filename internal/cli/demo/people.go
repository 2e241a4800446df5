package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

const (
	repository = "acme/shop"
	repoPath   = "/repos/" + repository
	agent      = "twin-agent"
	maintainer = "twin-maintainer"
)

func pullPath(number int) string { return fmt.Sprintf("%s/pulls/%d", repoPath, number) }

func (t *tour) git(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := t.clone.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// push puts one commit on top of main, as the given branch.
func (t *tour) push(ctx context.Context, branch, message string, edits ...edit) error {
	if err := t.git(ctx, []string{"fetch", "origin", "main"}, []string{"checkout", "--detach", "FETCH_HEAD"}); err != nil {
		return err
	}
	return t.commitAndPush(ctx, branch, message, edits...)
}

func (t *tour) commitAndPush(ctx context.Context, branch, message string, edits ...edit) error {
	for _, e := range edits {
		path := filepath.Join(t.clone.Dir, e.path)
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.WriteFile(path, []byte(e.apply(string(text))), 0o644); err != nil {
			return err
		}
	}
	return t.git(ctx, []string{"add", "--all"}, []string{"commit", "--message", message},
		[]string{"push", "origin", "HEAD:refs/heads/" + branch})
}

// proposeAs opens a pull request.
func (t *tour) proposeAs(ctx context.Context, token string, c change) (int, error) {
	if err := t.push(ctx, c.branch(), c.title, c.edits...); err != nil {
		return 0, err
	}
	var pull struct{ Number int }
	body := fmt.Sprintf(`{"title":%q,"head":%q,"base":"main"}`, c.title, c.branch())
	err := t.call(ctx, token, http.MethodPost, repoPath+"/pulls", body, &pull)
	return pull.Number, err
}

func (t *tour) mergeByHand(ctx context.Context, number int) error {
	return t.call(ctx, maintainer, http.MethodPut, pullPath(number)+"/merge", `{"merge_method":"squash"}`, &struct{}{})
}

func (t *tour) requireQueue(ctx context.Context) error {
	return t.call(ctx, maintainer, http.MethodPost, repoPath+"/rulesets", `{
		"name": "main", "target": "branch", "enforcement": "active",
		"conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
		"rules": [{"type": "merge_queue", "parameters": {
			"merge_method": "SQUASH", "grouping_strategy": "ALLGREEN", "check_response_timeout_minutes": 60, "max_entries_to_build": 5,
			"max_entries_to_merge": 5, "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 0}},
			{"type": "required_status_checks", "parameters": {
			"strict_required_status_checks_policy": false, "required_status_checks": [{"context": "sigil/shop"}]}}]}`, &struct{}{})
}

// call sends JSON to the twin as a user, and decodes the reply into the struct that reply points to.
func (t *tour) call(ctx context.Context, token, method, path, body string, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, t.options.GitHub+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	return json.Unmarshal(text, reply)
}
