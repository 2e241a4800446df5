package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/keys"
	"github.com/sigil-ci/sigil-ci/internal/testkit/ghspec"
	"github.com/sigil-ci/sigil-ci/twins"
)

// files maps paths to contents. The content deleted removes a file.
type files map[string]string

const deleted = "\x00deleted"

const configPath = ".sigil/sigil.toml"

// The settings of [policy.api] that most tests want. Five merges make MEDIUM.
const (
	shadowPolicy = "[policy.api]\nmode = \"shadow\"\nwindow = 1\nsettle = \"0s\"\n"
	autoPolicy   = "[policy.api]\nmode = \"auto\"\nwindow = 1\nsettle = \"0s\"\n"
)

// deployConfig runs testdata/service. Lines in extra go into [deploy].
func deployConfig(extra string) string {
	if noSandbox != nil && !strings.Contains(extra, "isolation") {
		extra += "\nisolation = \"none\""
	}
	return fmt.Sprintf("[deploy]\nbackend = \"process\"\nhealth_check = \"/health\"\ntoolchains = [%q]\nprocess.command = %q\n%s\n", filepath.Dir(servicePath), servicePath, extra)
}

// checks returns a scenario that expects 200 from a route.
func checks(route, priority string) string {
	return fmt.Sprintf("return {\n  priority = %q,\n  run = function()\n    expect(sigil.get(\"/%s\").status == 200)\n  end,\n}\n", priority, route)
}

// project returns the service "api" with the routes and scenarios r1 to rN; r1 is P0.
// tables follows [deploy] in its config.
func project(scenarios int, tables string) files {
	tree := files{configPath: deployConfig("") + tables}
	for i := 1; i <= scenarios; i++ {
		name := fmt.Sprint("r", i)
		tree["routes/"+name+".json"], tree["scenarios/api/"+name+".lua"] = "{}", checks(name, map[bool]string{true: "P0", false: "P1"}[i == 1])
	}
	return tree
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// breaking makes routes answer 500.
func breaking(routes ...string) files {
	change := files{}
	for _, name := range routes {
		change["routes/"+name+".json"] = `{"then": 500}`
	}
	return change
}

// world is one twin with the repository acme/api, and a clone for the gate.
type world struct {
	t testing.TB
	// url is the twin's, and repo the repository's "owner/name".
	url, repo string
	trunk     string
	// clone is where commands run; desk is the bare repository that people push from.
	clone, desk string
	// env is what commands get besides PATH; tmp is their TMPDIR.
	env      map[string]string
	tmp      string
	identity *keys.Identity
	// ahead is how far the twin's clock, and the gate's, is ahead of the machine's.
	ahead  *atomic.Int64
	serial int
	// before, if set, sees each request first. It may call the twin itself.
	before atomic.Pointer[func(*http.Request)]
}

func newWorld(t testing.TB, tree files) *world {
	return newWorldOn(t, "main", must(keys.Generate()), tree)
}

func newWorldOn(t testing.TB, trunk string, identity *keys.Identity, tree files) *world {
	t.Helper()
	// The name is short, as a Unix socket's path must be.
	root := must(os.MkdirTemp("", "e2e"))
	t.Cleanup(func() { os.RemoveAll(root) })
	w := &world{t: t, ahead: new(atomic.Int64), repo: "acme/api", trunk: trunk, identity: identity, desk: filepath.Join(root, "desk"), tmp: filepath.Join(root, "tmp")}
	home := filepath.Join(root, "home")
	for _, dir := range []string{w.desk, w.tmp, home} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	twin := must(twins.New(twins.Options{Dir: filepath.Join(root, "twin"), Now: w.now}))
	checked := ghspec.Check(t, twin)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if hook := w.before.Load(); hook != nil {
			(*hook)(r)
		}
		checked.ServeHTTP(rw, r)
	}))
	t.Cleanup(func() {
		if err := twin.Close(); err != nil {
			t.Error(err)
		}
		server.Close()
	})
	w.url = server.URL
	w.env = map[string]string{"GITHUB_API_URL": w.url, "AGE_KEY": identity.FileText(), "HOME": home, "TMPDIR": w.tmp, "GIT_CONFIG_NOSYSTEM": "1"}
	w.api("maintainer", "POST", "/orgs/acme/repos", fmt.Sprintf(`{"name": "api", "default_branch": %q}`, trunk), nil)
	w.env["GITHUB_TOKEN"] = w.token(`"contents": "write", "statuses": "write", "pull_requests": "write", "checks": "read"`)
	w.git(w.desk, "init", "--bare", "--template=")
	w.commit(trunk, "", tree)
	w.clone = w.freshClone()
	return w
}

