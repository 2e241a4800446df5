package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// pull is a pull request by the user "author".
type pull struct {
	*world
	Number       int
	NodeID       string `json:"node_id"`
	branch, head string
}

// harmless returns a change that no scenario notices, and that no other makes.
func (w *world) harmless() files {
	w.serial++
	return files{fmt.Sprintf("src/feature%d.txt", w.serial): fmt.Sprintln("feature", w.serial)}
}

// open opens a pull request against the default branch.
func (w *world) open(change files) *pull {
	w.t.Helper()
	return w.openAgainst(w.trunk, change)
}

func (w *world) openAgainst(base string, change files) *pull {
	w.t.Helper()
	branch := fmt.Sprint("topic", w.serial)
	return w.openBranch(branch, w.commit(branch, w.tip(base), change), base, "")
}

// openBranch opens a pull request from a pushed branch. more is further members of the request, each after a comma.
func (w *world) openBranch(branch, head, base, more string) *pull {
	w.t.Helper()
	p := &pull{world: w, branch: branch, head: head}
	w.api("author", "POST", "~/pulls", fmt.Sprintf(`{"title": "A change", "head": %q, "base": %q%s}`, branch, base, more), p)
	return p
}

func (p *pull) name() string             { return fmt.Sprintf("%s#%d", p.repo, p.Number) }
func (p *pull) path(rest string) string  { return fmt.Sprintf("~/pulls/%d%s", p.Number, rest) }
func (p *pull) issue(rest string) string { return fmt.Sprintf("~/issues/%d%s", p.Number, rest) }

// push adds a commit.
func (p *pull) push(change files) {
	p.t.Helper()
	p.head = p.commit(p.branch, p.head, change)
}

// merge merges it as the maintainer, and returns the resulting commit.
func (p *pull) merge(method string) string {
	p.t.Helper()
	var merged struct{ SHA string }
	p.api("maintainer", "PUT", p.path("/merge"), fmt.Sprintf(`{"merge_method": %q}`, method), &merged)
	return merged.SHA
}

func (p *pull) merged() bool {
	p.t.Helper()
	var state struct{ Merged bool }
	p.api("maintainer", "GET", p.path(""), "", &state)
	return state.Merged
}

// review submits APPROVE or REQUEST_CHANGES on the present head, and returns the review's id.
func (p *pull) review(login, event string) int64 {
	p.t.Helper()
	var made struct{ ID int64 }
	p.api(login, "POST", p.path("/reviews"), fmt.Sprintf(`{"event": %q, "body": "Reviewed"}`, event), &made)
	return made.ID
}

// say comments, and returns the comment's id.
func (p *pull) say(login, text string) int64 {
	p.t.Helper()
	var made comment
	p.api(login, "POST", p.issue("/comments"), fmt.Sprintf(`{"body": %s}`, must(json.Marshal(text))), &made)
	return made.ID
}

type comment struct {
	ID   int64
	Body string
	User struct{ Login string }
}

// gateComments returns the comments that a bot wrote, oldest first.
func (p *pull) gateComments() (all []comment) {
	p.t.Helper()
	for page := 1; ; page++ {
		var listed []comment
		p.api("maintainer", "GET", p.issue(fmt.Sprint("/comments?per_page=100&page=", page)), "", &listed)
		if len(listed) == 0 {
			return slices.DeleteFunc(all, func(c comment) bool { return !strings.HasSuffix(c.User.Login, "[bot]") })
		}
		all = append(all, listed...)
	}
}

type status struct {
	Context, State, Description string
	TargetURL                   string `json:"target_url"`
}

// statuses returns a commit's statuses, newest first.
func (w *world) statuses(commit string) (listed []status) {
	w.t.Helper()
	w.api("maintainer", "GET", "~/commits/"+commit+"/statuses?per_page=100", "", &listed)
	return listed
}

// status returns the status that counts for a context, or the zero status.
func (w *world) status(commit, context string) status {
	w.t.Helper()
	for _, s := range w.statuses(commit) {
		if s.Context == context {
			return s
		}
	}
	return status{}
}

// wantStatus checks the head's sigil/api status.
func (p *pull) wantStatus(state, description string) {
	p.t.Helper()
	if got := p.status(p.head, "sigil/api"); got.State != state || got.Description != description {
		p.t.Errorf("the status is %s %q, want %s %q", got.State, got.Description, state, description)
	}
}

