package docker_test

import (
	"slices"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/side/docker"
)

func TestBasesLeavesOutStages(t *testing.T) {
	const dockerfile = "# FROM a comment\nFROM --platform=$BUILDPLATFORM golang:1 AS Build\nRUN x\nfrom build\nFROM scratch\nFROM alpine"
	if got := docker.Bases([]byte(dockerfile)); !slices.Equal(got, []string{"golang:1", "alpine"}) {
		t.Errorf("got %q", got)
	}
}
