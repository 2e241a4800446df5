package probe_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/sandbox"
	"github.com/sigil-ci/sigil-ci/internal/check/coverage/source"
	"github.com/sigil-ci/sigil-ci/internal/check/probe"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// A project is files by their paths. Each line of a watched file says what is expected of it: it ends
// with the comment "ran" or "unrun", or with "any" if it does not matter, or else must not be listed.
type project struct {
	files          map[string]string
	watched        []string
	build, service string
	confined       bool
	// isChanged picks the statements to confirm. Without it, all are.
	isChanged func(*source.Unit) bool
}

func noStatement(*source.Unit) bool { return false }

// A subject is a built side with its probe.
type subject struct {
	*testing.T
	project
	side  side.Side
	probe *probe.Probe
	spec  side.Spec
	// installed is the probe that the side uses now.
	installed *placed
	// env is given to the build and to commands.
	env map[string]string
}

// placed is a probe that says where it is installed.
type placed struct {
	*probe.Probe
	places side.Places
}

func (p *placed) Install(places side.Places) error {
	p.places = places
	return p.Probe.Install(places)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bothWays(t *testing.T, p project, test func(*subject)) {
	for name, confined := range map[string]bool{"confined": true, "unconfined": false} {
		t.Run(name, func(t *testing.T) {
			p := p
			if p.confined = confined; confined {
				need.Slow(t)
				if err := sandbox.Probe(t.Context()); err != nil {
					need.Skip(t, err.Error())
				}
			}
			test(build(t, p))
		})
	}
}

func build(t *testing.T, p project) *subject {
	t.Helper()
	settings := "[deploy]\nbackend = 'none'\n"
	if p.service != "" {
		settings = fmt.Sprintf("[deploy]\nbackend = 'process'\nhealth_check = '/'\nhealth_timeout = 120\nprocess.command = %q\n", p.service)
	}
	c, err := config.Parse(fmt.Appendf(nil, "%sbuild = %q\n", settings, "true\n"+p.build))
	must(t, err)
	s := &subject{T: t, project: p, env: map[string]string{}}
	s.spec = side.Spec{
		Config: *c.Deploy, Name: "change", Restartable: true, Unconfined: !p.confined,
		Tree: filepath.Join(t.TempDir(), "the trée"), Scratch: filepath.Join(t.TempDir(), "scrätch pad"),
	}
	must(t, os.Mkdir(s.spec.Scratch, 0o700))
	for name, text := range p.files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(s.spec.Tree, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(s.spec.Tree, name), []byte(text), 0o700))
	}
	sources := map[string][]byte{}
	for _, name := range p.watched {
		sources[name] = []byte(p.files[name])
	}
	if p.files["go.mod"] != "" {
		s.shareGoCache()
	}
	s.probe = probe.New(sources)
	changed := map[string][]*source.Unit{}
	for _, name := range p.watched {
		for u := range source.Parse(name, sources[name]).Root.Inside() {
			if p.isChanged == nil || p.isChanged(u) {
				changed[name] = append(changed[name], u)
			}
		}
	}
	s.probe.Confirm(changed)
	s.installed = &placed{Probe: s.probe}
	s.spec.Probe, s.spec.BuildEnv.Values = s.installed, s.env
	s.side, err = side.New(s.spec)
	must(t, err)
	t.Cleanup(func() { must(t, s.side.Stop(t.Context())) })
	if err := s.side.Build(t.Context()); err != nil {
		t.Fatalf("%v\n%s", err, s.side.Output())
	}
	return s
}

// run returns the output of a line that must succeed.
func (s *subject) run(line string) string {
	s.Helper()
	result, err := s.side.Run(s.Context(), side.Command{Line: line, Env: s.env})
	must(s.T, err)
	if result.Status != 0 {
		s.Fatalf("%s: status %d\n%s", line, result.Status, result.Output)
	}
	return result.Output
}

// serve starts the service, asks for some paths, and ends it.
func (s *subject) serve(paths ...string) {
	s.Helper()
	endpoint, err := s.side.Start(s.Context())
	if err != nil {
		s.Fatalf("%v\n%s", err, s.side.Output())
	}
	transport := &http.Transport{DisableKeepAlives: true}
	if endpoint.Socket != "" {
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", endpoint.Socket) }
	}
	for _, path := range paths {
		// A path may crash the service.
		if reply, err := (&http.Client{Transport: transport}).Get(endpoint.Origin + path); err == nil {
			_, _ = io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
		}
	}
	must(s.T, s.side.Reset(s.Context()))
}

var expectation = regexp.MustCompile(`(?://|#) (ran|unrun|any)\r?$`)

// expectLines checks that files loaded, and ran as their comments say.
func (s *subject) expectLines(names ...string) {
	s.Helper()
	for _, name := range names {
		file, measured := s.probe.Profile()[name]
		if !measured || !file.Loaded {
			s.Errorf("%s: measured %t, loaded %t", name, measured, file.Loaded)
			continue
		}
		for i, text := range strings.Split(s.files[name], "\n") {
			got, want := "unlisted", "unlisted"
			if ran, listed := file.Lines[i+1]; listed {
				got = map[bool]string{true: "ran", false: "unrun"}[ran]
			}
			if found := expectation.FindStringSubmatch(text); found != nil {
				want = found[1]
			}
			if got != want && want != "any" {
				s.Errorf("%s:%d is %s, want %s: %s", name, i+1, got, want, text)
			}
		}
	}
}

// expectState checks that files are "loaded", "not loaded" or "unmeasured".
func (s *subject) expectState(want string, names ...string) {
	s.Helper()
	for _, name := range names {
		got := "unmeasured"
		if file, measured := s.probe.Profile()[name]; measured {
			got = map[bool]string{true: "loaded", false: "not loaded"}[file.Loaded]
		}
		if got != want {
			s.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

// each runs lines, and checks after every one what it alone has recorded.
func (s *subject) each(lines map[string]string, check func(*subject)) {
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		s.Run(name, func(t *testing.T) {
			inner := *s
			inner.T = t
			defer s.probe.Checkpoint()()
			inner.run(lines[name])
			check(&inner)
			must(t, s.probe.Missing([]string{lines[name]}))
		})
	}
}

// testdata returns the files of a folder there.
func testdata(t *testing.T, name string) map[string]string {
	files, root := map[string]string{}, filepath.Join("testdata", name)
	must(t, filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		files[strings.TrimSuffix(strings.TrimPrefix(path, root+"/"), ".txt")] = string(text)
		return err
	}))
	return files
}
