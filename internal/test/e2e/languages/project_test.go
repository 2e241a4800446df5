package languages

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const clean = "REVIEW shadow_mode_cap"

// project is a repository that holds one of the folders of testdata.
type project struct {
	*world.World
	files world.Files
}

// newProject takes the config's tables besides the policy.
func newProject(t testing.TB, folder, tables string, more world.Files) project {
	t.Helper()
	need.Slow(t)
	world.NeedSandbox(t)
	files := filesOf(t, folder, tables).With(more)
	return project{world.NewWorld(t, files), files}
}

func filesOf(t testing.TB, folder, tables string) world.Files {
	t.Helper()
	files, root := world.Files{world.ConfigPath: tables + "\n" + world.ShadowPolicy}, os.DirFS("testdata/"+folder)
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			// Go leaves a folder with a go.mod out of a module's archive.
			files[strings.TrimSuffix(path, ".txt")] = string(world.Must(fs.ReadFile(root, path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// edit replaces text in a file. With no old text, it adds to the file's end or makes the file.
type edit struct{ file, old, new string }

// edited returns the files that some edits change.
func (p project) edited(t testing.TB, edits []edit) world.Files {
	t.Helper()
	changed := world.Files{}
	for _, e := range edits {
		switch text := p.files.With(changed)[e.file]; {
		case e.old == "":
			changed[e.file] = text + e.new
		case strings.Count(text, e.old) != 1:
			t.Fatalf("%s does not have %q once", e.file, e.old)
		default:
			changed[e.file] = strings.Replace(text, e.old, e.new, 1)
		}
	}
	return changed
}

// landing returns the project with some edits on its main branch.
func (p project) landing(t testing.TB, edits ...edit) project {
	t.Helper()
	changed := p.edited(t, edits)
	p.Land(changed)
	return project{p.World, p.files.With(changed)}
}

// open opens a pull request that makes some edits, and returns the files as it leaves them.
func (p project) open(t testing.TB, edits ...edit) (*world.Pull, world.Files) {
	t.Helper()
	changed := p.edited(t, edits)
	return p.Open(changed), p.files.With(changed)
}

// want judges some edits, and checks the verdict.
func (p project) want(t testing.TB, verdict string, edits ...edit) report.Document {
	t.Helper()
	pull, _ := p.open(t, edits...)
	return pull.CI().Want(verdict)
}

// wantUnrun checks that some edits need a person for one range of lines, which has this text.
func (p project) wantUnrun(t *testing.T, file, text string, onBaseline bool, edits ...edit) {
	t.Helper()
	pull, files := p.open(t, edits...)
	if onBaseline {
		files = p.files
	}
	findings := findingsOf(pull.CI().Want("REVIEW change_not_run"))
	if len(findings) != 1 || findings[0].File != file || findings[0].OnBaseline != onBaseline {
		t.Fatalf("got %+v", findings)
	}
	f := findings[0]
	if named := strings.Split(files[file], "\n")[f.Line-1 : max(f.Line, f.EndLine)]; !strings.Contains(strings.Join(named, "\n"), text) {
		t.Errorf("the lines named are %q", named)
	}
}

func findingsOf(doc report.Document) (all []decide.Finding) {
	for _, c := range doc.Checks {
		all = append(all, c.Findings...)
	}
	return all
}

// wantFinding checks that there is one finding, and that its message has these texts.
func wantFinding(t *testing.T, doc report.Document, texts ...string) {
	t.Helper()
	findings := findingsOf(doc)
	if len(findings) != 1 || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(findings[0].Located(), text) }) {
		t.Errorf("want one finding with %q, got %+v", texts, findings)
	}
}
