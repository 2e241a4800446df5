package intake_test

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/app/internal/intake"
	"github.com/sigil-ci/sigil-ci/app/internal/store"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
	"github.com/sigil-ci/sigil-ci/internal/test/postgres"
)

const secret = "It's a Secret to Everybody"

func handler(add func(context.Context, ...store.Job) error) intake.Handler {
	return intake.Handler{
		Secret: []byte(secret), AppID: 77, Serves: func(owner string) bool { return owner != "stranger" },
		Add: add, Log: slog.New(slog.DiscardHandler), Count: func(string) {},
	}
}

func sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func post(h http.Handler, event, signature string, body io.Reader) int {
	request, reply := httptest.NewRequest(http.MethodPost, "/webhook", body), httptest.NewRecorder()
	request.Header = http.Header{"X-Github-Event": {event}, "X-Hub-Signature-256": {signature}}
	h.ServeHTTP(reply, request)
	return reply.Code
}

// deliver returns the status, and the kind of work that was stored.
func deliver(event string, body []byte) (status int, job store.Job) {
	keep := func(_ context.Context, jobs ...store.Job) error {
		job = jobs[0]
		return nil
	}
	status = post(handler(keep), event, sign(body), bytes.NewReader(body))
	return status, job
}

const repository = `"repository": {"id": 7, "full_name": "acme/api", "default_branch": "main"}`

func TestAnswers(t *testing.T) {
	failing := handler(func(context.Context, ...store.Job) error { return errors.New("the disk is full") })
	const vector = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	opened := []byte(`{"action": "opened", "pull_request": {"number": 1}, ` + repository + `}`)
	for name, c := range map[string][2]int{
		// GitHub's own test vector: the signature is right, and the body is no event.
		"the vector":    {post(failing, "ping", vector, strings.NewReader("Hello, World!")), 400},
		"no signature":  {post(failing, "pull_request", "", bytes.NewReader(opened)), 401},
		"not stored":    {post(failing, "pull_request", sign(opened), bytes.NewReader(opened)), 503},
		"too large":     {post(failing, "push", sign(nil), bytes.NewReader(make([]byte, intake.MaxBody+1))), 413},
		"large, unsaid": {post(failing, "push", sign(nil), io.MultiReader(bytes.NewReader(make([]byte, intake.MaxBody+1)))), 413},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %d, want %d", name, c[0], c[1])
		}
	}
}

func TestWhatEventsAskFor(t *testing.T) {
	sha := strings.Repeat("a", 40)
	for _, c := range []struct {
		event, members string
		want           reconcile.Kind
	}{
		{"push", `"ref": "refs/heads/main"`, reconcile.SweepAll},
		{"push", `"ref": "refs/heads/sigil/ledger"`, reconcile.Nothing},
		{"check_run", `"action": "completed", "check_run": {"head_sha": "` + sha + `", "app": {"id": 5}}`, reconcile.RefreshCommit},
		{"check_run", `"action": "completed", "check_run": {"head_sha": "` + sha + `", "app": {"id": 77}}`, reconcile.Nothing},
		{"check_suite", `"action": "rerequested", "check_suite": {"head_sha": "` + sha + `",
			"head_branch": "gh-readonly-queue/a/b/pr-1-abc", "app": {"id": 77}}`, reconcile.JudgeGroup},
		{"status", `"state": "success", "description": "sigil: ALLOW", "sha": "` + sha + `"`, reconcile.Nothing},
		{"installation", `"installation": {"account": {"login": "stranger"}}`, reconcile.Nothing},
	} {
		if status, job := deliver(c.event, []byte("{"+c.members+", "+repository+"}")); status/100 != 2 || job.Work.Kind != c.want {
			t.Errorf("%s %s: %d, %+v", c.event, c.members, status, job)
		}
	}
}

