package gitstore

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

// Refs is one bare repository. The twin is the only writer of its refs, so it
// answers from memory and keeps the files in step for git to serve. The caller
// must serialise every method but UploadPack.
type Refs struct {
	Objects *Objects
	dir     string
	targets map[string]string
}

const bareConfig = `[core]
	repositoryformatversion = 0
	bare = true
	fsync = none
[uploadpack]
	allowFilter = true
	allowAnySHA1InWant = true
[uploadpackfilter]
	allow = false
[uploadpackfilter "blob:none"]
	allow = true
[uploadpackfilter "blob:limit"]
	allow = true
[uploadpackfilter "tree"]
	allow = true
	maxDepth = 0
`

// Create makes a bare repository with objects of its own. Cancelling ctx ends
// the git commands that run in it.
func Create(ctx context.Context, dir, defaultBranch string) (*Refs, error) {
	if err := os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o750); err != nil {
		return nil, err
	}
	git := &gitrepo.Repo{Dir: dir, Env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}}
	return create(&Objects{ctx: ctx, git: git, commits: map[string]*Commit{}, tips: map[string]bool{}}, dir, defaultBranch)
}

// Fork makes a repository with r's branches and tags. As on GitHub, a fork
// shares its parent's objects.
func (r *Refs) Fork(dir, defaultBranch string) (*Refs, error) {
	fork, err := create(r.Objects, dir, defaultBranch)
	if err != nil {
		return nil, err
	}
	if err := os.Symlink(filepath.Join(r.Objects.git.Dir, "objects"), filepath.Join(dir, "objects")); err != nil {
		return nil, err
	}
	for name, sha := range r.targets {
		if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") {
			if err := fork.Set(name, sha); err != nil {
				return nil, err
			}
		}
	}
	return fork, nil
}

func create(objects *Objects, dir, defaultBranch string) (*Refs, error) {
	if err := os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o750); err != nil {
		return nil, err
	}
	r := &Refs{Objects: objects, dir: dir, targets: map[string]string{}}
	if err := r.write("config", bareConfig); err != nil {
		return nil, err
	}
	return r, r.SetHead(defaultBranch)
}

// Get returns a ref's target, or "".
func (r *Refs) Get(name string) string { return r.targets[name] }

// Branch returns a branch's tip, or "".
func (r *Refs) Branch(name string) string { return r.targets["refs/heads/"+name] }

// Names lists the refs, sorted.
func (r *Refs) Names() []string { return slices.Sorted(maps.Keys(r.targets)) }

// Branches lists the branches' short names, sorted.
func (r *Refs) Branches() (branches []string) {
	for _, name := range r.Names() {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
			branches = append(branches, branch)
		}
	}
	return branches
}

// Set points a ref at sha, or deletes it if sha is "".
func (r *Refs) Set(name, sha string) error {
	if sha != "" {
		if err := r.write(name, sha+"\n"); err != nil {
			return err
		}
		r.targets[name] = sha
		return nil
	}
	if r.targets[name] == "" {
		return nil
	}
	if err := os.Remove(filepath.Join(r.dir, name)); err != nil {
		return err
	}
	delete(r.targets, name)
	// An empty folder would stand in the way of a ref with its name.
	for dir := filepath.Dir(name); strings.Count(dir, "/") > 1; dir = filepath.Dir(dir) {
		if os.Remove(filepath.Join(r.dir, dir)) != nil {
			break
		}
	}
	return nil
}

// SetHead names the branch that a clone checks out.
func (r *Refs) SetHead(branch string) error {
	return r.write("HEAD", "ref: refs/heads/"+branch+"\n")
}

// write replaces a file in one step, since git may be reading it.
func (r *Refs) write(name, content string) error {
	path, temp := filepath.Join(r.dir, name), filepath.Join(r.dir, "next")
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	if err := os.WriteFile(temp, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// UploadPack prepares one stateless exchange with a fetching client.
func (r *Refs) UploadPack(ctx context.Context, protocol string, flags ...string) *exec.Cmd {
	cmd := r.Objects.git.Command(ctx, slices.Concat([]string{"upload-pack", "--stateless-rpc"}, flags, []string{r.dir})...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+protocol)
	return cmd
}

// ValidName applies the rules of git-check-ref-format to a full ref name.
func ValidName(name string) bool {
	return strings.HasPrefix(name, "refs/") && strings.Count(name, "/") > 1 && gitrepo.ValidBranch(name)
}

// Clashes reports whether name and an existing ref would need one path to be
// both a file and a folder.
func (r *Refs) Clashes(name string) bool {
	for other := range r.targets {
		if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return true
		}
	}
	return false
}

// ZeroID is how git and GitHub write the target of a ref that does not exist.
const ZeroID = "0000000000000000000000000000000000000000"
