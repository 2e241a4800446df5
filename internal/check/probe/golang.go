package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// golang gives the toolchain copies of the watched files that set flags, with -overlay. So only their
// packages are compiled anew, and formatters and scanners see the real files.
type golang struct{}

// goSettings stands in for the file that "go env -w" writes. It is outside the folder that an install empties, since a build may add to it.
const goSettings = "go.env"

func (golang) describe() description {
	return description{
		name: "Go", folder: "go", starters: `go\s+(?:-C[\s=]\S+\s+)?(?:test|run)|gotestsum`,
		advice: "start go by its name, keep PATH, and pass it no -overlay or -toolexec",
	}
}

func (golang) install(dir *folder, files []*file) error {
	var entries []string
	var listing, names, texts bytes.Buffer
	sources := goSources{tree: dir.tree, folders: map[string]*goFolder{}}
	for _, f := range files {
		marked, ok := markGoFile(f, &sources, dir.seen("go", f.flagsName()))
		if f.unfit = !ok; f.unfit {
			continue
		}
		dir.write(f.flagsName(), make([]byte, len(f.blocks)+1))
		dir.write("real/"+f.path, f.source)
		dir.write("marked/"+f.path, []byte(marked))
		dir.write("probed/"+f.path, []byte(strings.NewReplacer(goMarkOpen, "", goMarkClose, "").Replace(marked)))
		object, err := json.Marshal(map[string]string{path.Join(dir.SeenTree, f.path): dir.seen("go/probed", f.path)})
		if err != nil {
			return err
		}
		entry := string(object[1 : len(object)-1])
		entries = append(entries, entry)
		fmt.Fprintf(&listing, "%s\n%s\n", f.path, entry)
		fmt.Fprintf(&names, "./%s\x00", f.path)
		texts.Write(f.source)
	}
	dir.write("files", listing.Bytes())
	dir.write("names", names.Bytes())
	dir.write("texts", texts.Bytes())
	dir.write("overlay.json", fmt.Appendf(nil, `{"Replace":{%s}}`, strings.Join(entries, ",")))
	dir.writeScript("bin/go", "wanted.sh", "narrow.sh", "go.sh")
	dir.writeScript("exec", "wanted.sh", "exec.sh")
	dir.writeScript("toolexec", "toolexec.sh")

	settings := path.Join(folderName, goSettings)
	if _, err := dir.home.Lstat(settings); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	flags := fmt.Appendf(nil, `GOFLAGS="-overlay=%s" "-toolexec='%s'"`+"\n", dir.seen("go/overlay.json"), dir.seen("go/toolexec"))
	return replaceFile(dir.home, settings, flags, 0o600)
}

// markGoFile finds a file's blocks, and returns its text with the probe's code in comments. It refuses what a copy could harm.
func markGoFile(f *file, sources *goSources, flagsPath string) (marked string, ok bool) {
	rewritten := !bytes.Equal(read(sources.tree, f.path), f.source)
	ambiguous := strings.Contains(f.path, "\n") ||
		bytes.Contains(f.source, []byte(goMarkOpen)) || bytes.Contains(f.source, []byte(goMarkClose))
	own := sources.folder(path.Dir(f.path))
	if rewritten || ambiguous || own.hidesBuiltins() || sources.embeds(f.path) {
		return "", false
	}
	marked, blocks, err := markGo(f.source, "_sigil"+f.id, flagsPath, own.usedByInitializers())
	if err != nil {
		return "", false
	}
	f.blocks, f.alsoReached = blocks.lines, blocks.cases
	for block := range f.blocks {
		f.note(block, false)
	}
	return marked, true
}

// addTo leaves GOFLAGS to the wrapper, since makefiles read and replace it. The settings serve a go that is started by its path.
func (golang) addTo(env *environment, p place) {
	env.wrap("go", p.seen("go/bin"))
	if env.get("GOENV") == "" {
		env.set("GOENV", p.seen(goSettings))
	}
}

func (golang) collect(_ context.Context, dir *folder, files []*file, progress *progress) {
	progress.reported = dir.take("began") || progress.reported
	for _, f := range files {
		f.takeSharedFlags(dir)
	}
}
