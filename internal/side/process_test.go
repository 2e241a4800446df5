package side_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

func TestBuildThenServe(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Scratch = filepath.Join(spec.Scratch, strings.Repeat("too long für a socket ", 6))
		spec.Config.Build = `mkdir -p "my app" ~/mod/a; echo built >"my app/out"; touch ~/mod/a/f; chmod 0 ~/mod/a
			chmod 500 ~/mod; echo "token $TOKEN"`
		spec.BuildEnv = config.ResolvedEnv{Values: map[string]string{"TOKEN": "dummy-value"}, Secrets: []string{"dummy-value"}}
		spec.Config.Process.WorkingDir = "my app"
		spec.Config.Process.Args = []string{":${PORT}", "a b; $HOME"}
		spec.Config.Process.Env = map[string]string{"ADDRESS": ":${PORT}"}
		subject, endpoint := up(t, spec)

		port := endpoint.Origin[strings.LastIndex(endpoint.Origin, ":"):]
		equal(t, "arguments", ask(t, endpoint, "/args", ""), `["`+port+`" "a b; $HOME"]`)
		equal(t, "surroundings", ask(t, endpoint, "/sh", `echo $(cat out) $ADDRESS ${TOKEN-withheld}`), "built "+port+" withheld")
		equal(t, "a large reply", len(ask(t, endpoint, "/sh", `head -c 3000000 /dev/zero`)), 3_000_000)
		must(t, subject.Stop(t.Context()))
		equal(t, "output", subject.Output(), "token ***\nserving\n")
		if _, err := os.Stat(endpoint.Socket); err == nil {
			t.Error("the socket is still there")
		}
	})
}

func TestWhatWasPrintedBeforeAReplyIsInTheOutput(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		subject, endpoint := up(t, spec)
		for i := range 300 {
			line := fmt.Sprint("line", i)
			if ask(t, endpoint, "/print?"+line, ""); !strings.HasSuffix(subject.Output(), line+"\n") {
				t.Fatalf("%s is not there yet", line)
			}
		}
	})
}

func TestRealToolchains(t *testing.T) {
	need.Slow(t)
	for _, row := range []struct{ program, file, source, build, command string }{
		// Bare sockets spare a cold build the compiling of net/http.
		{"go", "main.go", `package main
import s "syscall"
func main() {
	listener, _ := s.Socket(s.AF_INET, s.SOCK_STREAM, 0)
	s.Bind(listener, &s.SockaddrInet4{Port: 8080})
	s.Listen(listener, 8)
	for {
		conn, _, _ := s.Accept(listener)
		if n, _ := s.Read(conn, make([]byte, 4096)); n > 0 {
			s.Write(conn, []byte("HTTP/1.0 200 OK\r\n\r\nhello"))
		}
		s.Close(conn)
	}
}`, "go mod init example && go build -o server .", "./server"},
		{"node", "server.js", `require("http").createServer((q, r) => r.end("hello")).listen(process.env.PORT, "localhost")`,
			"node --check server.js", "node server.js"},
		{"python3", "server.py", `import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200); self.end_headers(); self.wfile.write(b"hello")
http.server.HTTPServer(("", int(os.environ["PORT"])), Handler).serve_forever()`,
			"python3 -m venv --without-pip .venv", ".venv/bin/python server.py"},
	} {
		t.Run(row.program, func(t *testing.T) {
			t.Parallel()
			needSandbox(t)
			need.Program(t, row.program)
			spec := newSpec(t)
			write(t, spec.Tree, row.file, row.source)
			spec.Config.Build, spec.Config.Process.Command, spec.Config.HealthCheck = row.build, row.command, ""
			_, endpoint := up(t, spec)
			equal(t, "reply", ask(t, endpoint, "/", ""), "hello")
		})
	}
}

func TestFailuresOfTheSidesOwnCode(t *testing.T) {
	t.Parallel()
	const short = 300 * time.Millisecond
	for _, row := range []struct {
		name                string
		change              func(*config.Deploy)
		stage               side.Stage
		cause, next, output string
	}{
		{"an early line of the build fails", func(d *config.Deploy) { d.Build = "echo broken >&2\n(exit 4)\ntrue" },
			side.StageBuild, "the build exited with status 4", "output", "broken"},
		{"the build hangs", func(d *config.Deploy) { d.Build, d.BuildTimeout = "sleep 600", short },
			side.StageBuild, "did not finish within 300ms", "build_timeout", ""},
		{"no such program", func(d *config.Deploy) { d.Process.Command = "./absent" },
			side.StageStart, "exited with status 127", "command", "absent"},
		{"no such folder", func(d *config.Deploy) { d.Process.WorkingDir = "absent" },
			side.StageStart, "no working folder", "working_dir", ""},
		{"the service is killed", func(d *config.Deploy) { d.Process.Command = "kill -9 $$" },
			side.StageStart, "killed by SIGKILL", "output", ""},
		{"the service goes to the background", func(d *config.Deploy) { d.Process.Command = "sleep 600 &" },
			side.StageStart, "status 0 before it was ready", "foreground", ""},
		{"the service exits while unhealthy", func(d *config.Deploy) { d.HealthCheck = "/exit" },
			side.StageStart, "exited with status 1", "output", "serving"},
		{"the service never listens",
			func(d *config.Deploy) { d.Process.Command, d.HealthCheck, d.StartupTimeout = "sleep 600", "", short },
			side.StageStart, "nothing listened on port", "$PORT", ""},
		{"the health check redirects", func(d *config.Deploy) { d.HealthCheck, d.HealthTimeout = "/moved", 4*time.Second },
			side.StageStart, "GET /moved answered 302 when health_timeout (4s) ran out", "2xx", "serving"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			bothWays(t, func(t *testing.T, spec side.Spec) {
				row.change(&spec.Config)
				if spec.Config.HealthCheck == "/moved" {
					need.Slow(t) // it waits out the time-out
				}
				_, err := bringUp(t.Context(), newSide(t, spec))
				failure, ok := errors.AsType[*side.Failure](err)
				if !ok {
					t.Fatalf("got %v, want a Failure", err)
				}
				equal(t, "stage", failure.Stage, row.stage)
				contains(t, err.Error(), "baseline", row.cause)
				contains(t, hint.Of(err), row.next)
				contains(t, failure.Output, row.output)
			})
		})
	}
}