func TestGitHubsOwnPayloads(t *testing.T) {
	ghspec.Need(t)
	for name, want := range map[string]reconcile.Kind{
		"check_run.rerequested": reconcile.JudgeCommit, "check_suite.rerequested": reconcile.JudgeCommit,
		"check_suite.requested": reconcile.Nothing,
		"installation.created":  store.Discover, "installation.deleted": store.Discover, "installation_repositories.added": store.Discover,
		"issue_comment.created": reconcile.Nothing, "merge_group.checks_requested": reconcile.JudgeGroup, "ping": reconcile.Nothing,
		"pull_request.opened": reconcile.JudgePull, "pull_request.synchronize": reconcile.JudgePull,
		"pull_request.ready_for_review": reconcile.JudgePull,
		"pull_request.closed":           reconcile.RecordOutcomes, "pull_request_review.submitted": reconcile.RefreshPull,
		"pull_request_review.dismissed": reconcile.RefreshPull,
	} {
		body, err := os.ReadFile(filepath.Join(os.Getenv("SIGIL_GITHUB_SPEC"), "webhooks", name+".json"))
		if status, job := deliver(strings.Split(name, ".")[0], body); err != nil || status/100 != 2 || job.Work.Kind != want {
			t.Errorf("%s: %v, %d, %+v", name, err, status, job)
		}
	}
}

// BenchmarkGoalIntake compares, over HTTP, the intake with a handler that only checks the signature and commits one row.
func BenchmarkGoalIntake(b *testing.B) {
	// A pull request's event has some 25 KB, nearly all of it short fields.
	fields := strings.Repeat(`"some_url": "https://api.github.example/repos/acme/api/things{/number}", `, 330)
	body := []byte(`{"action": "opened", "pull_request": {` + fields + `"number": 1}, ` + repository + `}`)
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		b.Run(database, func(b *testing.B) {
			address := ""
			if database != "SQLite" {
				address = postgres.NewDatabase(b)
			}
			s, err := store.Open(b.Context(), address, b.TempDir(), slog.New(slog.DiscardHandler))
			if err == nil {
				defer s.Close()
				_, err = s.DB.Exec("CREATE TABLE plain (delivery TEXT PRIMARY KEY)")
			}
			if err != nil {
				b.Fatal(err)
			}
			ours := httptest.NewServer(handler(s.Add))
			defer ours.Close()
			plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				got, _ := io.ReadAll(r.Body)
				if hmac.Equal([]byte(sign(got)), []byte(r.Header.Get("X-Hub-Signature-256"))) {
					if _, err := s.DB.ExecContext(r.Context(), "INSERT INTO plain VALUES ($1)", time.Now().String()); err == nil {
						w.WriteHeader(http.StatusAccepted)
					}
				}
			}))
			defer plain.Close()
			signature := sign(body)
			var spent [2]time.Duration
			for b.Loop() {
				for i, server := range []*httptest.Server{ours, plain} {
					request, _ := http.NewRequest(http.MethodPost, server.URL, bytes.NewReader(body))
					request.Header = http.Header{"X-Github-Event": {"pull_request"}, "X-Hub-Signature-256": {signature}}
					began := time.Now()
					response, err := http.DefaultClient.Do(request)
					if err != nil || response.StatusCode != http.StatusAccepted {
						b.Fatal(response, err)
					}
					_, _ = io.Copy(io.Discard, response.Body)
					response.Body.Close()
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(float64(b.N)/spent[0].Seconds(), "deliveries/s")
			b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "of-plain-rate")
		})
	}
}

// Property: an unsigned delivery is refused, a signed one never gets a server error,
// and only one that is accepted stores work, for a served owner.
func FuzzDelivery(f *testing.F) {
	f.Add("pull_request", `{"action": "opened", "pull_request": {"number": 1}, `+repository+`}`)
	f.Add("merge_group", `{"action": "checks_requested", "merge_group": {"head_sha": "`+strings.Repeat("a", 40)+`", `+
		`"base_ref": "refs/heads/main"}, `+repository+`}`)
	f.Add("issue_comment", `{"issue": {"number": 2, "pull_request": {}}, "comment": {"body": "/sigil rerun"}, `+repository+`}`)
	f.Add("installation", `{"installation": {"account": {"login": "stranger"}}, "repository": null}`)
	f.Fuzz(func(t *testing.T, event, body string) {
		storing := handler(func(context.Context, ...store.Job) error { return nil })
		if status := post(storing, event, sign([]byte(body+" ")), strings.NewReader(body)); status != http.StatusUnauthorized {
			t.Errorf("a wrong signature got %d", status)
		}
		status, job := deliver(event, []byte(body))
		stored, inRepository := job.Work.Kind != reconcile.Nothing, job.RepoID > 0 && !strings.HasPrefix(job.Repo, "stranger/")
		if status >= 500 || stored != (status == http.StatusAccepted) || stored && !inRepository && job.Work.Kind != store.Discover ||
			job.Work.Pull < 0 || strings.HasPrefix(job.Work.Commit, "-") {
			t.Errorf("got %d and %+v", status, job)
		}
	})
}
