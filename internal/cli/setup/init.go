// Package setup gets a team started: it writes a repository's first files, and creates the GitHub App.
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
	"slices"
	"strings"
	"text/template"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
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

// initRun is what init found and did. The templates read it.
type initRun struct {
	Options Init
	Guess   guess
	// Written and Kept are paths in the repository. A file that exists is kept.
	Written, Kept []string
	// Ignored are those of them that "git add" would have passed over.
	Ignored []string
	// Refusal says why the gate would not accept the Compose file, if it would not.
	Refusal string
	// OwnersFile is the CODEOWNERS file, and OwnerLines what it still lacks, if it was there already.
	OwnersFile, OwnerLines string
	// AgentsPassage is offered for AGENTS.md, unless that tells of the gate already.
	AgentsPassage string
	// Own and CI are nil if there was a config already.
	Own, CI *keys.Identity
	// CIKeyFile holds CI's identity, outside the repository.
	CIKeyFile string
}

var notInName = lazyregexp.New(`[^a-z0-9]+`)

func nameFrom(text, otherwise string) string {
	return cmp.Or(strings.Trim(fmt.Sprintf("%.60s", notInName.ReplaceAllString(strings.ToLower(text), "-")), "-"), otherwise)
}

// Run writes the files that are missing. It replaces none, and puts no secret in the repository.
// It returns a text that says what was done, and gives the commands that finish the set-up.
func (o Init) Run(ctx context.Context) (nextSteps string, _ error) {
	repo := &gitrepo.Repo{Dir: o.Root}
	listed, err := repo.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	p := project{os.DirFS(o.Root), strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")}
	if o.Person = nameFrom(o.Person, "maintainer"); o.Person == "ci" {
		o.Person = "maintainer"
	}
	done := &initRun{Options: o, Guess: p.guess(o.Backend)}
	files, err := done.rules(ctx, p)
	if err == nil {
		err = done.addWorkflows(files)
	}
	if err != nil {
		return "", err
	}
	done.addCodeOwners(p, files)
	maps.Copy(files, editorFiles())
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch err := createFile(filepath.Join(o.Root, name), files[name]); {
		case errors.Is(err, fs.ErrExist):
			done.Kept = append(done.Kept, name)
		case err != nil:
			return "", err
		default:
			done.Written = append(done.Written, name)
		}
	}
	if err := done.unignore(ctx, repo); err != nil {
		return "", err
	}
	if !strings.Contains(p.read("AGENTS.md"), "sigil-ci check") {
		if done.AgentsPassage, err = done.render("agents.md"); err != nil {
			return "", err
		}
	}
	return done.render("next.txt")
}

// unignore tells git of the files that it would pass over, so that "git add --all" takes them like the others.
func (i *initRun) unignore(ctx context.Context, repo *gitrepo.Repo) (err error) {
	ours := slices.DeleteFunc(slices.Concat(i.Written, i.Kept), func(name string) bool {
		return name == luaSettings && slices.Contains(i.Kept, name)
	})
	if i.Ignored, err = Ignored(ctx, repo, ours); err == nil && len(i.Ignored) > 0 {
		_, err = repo.Run(ctx, append([]string{"add", "--force", "--intent-to-add", "--"}, i.Ignored...)...)
	}
	return err
}

