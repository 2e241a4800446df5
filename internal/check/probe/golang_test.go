package probe_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// shareGoCache spares a test compiling the standard library. The suite's cache has it, but only for the suite's
// compiler flags, so a line that replaces GOFLAGS passes $SUITE_FLAGS on.
func (s *subject) shareGoCache() {
	settings, err := exec.CommandContext(s.Context(), need.Program(s.T, "go"), "env", "GOCACHE", "GOFLAGS").Output()
	must(s.T, err)
	cache, all, _ := strings.Cut(string(settings), "\n")
	isOther := func(flag string) bool { return !strings.HasPrefix(flag, "-gcflags=") }
	flags := strings.Join(slices.DeleteFunc(strings.Fields(all), isOther), " ")
	s.env["GOFLAGS"], s.env["SUITE_FLAGS"] = flags, flags
	if !s.confined {
		s.env["GOCACHE"] = cache
	}
}

func goShop(t *testing.T) project {
	need.Slow(t)
	need.Program(t, "go")
	return project{files: testdata(t, "go"), watched: []string{"shop.go", "setup.go", "limits.go", "tagged.go"}}
}

func expectGoShop(s *subject) {
	s.Helper()
	s.expectLines("shop.go", "setup.go", "limits.go")
	s.expectState("not loaded", "tagged.go")
}

func TestGoTestsAreMeasuredHoweverTheyAreStarted(t *testing.T) {
	p := goShop(t)
	p.build = "unset GOFLAGS; go test $SUITE_FLAGS ./..."
	p.files["Makefile"] = "GOFLAGS ?= -tags=x $(SUITE_FLAGS)\ntest:\n\tgo build $(GOFLAGS) ./...\n\tgo test $(GOFLAGS) ./...\n"
	s := build(t, p)
	s.run("true")
	s.expectState("not loaded", "shop.go")
	s.each(map[string]string{
		"after the build ran them": "unset GOFLAGS; go test $SUITE_FLAGS ./...",
		"with GOFLAGS replaced":    "GOFLAGS=-mod=mod go test $SUITE_FLAGS ./...",
		"with GOFLAGS extended":    `GOFLAGS="-tags=x $(go env GOFLAGS)" go test -n . 2>&1 | grep -qF -- -tags=x; go test .`,
		"from another folder":      `here=$PWD; cd /; go -C "$here" test .`,
		"by make":                  "unset GOFLAGS; make test",
		"by its path":              `GOFLAGS= "$(go env GOROOT)/bin/go" test $SUITE_FLAGS -count=1 .`,
		"as a list of files":       "go test shop.go setup.go limits.go order.go shop_test.go",
		"with -cover":              "go test -covermode=atomic -coverpkg=./... ./...",
	}, expectGoShop)
}

func TestGoKeepsTheUsersOwnCoverage(t *testing.T) {
	s := build(t, goShop(t))
	const line = "go test -coverprofile=c.out . >/dev/null; go tool cover -func=c.out; wc -l <c.out"
	probed := s.run(line)
	s.env["SIGIL_PROBE_OFF"] = "1"
	if bare := s.run(line); probed != bare {
		t.Errorf("with the probe:\n%s\nwithout:\n%s", probed, bare)
	}
}

func TestGoNeitherAddsNorHidesARace(t *testing.T) {
	p := goShop(t)
	need.Program(t, "gcc")
	p.files["race_test.go"] = "package shop\nimport (\"testing\"; \"time\")\n" +
		"func TestRace(*testing.T) { n := 0; go func() { n++; Terminates(1) }(); time.Sleep(1e8); Terminates(1); n++ }"
	p.files["shop_test.go"] = strings.Replace(p.files["shop_test.go"], "}) != 0", "}) < 0", 1)
	s := build(t, p)
	s.run("go test -race -vet=off -run Shop .")
	expectGoShop(s)
	s.run("go test -race -vet=off -run Race . | grep 'DATA RACE'")
}

