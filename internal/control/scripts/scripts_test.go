package scripts_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/control/scripts"
)

// tree maps paths to contents. A link's starts with "-> ".
type tree map[string]string

func (t tree) List(top string) (map[string]scripts.File, error) {
	listed := map[string]scripts.File{}
	for name, content := range t {
		if top == "." || name == top || strings.HasPrefix(name, top+"/") {
			listed[name] = scripts.File{Link: strings.HasPrefix(content, "-> "), Executable: strings.HasPrefix(content, "#!"),
				Size: int64(len(content))}
		}
	}
	return listed, nil
}

func (t tree) Read(name string) ([]byte, error) {
	return []byte(strings.TrimPrefix(t[name], "-> ")), nil
}

var repository = tree{
	"ci/start.sh": "exec python3 app.py", "ci/start": "exec node server.js", "ci/run": "#!/usr/bin/env -S bash -eu\n:", "env.sh": "A=1",
	"ci/my script.sh": ":", "ci/[x].sh": ":", "ci/lib": "later() { sh \"$1\"; }\nNEXT=ci/start", "ci/d/1.sh": ". ci/start",
	"app.py": "", "server.js": "", "server.py": "#!/usr/bin/env python3\n", "tool.sh": "#!/usr/bin/python3\n", "bin/elf": "\x7fELF\x00",
	"go.sh": "-> ci/link", "ci/link": "-> ../ci/run", "tools": "-> ci", "serve": "-> server.py", "circle": "-> circle", "out.sh": "-> ../x",
	"ci/dirname.sh": `cd "$(dirname "$0")"; ./start.sh`,
	"ci/source.sh":  `DIR="$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")" >/dev/null && pwd)"; source "$DIR/../env.sh"; . "${0%/*}/start"`,
	"ci/real.sh":    `. "$(dirname "$(readlink -f "$0")")/start"`, "real": "-> ci/real.sh",
	"ci/self.sh": "sh ci/self.sh; f() { f; }; f; X='eval $X'; eval $X", "ci/wait": "#!/bin/sh\nshift; exec \"$@\"",
	"ci/tail.sh": "sh ci/start\nexit\n) \x00 not shell",
}

func find(t *testing.T, commands ...scripts.Command) string {
	t.Helper()
	found, err := scripts.Find(repository, commands...)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(found, ",")
}