// Ignored lists the files at or under paths that "git add" would pass over. repo is the top of a working tree.
func Ignored(ctx context.Context, repo *gitrepo.Repo, paths []string) ([]string, error) {
	listed, err := repo.Run(ctx, append([]string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--"}, paths...)...)
	return strings.FieldsFunc(listed, func(r rune) bool { return r == 0 }), err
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

// rules returns the config and, for a service, a first scenario, unless the repository has a config.
func (i *initRun) rules(ctx context.Context, p project) (map[string]string, error) {
	if _, err := fs.Stat(p.files, config.Path); err == nil {
		existing, err := config.Parse([]byte(p.read(config.Path)))
		if err != nil {
			return nil, err
		}
		services, err := existing.Select(i.Options.Service)
		if err == nil {
			i.Options.Service, i.Options.Backend = services[0].Name, services[0].Deploy.Backend
		}
		return map[string]string{config.Path: ""}, err
	}
	o := &i.Options
	o.Service = cmp.Or(o.Service, nameFrom(path.Base(cmp.Or(o.Repo, filepath.ToSlash(o.Root))), "api"))
	if err := i.loadIdentities(); err != nil {
		return nil, err
	}
	files, sources := map[string]string{}, map[string]string{config.Path: "sigil.toml"}
	if o.Backend = i.Guess.Backend; o.Backend != config.BackendNone {
		sources["scenarios/"+o.Service+"/answers.lua"] = "first.lua"
	}
	for name, source := range sources {
		var err error
		if files[name], err = i.render(source); err != nil {
			return nil, err
		}
	}
	written, err := config.Parse([]byte(files[config.Path]))
	if err != nil {
		return nil, hint.With(fmt.Errorf("nothing was written, as the config would not be valid: %w", err),
			"give --service a name of letters, digits and dashes")
	}
	i.Refusal = p.refusalOf(ctx, written.Deploy.Compose)
	return files, nil
}

// loadIdentities makes the user's and CI's, unless an earlier run has.
func (i *initRun) loadIdentities() error {
	own, err := keys.SavedPath()
	if err != nil {
		return err
	}
	if strings.HasPrefix(own, i.Options.Root+string(filepath.Separator)) {
		return hint.With(fmt.Errorf("your config folder is inside the repository, where %s could be committed", own),
			"set XDG_CONFIG_HOME to a folder elsewhere")
	}
	name := fmt.Sprintf("ci-%s-%.3x.txt", nameFrom(i.Options.Service, "service"), sha256.Sum256([]byte(i.Options.Root)))
	i.CIKeyFile = filepath.Join(filepath.Dir(own), name)
	if i.Own, _, err = keys.LoadOrCreate(own); err == nil {
		i.CI, _, err = keys.LoadOrCreate(i.CIKeyFile)
	}
	return err
}

func (i *initRun) render(name string) (string, error) {
	functions := template.FuncMap{"toml": tomlString, "lines": tomlLines, "key": tomlKey, "signer": record.SignerOf, "sh": shell.Word}
	t, err := template.New(name).Funcs(functions).ParseFS(templateFiles, "templates/"+name)
	var b strings.Builder
	if err == nil {
		err = t.Execute(&b, i)
	}
	return b.String(), err
}

// tomlString relies on a JSON string being a TOML string too.
func tomlString(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // every string has an encoding
	return strings.TrimSpace(b.String())
}

// tomlLines writes a script with each command on a line of its own.
func tomlLines(script string) string {
	lines := strings.Split(script, "\n")
	if len(lines) == 1 {
		return tomlString(script)
	}
	for i, line := range lines {
		quoted := tomlString(line)
		lines[i] = quoted[1 : len(quoted)-1]
	}
	return `"""` + "\n" + strings.Join(lines, "\n") + "\n" + `"""`
}

func tomlKey(key string) string {
	if notInName.MatchString(strings.ReplaceAll(key, "-", "")) {
		return tomlString(key)
	}
	return key
}

// addCodeOwners leaves an existing file alone: its last match wins, so even added lines would override some.
func (i *initRun) addCodeOwners(p project, files map[string]string) {
	var lines strings.Builder
	for _, folder := range []string{"/.sigil/", "/scenarios/", "/.github/"} {
		if i.Options.CodeOwner == "" {
			lines.WriteString("# ")
		}
		fmt.Fprintln(&lines, folder, cmp.Or(i.Options.CodeOwner, "@org/team"))
	}
	existing := p.first(".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
	i.OwnersFile = cmp.Or(existing, ".github/CODEOWNERS")
	files[i.OwnersFile] = "# These files set the exam, so a person must review them.\n" + lines.String()
	if existing != "" && !strings.Contains(p.read(existing), ".sigil") {
		i.OwnerLines = lines.String()
	}
}