// ruleset applies rules to a branch. The repository's admin can bypass them.
func (w *world) ruleset(branch string, rules ...string) {
	w.t.Helper()
	w.api("maintainer", "POST", "~/rulesets", fmt.Sprintf(`{"name": "rules %d", "enforcement": "active",
		"bypass_actors": [{"actor_id": 5, "actor_type": "RepositoryRole", "bypass_mode": "always"}],
		"conditions": {"ref_name": {"include": ["refs/heads/%s"], "exclude": []}}, "rules": [%s]}`, w.serial, branch, strings.Join(rules, ",")), nil)
	w.serial++
}

func queueRule(strategy string) string {
	return fmt.Sprintf(`{"type": "merge_queue", "parameters": {"merge_method": "SQUASH", "grouping_strategy": %q}}`, strategy)
}

func requiredChecks(contexts ...string) string {
	var checks []string
	for _, name := range contexts {
		checks = append(checks, fmt.Sprintf(`{"context": %q}`, name))
	}
	return `{"type": "required_status_checks", "parameters": {"required_status_checks": [` + strings.Join(checks, ",") + `]}}`
}

// fault adds one of the twin's faults, from the members of its JSON object.
func (w *world) fault(members string) {
	w.t.Helper()
	w.api("maintainer", "POST", "/__twin/faults", "{"+members+"}", nil)
}

func (w *world) clearFaults() { w.api("maintainer", "DELETE", "/__twin/faults", "", nil) }

type call struct {
	Method, Path, Actor, Operation string
	Write, Git                     bool
	Status                         int
}

// traced returns the requests that the twin got while work ran.
func (w *world) traced(work func()) (calls []call) {
	w.t.Helper()
	w.api("maintainer", "DELETE", "/__twin/trace", "", nil)
	work()
	w.api("maintainer", "GET", "/__twin/trace", "", &calls)
	return calls
}

// wantNoWrites checks that work writes nothing to GitHub or the ledger.
func (w *world) wantNoWrites(work func()) {
	w.t.Helper()
	for _, c := range w.traced(work) {
		if c.Write {
			w.t.Errorf("it wrote: %+v", c)
		}
	}
}

// graphql sends a query that must succeed.
func (w *world) graphql(login, query string, into any) {
	w.t.Helper()
	_, reply := w.try(login, "POST", "/graphql", fmt.Sprintf(`{"query": %s}`, must(json.Marshal(query))))
	if strings.Contains(string(reply), `"errors"`) || into != nil && json.Unmarshal(reply, into) != nil {
		w.t.Fatalf("%s gave %s", query, reply)
	}
}

// queue returns the numbers of the queued pull requests, and their groups' commits.
func (w *world) queue() (numbers []int, groups []string) {
	w.t.Helper()
	var reply struct {
		Data struct {
			Repository struct {
				MergeQueue struct {
					Entries struct {
						Nodes []struct {
							PullRequest struct{ Number int }
							HeadCommit  struct{ OID string }
						}
					}
				}
			}
		}
	}
	owner, name, _ := strings.Cut(w.repo, "/")
	w.graphql("maintainer", fmt.Sprintf(`{ repository(owner: %q, name: %q) { mergeQueue(branch: %q) { entries(first: 50) { nodes { pullRequest { number } headCommit { oid } } } } } }`, owner, name, w.trunk), &reply)
	for _, entry := range reply.Data.Repository.MergeQueue.Entries.Nodes {
		numbers, groups = append(numbers, entry.PullRequest.Number), append(groups, entry.HeadCommit.OID)
	}
	return numbers, groups
}

// enqueue adds it to the queue as the maintainer.
func (p *pull) enqueue() {
	p.t.Helper()
	p.graphql("maintainer", `mutation { enqueuePullRequest(input: {pullRequestId: "`+p.NodeID+`"}) { clientMutationId } }`, nil)
}

// check posts another tool's status.
func (w *world) check(commit, context, state string) {
	w.t.Helper()
	w.api("builder", "POST", "~/statuses/"+commit, fmt.Sprintf(`{"context": %q, "state": %q}`, context, state), nil)
}

// once runs action just before the first request that matches. Its own requests pass unseen.
func (w *world) once(matches func(path, body string) bool, action func()) {
	var hook func(*http.Request)
	hook = func(r *http.Request) {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		if matches(r.URL.Path, string(body)) && w.before.CompareAndSwap(&hook, nil) {
			action()
		}
	}
	w.before.Store(&hook)
}
