package probe

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"slices"
	"syscall"
	"time"
)

// node reads V8's block coverage from inside each program. A program has a file in running/. It writes a
// report as it exits, and whenever it finds that file gone, after which it puts the file back.
type node struct{}

const (
	// A busy program gets reportPatience to begin its report, and writingPatience to finish it.
	reportPatience  = 3 * time.Second
	writingPatience = 20 * time.Second
	reportPoll      = 2 * time.Millisecond
	// alivePipe is held open by every program, so that none is waited for once all have ended. Sandboxes hide their process ids.
	// It is right in the home, so that no link can lead to it.
	alivePipe = folderName + ".alive"
	// nodeFolder has a name that the user's own coverage tools leave out.
	nodeFolder = "node_modules"
)

// A nodeWatch tells programs what to report on.
type nodeWatch struct {
	Tree string `json:"tree"`
	// IDs is by the files' paths as programs see them, and Statements by their ids.
	IDs        map[string]string      `json:"ids"`
	Statements map[string][]statement `json:"statements"`
	// ForTrace is true if the probe does not serve coverage. Programs then report each file as it loads, which takes the debugger.
	ForTrace bool `json:"forTrace"`
}

// A nodeReport is what a program has run since its last report.
type nodeReport struct {
	// Files holds spans by the ids of the files that loaded.
	Files map[string]struct{ Ran, Unrun []span }
	// Obscured lists the ids of files that may have run as other text.
	Obscured []string
	Mapped   bool
	// Owner is the text of its test's ownerName file. Reached is what V8 counted, whether or not each statement was seen to begin.
	Owner   string
	Reached map[string][]span
	// Parsed lists the ids of files that are about to run. A report with any has nothing else but Owner.
	Parsed []string
}

// A span is a start and an end, in UTF-16 units after any byte order mark.
type span [2]int

func (node) describe() description {
	return description{
		name: "Node", folder: nodeFolder, starters: `node|nodejs|jest|mocha|vitest|ava|tap|tsx|ts-node`,
		advice: "use Node 18 or later, start it by its name, and keep PATH or NODE_OPTIONS",
	}
}

func (node) install(dir *folder, files []*file) error {
	watched := nodeWatch{Tree: dir.SeenTree, IDs: map[string]string{}, Statements: map[string][]statement{}}
	for _, f := range files {
		if watched.ForTrace = !f.confirmed; f.unfit {
			continue
		}
		if watched.IDs[path.Join(dir.SeenTree, f.path)] = f.id; len(f.statements) > 0 {
			watched.Statements[f.id] = f.statements
		}
		dir.write(f.id+".source", f.source)
		f.compiled = !slices.Contains([]string{".js", ".cjs", ".mjs"}, path.Ext(f.path))
		if f.blocks == nil {
			f.starts, f.blocks = scriptTokens(f.source)
		}
	}
	text, err := json.Marshal(watched)
	dir.write("watched.json", text)
	dir.write("tree", []byte(dir.SeenTree))
	for _, name := range []string{"start.cjs", "report.cjs", "spans.cjs", "statements.cjs", "skip.cjs", "owner.cjs", "unselected.cjs"} {
		dir.write(name, hook(name))
	}
	dir.writeScript("bin/node", "node.sh")
	return errors.Join(err, dir.root.Mkdir("running", 0o700), dir.root.Mkdir("reports", 0o700))
}

// addTo also wraps node, since many test scripts replace NODE_OPTIONS.
func (node) addTo(env *environment, p place) {
	env.wrap("node", p.seen(nodeFolder, "bin"))
	env.prepend("NODE_OPTIONS", `--require "`+p.seen(nodeFolder, "start.cjs")+`"`, " ")

	// The pipe is made for each program, because a side that is put back has none. Without it, collect only waits longer.
	_ = syscall.Mkfifo(path.Join(p.Home, alivePipe), 0o600)
}

func (node) collect(ctx context.Context, dir *folder, files []*file, progress *progress) {
	if asked := askForReports(dir); len(asked) > 0 {
		progress.began = true
		awaitReports(ctx, dir, asked)
	}
	// What has begun so far may be rolled back, and must then be seen again.
	dir.take("begun")
	room := 8 * maxFileBytes
	for _, entry := range list(dir.root, "reports") {
		if room < 0 || ctx.Err() != nil {
			return
		}
		name := path.Join("reports", entry.Name())
		text := read(dir.root, name)
		room -= len(text)
		var report nodeReport
		if dir.take(name) && json.Unmarshal(text, &report) == nil {
			progress.reported, progress.mapped = progress.reported || report.Parsed == nil, progress.mapped || report.Mapped
			report.apply(files)
		}
	}
}

func askForReports(dir *folder) (asked []string) {
	for _, entry := range list(dir.root, "running") {
		if dir.take(path.Join("running", entry.Name())) {
			asked = append(asked, entry.Name())
		}
	}
	return asked
}

// awaitReports gives up on a program that was killed or stays busy. It is not asked again until it has answered.
func awaitReports(ctx context.Context, dir *folder, asked []string) {
	began := time.Now()
	done := func(program string) bool {
		patience := reportPatience
		if _, err := dir.root.Lstat(program); err == nil {
			patience = writingPatience
		}
		_, runs := dir.root.Lstat(path.Join("running", program))
		_, ended := dir.root.Lstat(path.Join("reports", program+".last"))
		return runs == nil || ended == nil || time.Since(began) > patience
	}
	for len(asked) > 0 && ctx.Err() == nil && anyAlive(dir) {
		time.Sleep(reportPoll)
		asked = slices.DeleteFunc(asked, done)
	}
}

func anyAlive(dir *folder) bool {
	pipe, err := dir.home.OpenFile(alivePipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		_ = pipe.Close()
	}
	return !errors.Is(err, syscall.ENXIO)
}

func (r nodeReport) apply(files []*file) {
	test := parseOwner(r.Owner)
	for _, f := range files {
		f.obscured = f.obscured || slices.Contains(r.Obscured, f.id)
		if spans, loaded := r.Files[f.id]; loaded {
			f.loaded = true
			for _, token := range f.tokensIn(spans.Ran) {
				f.note(token, true)
			}
			for _, token := range f.tokensIn(spans.Unrun) {
				f.note(token, false)
			}
		}
		if spans, loaded := r.Reached[f.id]; loaded || slices.Contains(r.Parsed, f.id) {
			f.reach(test, f.tokensIn(spans)...)
		}
	}
}

// tokensIn visits each token once at most, however the spans overlap.
func (f *file) tokensIn(spans []span) (tokens []int) {
	slices.SortFunc(spans, func(a, b span) int { return slices.Compare(a[:], b[:]) })
	token := 0
	for _, s := range spans {
		for ; token < len(f.starts) && f.starts[token] < s[1]; token++ {
			if f.starts[token] >= s[0] {
				tokens = append(tokens, token)
			}
		}
	}
	return tokens
}
