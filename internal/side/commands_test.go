package side_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func runBeside(t *testing.T, subject side.Side, service side.Endpoint, line string) side.Result {
	t.Helper()
	result, err := subject.Run(t.Context(), side.Command{Line: line, Service: &service})
	must(t, err)
	return result
}

func TestACommandReachesItsService(t *testing.T) {
	t.Parallel()
	const get = helper + ` get "$SIGIL_ENV_URL/args"`
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Config.Process.Args = []string{"mine"}
		subject, endpoint := up(t, spec)
		equal(t, "the reply", runBeside(t, subject, endpoint, get).Output, `["mine"]`)
		equal(t, "a command that has no service", run(t, subject, "echo ${SIGIL_ENV_URL-unset}").Output, "unset\n")
	})
	t.Run("from outside a sandbox, through a socket", func(t *testing.T) {
		needSandbox(t)
		_, endpoint := up(t, newSpec(t))
		spec := newSpec(t)
		spec.Config.Isolation = config.IsolationNone
		equal(t, "the reply", runBeside(t, built(t, spec), endpoint, get).Output, "[]")
	})
}

func TestACommandReachesNothingButItsService(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	other, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer other.Close()
	spec := newSpec(t)
	spec.Config.Network = config.NetworkHost
	subject, endpoint := up(t, spec)
	equal(t, "the origin", runBeside(t, subject, endpoint, `printf %s "$SIGIL_ENV_URL"`).Output, endpoint.Origin)
	equal(t, "the service", runBeside(t, subject, endpoint, helper+` get "$SIGIL_ENV_URL/args"`).Output, "[]")
	equal(t, "another port", runBeside(t, subject, endpoint, fmt.Sprintf("%s dial tcp %s", helper, other.Addr())).Status, 1)
	equal(t, "the service, later and unasked", run(t, subject, helper+" get "+endpoint.Origin+"/args").Status, 1)
}

func TestAnExternalSideRunsCommandsInItsFiles(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				http.Redirect(w, r, "http://"+r.Host+"/here", http.StatusFound)
			}
			fmt.Fprint(w, r.Host, r.URL.Path)
		}))
		defer server.Close()
		host := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1) // a name is not tunnelled
		spec.Config.Backend, spec.Config.Build, spec.Endpoint = config.BackendExternal, "echo built >made", "http://"+host
		spec.Commands, spec.Restartable = true, true
		subject, endpoint := up(t, spec)
		equal(t, "the reply", runBeside(t, subject, endpoint, helper+` get "$SIGIL_ENV_URL/moved"; echo ran >made`).Output, host+"/here")
		equal(t, "the files", files(t, subject, "*"), "made=ran")
		_, err := subject.Answering(t.Context())
		must(t, errors.Join(err, subject.Running(t.Context())))
		_, err = subject.Start(t.Context())
		equal(t, "a fresh start is unsupported", errors.Is(err, errors.ErrUnsupported), true)
		must(t, subject.Reset(t.Context()))
		equal(t, "the files after a reset", files(t, subject, "*"), "made=built")
	})
}

func TestBackendNoneRunsCommandsAndStartsNothing(t *testing.T) {
	t.Parallel()
	for isolation, folder := range map[config.Isolation]string{config.IsolationSandbox: "/sigil/src", config.IsolationNone: ""} {
		t.Run(string(isolation), func(t *testing.T) {
			spec := newSpec(t)
			if spec.Config.Backend, spec.Config.Isolation = config.BackendNone, isolation; folder == "" {
				folder = spec.Tree
			} else {
				needSandbox(t)
			}
			subject := built(t, spec)
			contains(t, run(t, subject, "pwd").Output, folder)
			_, err := subject.Start(t.Context())
			refused(t, err, `backend = "none" starts none`)
		})
	}
}

func TestResetEndsTheServiceAndRestoresTheBuild(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Config.Build, spec.Restartable = "echo 1 >a; echo 2 >b", true
		subject, endpoint := up(t, spec)
		run(t, subject, "echo 3 >a; echo 4 >c; touch ~/mark")
		must(t, subject.Reset(t.Context()))
		if _, err := request(endpoint, "/health", ""); err == nil {
			t.Error("the service still answers")
		}
		must(t, subject.Remove(t.Context(), "b"))
		must(t, subject.Reset(t.Context()))
		equal(t, "the files", files(t, subject, "*"), "a=1 b=2")
		equal(t, "the home", run(t, subject, "test -e ~/mark").Status, 1)
	})
	spec := newSpec(t)
	spec.Unconfined = true
	subject := built(t, spec)
	must(t, subject.Reset(t.Context()))
	run(t, subject, "true")
	refused(t, subject.Reset(t.Context()), "not restartable")
}

func TestRemoveFollowsNoLinkOutOfTheTree(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.Unconfined = true
	outside := write(t, t.TempDir(), "kept.xml", "dummy")
	subject := built(t, spec)
	equal(t, "status", run(t, subject, fmt.Sprintf(`mkdir -p out/deep; touch out/a.xml out/deep/b.xml out/c.txt
		ln -s %q out/link.xml; ln -s %q away; ln -s c.txt out/inner.xml`, outside, filepath.Dir(outside))).Status, 0)
	for _, glob := range []string{"away/*", "away/kept.xml", "../*/*.xml", outside} {
		refused(t, subject.Remove(t.Context(), glob), "escapes")
	}
	must(t, errors.Join(subject.Remove(t.Context(), "**/*.xml"), subject.Remove(t.Context(), "absent/*")))
	equal(t, "what is left", run(t, subject, "find . ! -type d | sort").Output, "./away\n./out/c.txt\n")
	_, err := os.Stat(outside)
	must(t, err)
}

func TestMaskHidesEachLineOfASecret(t *testing.T) {
	t.Parallel()
	spec := newSpec(t)
	spec.BuildEnv.Secrets = []string{"dummy-one", "dummy-two\ndummy-three\n"}
	equal(t, "masked", newSide(t, spec).Mask("a dummy-one, dummy-three \xff"), "a ***, *** \uFFFD")
}