func TestBrokenMachineryIsNotTheSidesFault(t *testing.T) {
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Executable = filepath.Join(t.TempDir(), "absent")
		for _, spec.Config.Build = range []string{"true", ""} {
			_, err := bringUp(t.Context(), newSide(t, spec))
			if _, blamed := errors.AsType[*side.Failure](err); blamed || err == nil {
				t.Fatalf("got %v, want an error of the gate's own", err)
			}
			contains(t, err.Error(), "absent")
		}
	})
}

func TestDeadServiceRefusesConnections(t *testing.T) {
	needSandbox(t)
	_, endpoint := up(t, newSpec(t))
	_, _ = request(endpoint, "/exit", "")
	eventually(t, "a refusal", func() bool {
		_, err := request(endpoint, "/health", "")
		return errors.Is(err, syscall.ECONNREFUSED)
	})
}

func TestNoProcessIsLeft(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name, build, command string
		cancel, slow         bool
	}{
		{name: "a build that succeeds", build: detach + "true"},
		{name: "a build that fails", build: detach + "false"},
		{name: "a cancelled build", build: detach + "sleep 600", cancel: true},
		{name: "a service that is stopped", command: detach + helper + " serve"},
		{name: "a service that exits", command: detach + "false"},
		{name: "a cancelled start", command: detach + "sleep 600", cancel: true},
		{name: "a cancelled start that ignores SIGTERM", command: detach + "trap '' TERM; sleep 600", cancel: true, slow: true},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			if row.slow {
				need.Slow(t)
			}
			bothWays(t, func(t *testing.T, spec side.Spec) {
				held := newLockFile(t, spec.Tree)
				spec.Config.Build = row.build
				if row.command != "" {
					spec.Config.Process.Command = row.command
				}
				subject := newSide(t, spec)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				ended := make(chan error, 1)
				go func() {
					_, err := bringUp(ctx, subject)
					ended <- err
				}()
				eventually(t, "the straggler's start", func() bool { return strings.Contains(subject.Output(), "detached") })
				if row.cancel {
					equal(t, "the straggler is alive", held.try() != nil, true)
					cancel()
				}
				equal(t, "reported as cancelled", errors.Is(<-ended, context.Canceled), row.cancel)
				must(t, subject.Stop(ctx))
				equal(t, "the lock after Stop", held.try(), nil)
			})
		})
	}
}

func TestExternal(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/health" || asked.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	spec := newSpec(t)
	spec.Config.Backend, spec.Endpoint = config.BackendExternal, server.URL+"/"
	spec.Restartable = true
	subject, endpoint := up(t, spec)
	equal(t, "endpoint", endpoint, side.Endpoint{Origin: server.URL})
	equal(t, "health checks", asked.Load(), 3)
	must(t, subject.Running(t.Context()))
	_, startErr := subject.Start(t.Context())
	_, runErr := subject.Run(t.Context(), side.Command{Line: "true"})
	_, filesErr := subject.Files(t.Context(), "*")
	for name, err := range map[string]error{"a second Start": startErr, "Run": runErr, "Files": filesErr} {
		equal(t, name+" is unsupported", errors.Is(err, errors.ErrUnsupported), true)
	}
	spec.Config.HealthCheck = ""
	up(t, spec)

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	spec.Endpoint = "http://" + silent.Addr().String()
	spec.Config.HealthCheck, spec.Config.StartupTimeout = "/health", 100*time.Millisecond
	_, err = bringUp(t.Context(), newSide(t, spec))
	if _, ok := errors.AsType[*side.Failure](err); !ok {
		t.Fatalf("got %v, want a Failure", err)
	}
	contains(t, err.Error()+hint.Of(err), "got no answer when startup_timeout", spec.Endpoint)

	for _, spec.Endpoint = range []string{"", silent.Addr().String(), server.URL + "/path"} {
		_, err := side.New(spec)
		contains(t, hint.Of(err), "--pr-endpoint")
	}
}

func TestAHealthCheckFollowsNoRedirect(t *testing.T) {
	routes := http.NewServeMux()
	routes.Handle("/health", http.RedirectHandler("/fine", http.StatusFound))
	routes.HandleFunc("/fine", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(routes)
	defer server.Close()
	spec := newSpec(t)
	spec.Config.Backend, spec.Endpoint = config.BackendExternal, server.URL
	_, err := newSide(t, spec).Answering(t.Context())
	contains(t, fmt.Sprint(err), "did not stay up: GET /health answered 302")
}

func TestUnknownBackendIsRefused(t *testing.T) {
	_, err := side.New(side.Spec{Config: config.Deploy{Backend: "cloud"}})
	contains(t, fmt.Sprint(err), `unknown backend "cloud"`)
}