func TestGoBuildsAreNotHarmed(t *testing.T) {
	need.Slow(t)
	need.Program(t, "gcc")
	const header = "package main\n\n"
	p := project{files: map[string]string{
		"go.mod":            "module example.test/m\n\ngo 1.16\n",
		"c/main.go":         header + "// int two(void) { return 2; }\nimport \"C\"\n\nfunc main() { println(C.two()) } // ran\n",
		"embed/main.go":     header + "import _ \"embed\"\n\n//go:embed *n.go\nvar text string\n\nfunc main() { print(text) }\n",
		"generated/main.go": header + "func main() { print(\"old\") }\n",
		"hides/main.go":     header + "type uint8 string\n\nfunc main() { print(uint8(\"\")) }\n",
		"_broken/main.go":   header + "func main() {",
		"nested/go.mod":     "module example.test/nested\n\ngo 1.11\n",
		"nested/main.go":    "\ufeff" + header + "func main() { print() } // ran\n",
	}, build: `sed -i s/old/new/ generated/main.go; go build -o made ./generated
		unset GOFLAGS; go env -w GOFLAGS="-tags=kept $SUITE_FLAGS"`}
	unfit := []string{"embed/main.go", "generated/main.go", "hides/main.go", "_broken/main.go"}
	p.watched = append([]string{"c/main.go", "nested/main.go"}, unfit...)
	s := build(t, p)
	s.run(`unset GOFLAGS; go vet ./...; go run ./c; go run -cover ./c 2>/dev/null; go run ./hides; [ "$(./made 2>&1)" = new ]
		go run ./embed 2>&1 | cmp - embed/main.go
		[ "$(GOFLAGS= go list -f '{{context.BuildTags}}' ./c)" = '[kept]' ]
		cd nested; go build; ./nested`)
	s.expectLines("c/main.go", "nested/main.go")
	s.expectState("unmeasured", unfit...)
	s.run(`rm -r "$HOME/.sigil-probe"; [ -z "$(nested/nested 2>&1)" ]; go run ./c`)
}

func TestGoBuildsForAnotherSystem(t *testing.T) {
	need.Slow(t)
	files := map[string]string{"go.mod": "module m\n", "main.go": "package main\nfunc main() { print() }\n"}
	p := project{files: files, watched: []string{"main.go"}}
	build(t, p).run(`export GOOS=js GOARCH=wasm GOFLAGS=; go build $SUITE_FLAGS -o a; "$(go env GOROOT)/bin/go" build $SUITE_FLAGS -o b`)
}

func TestGoServiceIsMeasuredEvenIfItCrashes(t *testing.T) {
	need.Slow(t)
	// A sandbox has no build cache, and net/http would bring in most of the standard library.
	const source = `package main

import "syscall"

func main() { // ran
	text, _ := syscall.Getenv("PORT") // ran
	address := &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}} // ran
	for _, digit := range text { // ran
		address.Port = address.Port*10 + int(digit-'0') // ran
	}
	listener, _ := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0) // ran
	syscall.SetsockoptInt(listener, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) // ran
	syscall.Bind(listener, address) // ran
	syscall.Listen(listener, 8) // ran
	for { // ran
		client, _, _ := syscall.Accept(listener) // ran
		request := make([]byte, 4096) // ran
		syscall.Read(client, request) // ran
		func() { // ran
			switch string(request[:len("GET /a")]) { // ran
			case "GET /a": // ran
			case "GET /b": // unrun
			case "GET /c": // ran
				syscall.Exit(1) // ran
				println() // unrun
			}
		}()
		syscall.Write(client, []byte("HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")) // ran
		syscall.Close(client) // ran
	}
}
`
	p := project{
		files: map[string]string{"go.mod": "module m\n", "main.go": source}, watched: []string{"main.go"},
		build: "go build -o server main.go", service: "./server",
	}
	bothWays(t, p, func(s *subject) {
		s.serve("/a")
		s.serve("/crash")
		s.expectLines("main.go")
	})
}
