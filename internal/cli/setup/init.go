package setup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/sigil-ci/sigil-ci/examples/workflows"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/scenario/runner"
)

//go:embed templates
var templateFiles embed.FS

// ActionPlaceholder stands in the workflows for wherever a team keeps sigil-ci.
const ActionPlaceholder = "OWNER/sigil-ci@REF"

// Init says how to set a repository up. Only Root and Action are needed.
type Init struct {
	// Root is the top of the working tree, and Repo its name on GitHub.
	Root, Repo string
	Service    string
	Backend    config.Backend
	// Quick writes the single workflow in place of the hardened pair.
	Quick  bool
	Action string
	// CodeOwner is the @user or @org/team that must review the gate's files.
	CodeOwner string
	// Person names the user's own key, and Branch is the default branch.
	Person, Branch string
}

// Initialised is what init did.
type Initialised struct {
	Init
	guess
	// Written and Kept are paths in the repository. A file that exists is kept.
	Written, Kept []string
	// OwnersFile is the CODEOWNERS file, and OwnerLines what it still lacks, if it was there already.
	OwnersFile, OwnerLines string
	// Own and CI are nil if there was a config already.
	Own, CI *keys.Identity
	// CIKeyFile holds CI's identity, outside the repository.
	CIKeyFile string
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func nameFrom(text, otherwise string) string {
	return cmp.Or(strings.Trim(fmt.Sprintf("%.60s", notInName.ReplaceAllString(strings.ToLower(text), "-")), "-"), otherwise)
}

// Run writes the files that are missing. It replaces none, and puts no secret in the repository.
func (o Init) Run(ctx context.Context) (*Initialised, error) {
	listed, err := (&gitrepo.Repo{Dir: o.Root}).Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	p := project{os.DirFS(o.Root), strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")}
	done := &Initialised{Init: o, guess: p.guess(o.Backend)}
	if done.Person = nameFrom(o.Person, "maintainer"); done.Person == "ci" {
		done.Person = "maintainer"
	}
	files, err := done.rules(p)
	if err == nil {
		err = done.addWorkflows(files)
	}
	if err != nil {
		return nil, err
	}
	done.addCodeOwners(p, files)
	maps.Copy(files, EditorFiles())
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch err := createFile(filepath.Join(o.Root, name), files[name]); {
		case errors.Is(err, fs.ErrExist):
			done.Kept = append(done.Kept, name)
		case err != nil:
			return nil, err
		default:
			done.Written = append(done.Written, name)
		}
	}
	return done, nil
}

func createFile(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return fmt.Errorf("%v", err) //nolint:errorlint // a file in a folder's place must not pass for a kept file
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// rules returns the config and a first scenario, unless the repository has a config.
func (i *Initialised) rules(p project) (map[string]string, error) {
	if _, err := fs.Stat(p, config.Path); err == nil {
		existing, err := config.Parse([]byte(p.read(config.Path)))
		if err != nil {
			return nil, err
		}
		services, err := existing.Select(i.Service)
		if err == nil {
			i.Service = services[0].Name
		}
		return map[string]string{config.Path: ""}, err
	}
	i.Service = cmp.Or(i.Service, nameFrom(path.Base(cmp.Or(i.Repo, filepath.ToSlash(i.Root))), "api"))
	if err := i.loadIdentities(); err != nil {
		return nil, err
	}
	files := map[string]string{}
	for name, source := range map[string]string{config.Path: "sigil.toml", "scenarios/" + i.Service + "/answers.lua": "first.lua"} {
		text, err := i.render(source)
		if files[name] = text; err != nil {
			return nil, err
		}
	}
	if _, err := config.Parse([]byte(files[config.Path])); err != nil {
		return nil, hint.With(fmt.Errorf("nothing was written, as the config would not be valid: %w", err), "give --service a name of letters, digits and dashes")
	}
	return files, nil
}

// loadIdentities makes the user's and CI's, unless an earlier run has.
func (i *Initialised) loadIdentities() error {
	own, err := keys.SavedPath()
	if err != nil {
		return err
	}
	if strings.HasPrefix(own, i.Root+string(filepath.Separator)) {
		return hint.With(fmt.Errorf("your config folder is inside the repository, where %s could be committed", own), "set XDG_CONFIG_HOME to a folder elsewhere")
	}
	i.CIKeyFile = filepath.Join(filepath.Dir(own), fmt.Sprintf("ci-%s-%.3x.txt", nameFrom(i.Service, "service"), sha256.Sum256([]byte(i.Root))))
	if i.Own, _, err = keys.LoadOrCreate(own); err == nil {
		i.CI, _, err = keys.LoadOrCreate(i.CIKeyFile)
	}
	return err
}

func (i *Initialised) render(name string) (string, error) {
	// A JSON string is a TOML string too.
	quoted := func(text any) (string, error) {
		var b strings.Builder
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		err := encoder.Encode(text)
		return strings.TrimSpace(b.String()), err
	}
	t, err := template.New(name).Funcs(template.FuncMap{"toml": quoted, "signer": record.SignerOf, "sh": ShellWord, "key": func(key string) (string, error) {
		if notInName.MatchString(strings.ReplaceAll(key, "-", "")) {
			return quoted(key)
		}
		return key, nil
	}}).ParseFS(templateFiles, "templates/"+name)
	var b strings.Builder
	if err == nil {
		err = t.Execute(&b, struct {
			*Initialised
			Backend config.Backend
		}{i, i.guess.Backend})
	}
	return b.String(), err
}

func (i *Initialised) addWorkflows(files map[string]string) error {
	names := map[string]string{"sigil-signal.yml": "sigil-signal.yml", "sigil-gate.yml": "sigil-gate.yml"}
	if i.Quick {
		names = map[string]string{"sigil.yml": "quick-start.yml"}
	}
	for name, example := range names {
		text, err := workflows.Files.ReadFile(example)
		if err != nil {
			return err
		}
		files[".github/workflows/"+name] = strings.ReplaceAll(string(text), ActionPlaceholder, i.Action)
	}
	return nil
}

// addCodeOwners leaves an existing file alone: its last match wins, so even added lines would override some.
func (i *Initialised) addCodeOwners(p project, files map[string]string) {
	var lines strings.Builder
	for _, folder := range []string{"/.sigil/", "/scenarios/", "/.github/"} {
		if i.CodeOwner == "" {
			lines.WriteString("# ")
		}
		fmt.Fprintln(&lines, folder, cmp.Or(i.CodeOwner, "@org/team"))
	}
	existing := p.first(".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
	i.OwnersFile = cmp.Or(existing, ".github/CODEOWNERS")
	if files[i.OwnersFile] = "# These files set the exam, so a person must review them.\n" + lines.String(); existing != "" && !strings.Contains(p.read(existing), ".sigil") {
		i.OwnerLines = lines.String()
	}
}

// NextSteps says what was done, and gives the commands that finish the set-up.
func (i *Initialised) NextSteps() (string, error) { return i.render("next.txt") }

// LuaSettings is the language server's own file. It is the user's once it exists.
const LuaSettings = ".luarc.json"

// EditorFiles returns what editors need to complete scenarios and the config, by path.
func EditorFiles() map[string]string {
	return map[string]string{
		".sigil/types/sigil.lua": runner.Types(), ".sigil/types/sigil.schema.json": Schema(),
		LuaSettings: "{\n  \"runtime.version\": \"LuaJIT\",\n  \"runtime.pathStrict\": false,\n  \"workspace.library\": [\".sigil/types\"]\n}\n",
	}
}

// Schema returns the config's JSON Schema.
func Schema() string {
	encoded, _ := json.MarshalIndent(config.JSONSchema(), "", "  ") // plain values
	return string(encoded) + "\n"
}