func TestScriptsThatALineNames(t *testing.T) {
	for want, lines := range map[string][]string{
		"ci/start.sh": {
			"sh ci/start.sh", "cd ci && ./start.sh", "env X=1 exec ci/start.sh", `sh -c 'cd ci; exec ./start.sh --port ${PORT}'`,
			"(cd web && npm ci); /bin/sh ./ci/../ci/start.sh", `"$PWD"/ci/start.sh &`, "/sigil/src/ci/start.sh", "env -C ci sh start.sh",
			`npx concurrently "sh ci/start.sh" "node x.js"`, "PATH=$PWD/ci:$PATH start.sh", "pushd web; popd; ci/start.sh | tee log",
			"make && cd ci && ./start.sh",
			"trap ci/start.sh EXIT", "cd ci || exit 1\n./start.sh", `X=$(ci/start.sh)`,
			`cd "$(git rev-parse --show-toplevel)/ci"; sh start.sh`,
		},
		"ci/start": {
			"bash -eu ci/start", "bash -euo pipefail -- ci/start", "sh < ci/start", "cat ci/start | sh", `eval "$(cat ci/start)"`,
			`sh "${SCRIPT:-ci/start}"`, "timeout -s KILL 5 nice -n 3 sh ci/start", "sh <<EOF\n. ci/start\nEOF", "dotenv -e x bash ci/start",
			`sh -c '. "$1"' sh ci/start`, `bash <(cat ci/start)`, `cmd=(sh ci/start); "${cmd[@]}"`, `export S=ci; time sh $S/start`,
			"./ci/start",
		},
		"ci/run":                       {"./ci/run", "nohup ci/run", "uv run ./ci/run"},
		"env.sh":                       {". ./env.sh && python app.py", "source env.sh", "BASH_ENV=env.sh bash -c :"},
		"ci/my script.sh":              {`sh "ci/my script.sh"`, `sh ci/my\ script.sh`},
		`ci/\[x\].sh`:                  {`sh 'ci/[x].sh'`},
		"ci/link,ci/run,go.sh":         {"./go.sh"},
		"ci/run,tools":                 {"tools/run", "cd tools; ./run"},
		"ci/dirname.sh,ci/start.sh":    {"sh ci/dirname.sh"},
		"ci/source.sh,ci/start,env.sh": {"bash ci/source.sh"},
		"ci/real.sh,ci/start,real":     {"sh real"},
		"ci/lib,ci/start":              {". ci/lib; later $NEXT"},
		"ci/run,ci/wait":               {"ci/wait db ci/run"},
		"ci/run,ci/start":              {"if a; then S=run; else S=start; fi; sh ci/$S", "for s in run start; do sh ci/$s; done"},
		"ci/d/*.sh,ci/d/1.sh,ci/start": {`for f in ci/d/*.sh; do . "$f"; done`, `sh "ci/d/$(uname).sh"`},
		"ci/self.sh":                   {"sh ci/self.sh"},
		"ci/start,ci/tail.sh":          {"sh ci/tail.sh"},
		"circle":                       {"sh circle"},
		"out.sh":                       {"sh out.sh"},
		"hooks,hooks/pre.sh":           {"make; hooks/pre.sh || true"},
		"hooks,hooks/pre": {"make; sh hooks/pre", "make; [ -x hooks/pre ] && hooks/pre",
			"make; [[ -x hooks/pre ]] && hooks/pre", "hooks/pre"},
		"**/lib.sh": {`. "$(somewhere)/lib.sh"`},
		"": {
			"python app.py", "node server.js", "./server.py", "./serve", "./tool.sh", "bin/elf", "go run ./cmd/x", "./new.py",
			"sh -c 'python app.py'",
			"go build -o server . && ./server", "make && exec .bin/service", "curl -o install.sh https://example.com/install.sh",
			"apk add bash curl",
			"sh /opt/x.sh", "sh ../x.sh", `. ~/.cargo/env`, `sh "$(mktemp)"`, "echo sh ci/start", "uv run ./app.py",
			"command -v ci/run", "'unclosed",
		},
	} {
		for _, line := range lines {
			if got := find(t, scripts.Command{Line: line}); got != want {
				t.Errorf("%s\ngot  %s\nwant %s", line, got, want)
			}
		}
	}
}

func TestACommandsSettingsCount(t *testing.T) {
	for _, c := range []scripts.Command{
		{Line: "sh", Args: []string{"-e", "ci/start"}},
		{Line: "bash\n", Args: []string{"-c", "cd ci && sh start"}},
		{Line: "sh start", Dir: "ci"},
		{Line: "sh $ENTRY", Env: map[string]string{"ENTRY": "ci/start"}},
	} {
		if got := find(t, c); got != "ci/start" {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if got := find(t, scripts.Command{Line: "go build -o server ."}, scripts.Command{Line: "./server"}); got != "" {
		t.Errorf("a built program: got %s", got)
	}
}

func TestAScriptWithManyBranchesIsFollowedToItsEnd(t *testing.T) {
	var line strings.Builder
	line.WriteString("f0() { :; }\n")
	for i := 1; i <= 60; i++ {
		fmt.Fprintf(&line, "if a; then V%d=1; fi\nf%[1]d() { f%d; f%[2]d; }\n", i, i-1)
	}
	if got := find(t, scripts.Command{Line: line.String() + "f60; sh ci/start"}); got != "ci/start" {
		t.Errorf("got %s", got)
	}
}

type unreadable struct{ tree }

var errUnreadable = errors.New("unreadable")

func (unreadable) List(string) (map[string]scripts.File, error) { return nil, errUnreadable }

func TestTheTreeIsAskedOnlyAboutCandidates(t *testing.T) {
	for line, want := range map[string]error{
		"python app.py": nil, "go run ./cmd/x": nil, "/opt/service -v": nil, "npm ci && npm run build": nil,
		"sh ci/start.sh": errUnreadable,
	} {
		if _, err := scripts.Find(unreadable{}, scripts.Command{Line: line}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", line, err, want)
		}
	}
}

// Property: any text is read to its end as a line, without an error or a crash.
func FuzzFind(f *testing.F) {
	for _, content := range repository {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, line string) { find(t, scripts.Command{Line: line}) })
}
