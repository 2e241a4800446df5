package side_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func TestWhatASideCanReach(t *testing.T) {
	needSandbox(t)
	t.Setenv("DUMMY_TOKEN", "dummy")
	key := write(t, t.TempDir(), "key.txt", "dummy")
	clone := t.TempDir()
	gitFile := write(t, clone, ".git/config", "dummy")
	write(t, clone, "bin/tool", "")
	t.Setenv("PATH", clone+":"+filepath.Join(clone, "bin")+":"+os.Getenv("PATH"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	otherSpec := newSpec(t)
	otherFile := write(t, otherSpec.Tree, "file", "")
	_, other := up(t, otherSpec)

	look := fmt.Sprintf(`reached=
		try() { name=$1; shift; if "$@" >/dev/null 2>&1; then reached="$reached $name"; fi; }
		try token printenv DUMMY_TOKEN
		try key cat %q
		try git cat %q
		try other-files cat %q
		try other-service %s dial unix %q
		try listener %[4]s dial tcp %[6]s
		try gate kill -0 %d
		echo "reached:$reached."`, key, gitFile, otherFile, helper, other.Socket, listener.Addr(), os.Getpid())
	if os.Getpid() < 100 {
		look = strings.Replace(look, "try gate", ": ", 1) // the sandbox has such a process of its own
	}
	reach := func(change func(*side.Spec)) (build, service string) {
		spec := newSpec(t)
		spec.Config.Build, spec.Hidden = look, []string{clone}
		change(&spec)
		subject, endpoint := up(t, spec)
		build, _, _ = strings.Cut(subject.Output(), "\n")
		return build, ask(t, endpoint, "/sh", look)
	}

	build, service := reach(func(*side.Spec) {})
	equal(t, "the build", build, "reached:.")
	equal(t, "the service", service, "reached:.")

	build, service = reach(func(s *side.Spec) {
		s.Config.Network, s.Config.BuildNetwork = config.NetworkHost, config.BuildNetworkHost
	})
	equal(t, "a build on the host's network", build, "reached: listener.")
	equal(t, "a service on the host's network", service, "reached: listener.")

	// This shows that the probes can succeed.
	_, service = reach(func(s *side.Spec) { s.Config.Isolation = config.IsolationNone })
	contains(t, service, "reached: key git other-files other-service listener")
}

func TestSidesLookAlike(t *testing.T) {
	needSandbox(t)
	const look = `pwd; id; uname -n; env | sort; ls -A / /sigil ~; cat /proc/1/cmdline`
	baseline, pr := newSpec(t), newSpec(t)
	baseline.WriteCache, pr.Name = true, "pull request"
	_, first := up(t, baseline)
	_, second := up(t, pr)
	equal(t, "origin", first.Origin, second.Origin)
	seen := ask(t, first, "/sh", look)
	contains(t, seen, "/sigil/src", "uid=1000(sigil)", "PORT=8080")
	equal(t, "surroundings", ask(t, second, "/sh", look), seen)
}

func TestOnlyTrustedBuildsWriteTheCache(t *testing.T) {
	bothWays(t, func(t *testing.T, first side.Spec) {
		cacheDir := t.TempDir()
		run := func(trusted bool, name, end string) (found string) {
			spec := newSpec(t)
			spec.Unconfined, spec.CacheDir, spec.WriteCache = first.Unconfined, cacheDir, trusted
			spec.Config.Cache = []config.HomePath{".cache/tool"}
			spec.Config.Build = "mkdir -p ~/.cache/tool; cd ~/.cache/tool; touch log; echo $(cat log); echo " + name + " >>log; " + end
			subject := newSide(t, spec)
			endpoint, err := bringUp(t.Context(), subject)
			equal(t, name+" came up", err == nil, end == "true")
			if err == nil {
				contains(t, ask(t, endpoint, "/sh", "cd ~/.cache/tool; echo service >>log; cat log"), name+"\nservice")
			}
			must(t, subject.Stop(t.Context()))
			found, _, _ = strings.Cut(subject.Output(), "\n")
			return found
		}
		equal(t, "at first", run(true, "one", "true"), "")
		equal(t, "after a trusted build", run(false, "pr", "true"), "one")
		equal(t, "after a pull request's build", run(true, "broken", "false"), "one")
		equal(t, "after a failed build", run(true, "two", "true"), "one")
		equal(t, "after a second trusted build", run(false, "pr", "true"), "one two")
	})
}

func TestCleanupFollowsNoLink(t *testing.T) {
	bothWays(t, func(t *testing.T, spec side.Spec) {
		outside := t.TempDir()
		kept := write(t, outside, "kept", "")
		spec.Config.Build = fmt.Sprintf("mkdir d; ln -s %q d/link; ln -s %[1]q ~/link; chmod 500 d .", outside)
		subject := newSide(t, spec)
		must(t, subject.Build(t.Context()))
		must(t, subject.Stop(t.Context()))
		_, err := os.Stat(kept)
		must(t, err)
	})
}
