//go:build linux

package side_test

import (
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

func TestStubsOfContainers(t *testing.T) {
	t.Parallel()
	const template = `
services:
  app:
    image: ${ARTIFACT_REF}
    environment: {PAY: "${STUB_PAYMENTS}/v1"}
    depends_on: {worker: {condition: service_started}}
  worker:
    build: ..
    environment: {PORT: 3000, STUB_PAYMENTS: null}
`
	for backend, template := range map[string]string{"container": "", "compose": template} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			bring := func(network config.Network) (side.Side, side.Endpoint) {
				spec := engineSpec(t, probeImage+serving, template)
				spec.Restartable, spec.Config.Stubs, spec.Config.Network = true, twoStubs, network
				return engineUp(t, spec)
			}
			closedSide, closed := bring(config.NetworkNone)
			_, open := bring(config.NetworkHost)
			answerAs(t, closed, "closed")
			answerAs(t, open, "open")

			callers := 1
			if template != "" {
				callers++
				equal(t, "the template's variable", ask(t, closed, "/env", "PAY"), closed.Stubs.URLs["payments"]+"/v1")
			}
			equal(t, "calls at start-up", strings.Count(closedSide.Output(), "at start-up: 501 "+noScenario), callers)
			port := listenOnHost(t)
			for who, endpoint := range map[string]side.Endpoint{"closed": closed, "open": open} {
				mail := ask(t, endpoint, "/env", "STUB_MAIL_OUT")
				equal(t, "the URL", mail, closed.Stubs.URLs["mail-out"])
				equal(t, "the reply", ask(t, endpoint, "/get", mail+"/send"), "200 "+who+" mail-out /send")
				equal(t, who+" reaches the host", ask(t, endpoint, "/dial", "host.docker.internal:"+port) == "true", who == "open")
			}
			if template == "" {
				equal(t, "a closed side's address", ask(t, closed, "/address", ""), "none")
			}

			closed = start(t, closedSide)
			equal(t, "after a fresh start", ask(t, closed, "/get", closed.Stubs.URLs["payments"]), "501 "+noScenario)
		})
	}
}
