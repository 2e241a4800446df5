package docker

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The docker here is a script that has buildx, and prints what it was given.
func TestBuildKitGetsTheProxyAndCacheMountsOfItsOwn(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "docker"), []byte("#!/bin/sh\necho \"$HTTPS_PROXY $DUMMY_TOKEN $*\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("HTTPS_PROXY", "the-proxy")
	t.Setenv("DUMMY_TOKEN", "dummy")
	var output strings.Builder
	for range 2 {
		if err := (Client{}).Build(t.Context(), Build{Args: map[string]string{cacheNamespace: "chosen"}}, &output); err != nil {
			t.Fatal(err)
		}
	}
	names := regexp.MustCompile(cacheNamespace+`=\w+`).FindAllString(output.String(), -1)
	if len(names) != 2 || names[0] == names[1] || !strings.HasPrefix(output.String(), "the-proxy  build") {
		t.Error(output.String())
	}
}
