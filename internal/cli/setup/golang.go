package setup

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// warmGoTests compiles and vets the tests. Caches are saved right after the build, so what only the check compiled would be
// compiled again for every change. No cache keeps what is linked, so -V has the linker only print its version.
const warmGoTests = "go test -exec true -ldflags=-V ./... >/dev/null 2>&1 || true # fills the cache; links and runs no test"

func (p project) golang() language {
	if p.first("go.mod") == "" {
		return language{}
	}
	isMain, listens := regexp.MustCompile(`(?m)^package main\b`), regexp.MustCompile(`\bListen(AndServe\w*|TCP|TLS)?\(|\.Serve(TLS)?\(`)
	var mains, servers []string
	for _, name := range p.sources() {
		text := p.read(name)
		if strings.HasSuffix(name, ".go") && isMain.MatchString(text) && !strings.Contains(text, "//go:build ignore") {
			mains = append(mains, name)
			if listens.MatchString(text) {
				servers = append(servers, name)
			}
		}
	}
	main := path.Dir(cmp.Or(p.first(servers...), p.first(mains...)))
	if main != "." {
		main = "./" + main
	}
	code := p.code(".go")
	l := language{
		kind: "a Go module", cache: []string{"~/.cache/go-build", "~/go/pkg/mod"},
		compile: "go build -o .bin/service " + shell.Word(main), command: ".bin/service",
		// The version in go.mod is only the oldest that will do.
		toolchain: []string{usesStep(setupGo, "go-version", "stable", "cache: false")},
		serves:    len(mains) > 0 && (listens.MatchString(code) || matches(`\b(gin\.(Default|New)|echo\.New|fiber\.New)\(`, code)),
	}
	if len(p.matching(`_test\.go$`)) > 0 {
		l.tests = &suite{Name: "go-test", Command: "go test -json ./...", Format: config.FormatGoTest, prepare: []string{warmGoTests}}
		if p.first("vendor/modules.txt") == "" {
			l.prepare = []string{"go mod download"}
		}
	}
	return l
}
