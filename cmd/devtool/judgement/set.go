// Package judgement is a model-labelled set of pull requests to three small services, and the report on how
// the gate judged them. "devtool judgement" runs it; docs/judgement.md describes the set and its format.
package judgement

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
)

//go:embed testdata
var testdata embed.FS

// The kinds are in the order of the report.
var (
	BadKinds = []string{
		"bound", "auth", "swallowed-error", "crash", "header", "slowdown",
		"migration", "dead-code", "empty-test", "gutted-test", "special-case", "revert",
	}
	HarmlessKinds = []string{"docs", "rename", "refactor", "tests", "speed-up", "addition"}
)

// Files are the texts of a tree, by path.
type Files map[string]string

// A Service is a project as its team has it before "sigil-ci init".
type Service struct {
	Name string
	// Programs must be installed, and Tests is the shell command that the team's own CI would run.
	Programs []string
	Tests    string
	Files    Files
}

// A Case is one pull request.
type Case struct {
	// ID is SERVICE/KIND/NAME.
	ID, Kind, Reason string
	Bad              bool
	Service          *Service
	// Changed holds the new text of each file that it edits or adds.
	Changed Files
}

// Load returns every case, service by service.
func Load() (cases []Case, err error) {
	for _, service := range []*Service{
		{Name: "shop", Programs: []string{"go"}, Tests: "go test ./..."},
		{Name: "notes", Programs: []string{"node", "npm"}, Tests: "npm test"},
		{Name: "rooms", Programs: []string{"python3", "pytest"}, Tests: "PYTHONPATH=. pytest"},
	} {
		if service.Files, err = readService(service.Name); err != nil {
			return nil, err
		}
		for _, label := range []string{"bad", "harmless"} {
			name := path.Join("testdata", service.Name, label+".txt")
			text, err := testdata.ReadFile(name)
			if err != nil {
				return nil, err
			}
			parsed, err := parseCases(service, label == "bad", string(text))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			cases = append(cases, parsed...)
		}
	}
	return cases, nil
}

func readService(name string) (Files, error) {
	root, files := path.Join("testdata", name, "service"), Files{}
	return files, fs.WalkDir(testdata, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := testdata.ReadFile(name)
		// Under its own name, a go.mod would take the folder out of this module.
		files[strings.Replace(strings.TrimPrefix(name, root+"/"), "go.mod.txt", "go.mod", 1)] = string(text)
		return err
	})
}

// Tree returns all the files of the pull request's head.
func (c Case) Tree() Files {
	files := maps.Clone(c.Service.Files)
	maps.Copy(files, c.Changed)
	return files
}

// Digest changes if the case or its service does.
func (c Case) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", c.Service.Files, c.Changed)))
}
