package side_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

var twoStubs = []config.StubName{"payments", "mail-out"}

// noScenario is what the payments stub says when nobody answers for it.
const noScenario = "sigil-ci: no scenario is running, so the stub payments has no reply"

// answerAs has a side's stubs say who they are, and what they were asked for.
func answerAs(t *testing.T, endpoint side.Endpoint, who string) (stop func()) {
	t.Helper()
	stop, err := stub.Answer(endpoint.Stubs.Socket, func(call stub.Call) stub.Reply {
		return stub.Reply{Status: http.StatusOK, Body: fmt.Append(nil, who, " ", call.Stub, " ", call.Target)}
	})
	must(t, err)
	t.Cleanup(stop)
	return stop
}

func TestStubsOfAProcess(t *testing.T) {
	t.Parallel()
	bothWays(t, func(t *testing.T, spec side.Spec) {
		spec.Restartable, spec.Config.Stubs = true, twoStubs
		spec.Config.Process.Command = helper + " get $STUB_PAYMENTS/early && exec " + helper + " serve"
		spec.Config.Process.Args, spec.Config.Process.Env = []string{"${STUB_MAIL_OUT}"}, map[string]string{"PAY": "${STUB_PAYMENTS}/v1"}
		subject, endpoint := up(t, spec)
		get := func(address string) string { return ask(t, endpoint, "/sh", helper+" get "+address) }

		contains(t, subject.Output(), noScenario)
		equal(t, "arguments", ask(t, endpoint, "/args", ""), fmt.Sprintf("[%q]", endpoint.Stubs.URLs["mail-out"]))
		stop := answerAs(t, endpoint, "first")
		equal(t, "one stub", get("$PAY/charges?n=1"), "first payments /v1/charges?n=1")
		equal(t, "the other", get("$STUB_MAIL_OUT/send"), "first mail-out /send")
		stop()
		equal(t, "between runs", get("$PAY"), noScenario)

		earlier := endpoint.Stubs
		answerAs(t, endpoint, "left over")
		endpoint = start(t, subject)
		equal(t, "after a fresh start", get("$PAY"), noScenario)
		answerAs(t, endpoint, "second")
		equal(t, "in its first run", get("$PAY"), "second payments /v1")

		must(t, subject.Stop(t.Context()))
		for _, address := range []*stub.Address{earlier, endpoint.Stubs} {
			_, err := os.Stat(filepath.Dir(address.Socket))
			equal(t, "the folder of the sockets is gone", os.IsNotExist(err), true)
		}
	})
}

func TestASandboxReachesOnlyItsOwnStubs(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	bring := func(who string) side.Endpoint {
		spec := newSpec(t)
		spec.Config.Stubs, spec.Config.Process.Port = twoStubs, 61100 // where the first stub would be
		_, endpoint := up(t, spec)
		answerAs(t, endpoint, who)
		return endpoint
	}
	change, baseline := bring("change"), bring("baseline")
	for who, endpoint := range map[string]side.Endpoint{"change": change, "baseline": baseline} {
		got := ask(t, endpoint, "/sh", helper+" get "+baseline.Stubs.URLs["payments"])
		equal(t, "the baseline's URL, on the "+who, got, who+" payments /")
		for _, socket := range []string{change.Stubs.Socket, baseline.Stubs.Socket} {
			equal(t, "dialling "+socket, ask(t, endpoint, "/sh", helper+" dial unix "+socket+"; echo $?"), "1")
		}
	}
}

func TestStubsOfASandboxOnTheHostsNetwork(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	spec := newSpec(t)
	spec.Config.Stubs, spec.Config.Network = twoStubs, config.NetworkHost
	subject, endpoint := up(t, spec)
	answerAs(t, endpoint, "own")
	equal(t, "the reply", ask(t, endpoint, "/sh", helper+" get $STUB_PAYMENTS"), "own payments /")

	address, err := url.Parse(endpoint.Stubs.URLs["payments"])
	must(t, err)
	equal(t, "a check's dial", run(t, subject, helper+" dial tcp "+address.Host).Status, 1)
}
