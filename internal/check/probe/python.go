package probe

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// python compiles the watched files, as they load, with code that sets flags. Unlike a
// trace function, that costs other code nothing, and leaves room for coverage.py and debuggers.
type python struct{}

const (
	firstPythonMinor, lastPythonMinor = 8, 18
	// venvDepth reaches the folders in which Poetry, Pipenv and Hatch keep their environments.
	venvDepth = 8
)

func (python) describe() description {
	return description{
		name: "Python", folder: "python", starters: `python[\d.]*|py\.?test(?:-3)?|django-admin|manage\.py|gunicorn|uvicorn|flask`,
		advice: "use Python 3.8 or later, without -I, -S or env -i",
	}
}

func (python) install(dir *folder, files []*file) error {
	var listing bytes.Buffer
	for _, f := range files {
		fmt.Fprintf(&listing, "%s\x00%s\x00%s\x00", f.id, f.path, path.Join(dir.SeenTree, f.path))
		dir.write(f.id+".source", f.source)
		dir.write(f.flagsName(), make([]byte, len(f.source)+1)) // no file has more blocks than bytes
	}
	dir.write("files", listing.Bytes())
	dir.write("path/sitecustomize.py", hook("sitecustomize.py"))
	dir.write("watch.py", hook("watch.py"))
	dir.write("blocks.py", hook("blocks.py"))
	dir.write("tests.py", hook("tests.py"))
	dir.write("tree", []byte(dir.SeenTree))

	// A command may replace PYTHONPATH, so the hook is also named where Python looks by itself. A site that cannot be written does without.
	starter := fmt.Appendf(nil, strings.TrimSpace(string(hook("start.pth")))+"\n", dir.seen("python/watch.py"))
	userSites := venvSites(dir.home, ".", venvDepth)
	for minor := firstPythonMinor; minor <= lastPythonMinor; minor++ {
		userSites = append(userSites, fmt.Sprintf(".local/lib/python3.%d/site-packages", minor))
	}
	for root, sites := range map[*os.Root][]string{dir.home: userSites, dir.tree: venvSites(dir.tree, ".", venvDepth)} {
		for _, site := range sites {
			_ = replaceFile(root, path.Join(site, "sigil-probe.pth"), starter, 0o600)
		}
	}
	return nil
}

// venvSites finds the site-packages folders of the virtual environments in or below a folder.
func venvSites(root *os.Root, dir string, depth int) (sites []string) {
	entries := list(root, dir)
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == "pyvenv.cfg" }) {
		for _, version := range list(root, path.Join(dir, "lib")) {
			if strings.HasPrefix(version.Name(), "python3") {
				sites = append(sites, path.Join(dir, "lib", version.Name(), "site-packages"))
			}
		}
		return sites
	}
	large := []string{".git", ".npm", "go-build", "mod", "node_modules", "pip", "site-packages"}
	for _, entry := range entries {
		if entry.IsDir() && depth > 0 && !slices.Contains(large, entry.Name()) {
			sites = append(sites, venvSites(root, path.Join(dir, entry.Name()), depth-1)...)
		}
	}
	return sites
}

func (python) addTo(env *environment, p place) { env.prepend("PYTHONPATH", p.seen("python/path"), ":") }

func (python) collect(_ context.Context, dir *folder, files []*file, progress *progress) {
	progress.reported = dir.take("began") || progress.reported
	for _, f := range files {
		f.obscured = dir.take(f.id+".obscured") || f.obscured
		if f.blocks == nil {
			f.blocks, f.alsoReached = parseBlocks(read(dir.root, f.id+".blocks"), len(f.source))
		}
		if f.blocks == nil {
			continue
		}
		f.takeSharedFlags(dir)
		for block := range f.blocks {
			f.note(block, false)
		}
	}
}

// parseBlocks reads a row of line numbers for each block, in which those that it only reaches are negative.
// It returns nil for anything that a file of this size could not give.
func parseBlocks(text []byte, size int) (blocks [][]int, alsoReached map[int][]int) {
	if text == nil || len(text) > 16*size {
		return nil, nil
	}
	blocks, alsoReached = [][]int{}, map[int][]int{}
	for row := range strings.Lines(string(text)) {
		var lines []int
		for field := range strings.FieldsSeq(row) {
			switch line, err := strconv.Atoi(field); {
			case err != nil || line == 0 || line < -size || line > size:
				return nil, nil
			case line < 0:
				alsoReached[len(blocks)] = append(alsoReached[len(blocks)], -line)
			default:
				lines = append(lines, line)
			}
		}
		blocks = append(blocks, lines)
	}
	return blocks, alsoReached
}