// sibling creates another private repository of the same twin. It has no clone.
func (w *world) sibling(name string, tree files) *world {
	s := &world{t: w.t, url: w.url, repo: name, trunk: "main", desk: w.desk, env: w.env, tmp: w.tmp, ahead: w.ahead}
	owner, name, _ := strings.Cut(name, "/")
	s.desk = must(os.MkdirTemp(filepath.Dir(w.desk), "desk"))
	s.git(s.desk, "init", "--bare", "--template=")
	s.api("maintainer", "POST", "/orgs/"+owner+"/repos", fmt.Sprintf(`{"name": %q, "private": true}`, name), nil)
	s.commit(s.trunk, "", tree)
	return s
}

func (w *world) now() time.Time            { return time.Now().Add(w.clockAhead()) }
func (w *world) clockAhead() time.Duration { return time.Duration(w.ahead.Load()) }
func (w *world) pass(time time.Duration)   { w.ahead.Add(int64(time)) }

// token mints a workflow's token with the given members of its permissions object.
func (w *world) token(permissions string) string {
	var minted struct{ Token string }
	w.api("maintainer", "POST", "/__twin/tokens", fmt.Sprintf(`{"repository": %q, "permissions": {%s}}`, w.repo, permissions), &minted)
	return minted.Token
}

// freshClone returns a new clone, which holds no credentials.
func (w *world) freshClone(flags ...string) string {
	dir := must(os.MkdirTemp(filepath.Dir(w.desk), "clone"))
	w.git(dir, slices.Concat([]string{"clone", "--template="}, flags, []string{w.pushURL(), "."})...)
	writeFiles(w.t, dir, files{".git/config": strings.Replace(readFile(dir, ".git/config"), "x:twin-maintainer@", "", 1)})
	return dir
}

// pushURL is the repository's address, with the maintainer's credentials.
func (w *world) pushURL() string {
	return strings.Replace(w.url, "://", "://x:twin-maintainer@", 1) + "/" + w.repo + ".git"
}

func (w *world) git(dir string, args ...string) string {
	w.t.Helper()
	return w.gitInput(dir, "", args...)
}

func (w *world) gitInput(dir, stdin string, args ...string) string {
	w.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("git", append([]string{"-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.env["HOME"], "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// tip fetches a branch to the desk and returns its commit.
func (w *world) tip(branch string) string {
	w.t.Helper()
	w.git(w.desk, "fetch", "--quiet", w.pushURL(), "+refs/heads/"+branch+":refs/seen/"+branch)
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(w.desk, "refs/seen", branch)))))
}

// commit makes change on top of parent (a commit on the desk, or "") and force-pushes it as branch.
func (w *world) commit(branch, parent string, change files) string {
	w.t.Helper()
	return w.commitSaying(branch, parent, "", change)
}

func (w *world) commitSaying(branch, parent, message string, change files) string {
	w.t.Helper()
	w.serial++
	if message == "" {
		message = fmt.Sprint("Change ", w.serial)
	}
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/made/%d\nmark :1\ncommitter author <author@example.com> %d +0000\ndata %d\n%s\n", w.serial, w.now().Unix(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for path, content := range change {
		if content == deleted {
			fmt.Fprintf(&stream, "D %s\n", path)
		} else {
			fmt.Fprintf(&stream, "M %s inline %s\ndata %d\n%s\n", map[bool]string{true: "100755", false: "100644"}[strings.HasPrefix(content, "#!")], path, len(content), content)
		}
	}
	commit := w.gitInput(w.desk, stream.String()+"\nget-mark :1\n", "fast-import", "--quiet")
	w.git(w.desk, "push", "--quiet", "--force", w.pushURL(), commit+":refs/heads/"+branch)
	return commit
}

// land commits straight to the default branch.
func (w *world) land(change files) string {
	w.t.Helper()
	return w.commit(w.trunk, w.tip(w.trunk), change)
}

// try calls the twin as a user. A path that starts with ~ is under the repository.
func (w *world) try(login, method, path, body string) (status int, reply []byte) {
	w.t.Helper()
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		path = "/repos/" + w.repo + rest
	}
	request := must(http.NewRequest(method, w.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer twin-"+login)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		w.t.Fatalf("%s %s: %v", method, path, err)
	}
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

// api is try for a call that must succeed. It decodes the reply into into, unless that is nil.
func (w *world) api(login, method, path, body string, into any) {
	w.t.Helper()
	status, reply := w.try(login, method, path, body)
	if status >= http.StatusMultipleChoices {
		w.t.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	if into != nil {
		if err := json.Unmarshal(reply, into); err != nil {
			w.t.Fatalf("%s %s: %v in %s", method, path, err, reply)
		}
	}
}
