package main

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/sigil-ci/sigil-ci/twins"
)

// gateToMeasure returns the path of the sigil-ci that was given or, if none was, of one built from the clone.
func (t tree) gateToMeasure(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	built := filepath.Join(t.scratch, "sigil-ci")
	return built, t.with("CGO_ENABLED=0").run("go", "build", "-buildvcs=false", "-o", built, "./cmd/sigil-ci")
}

// serveEmptyTwin is for a gate that should ask GitHub nothing, and must not reach the real one if it does.
func (t tree) serveEmptyTwin() (*httptest.Server, error) {
	twin, err := twins.New(twins.Options{Dir: filepath.Join(t.scratch, "twin")})
	if err != nil {
		return nil, err
	}
	return httptest.NewServer(twin), nil
}

func writeFiles(dir string, files map[string]string) (err error) {
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return err
}
