package doctor

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/shell"
	"github.com/sigil-ci/sigil-ci/internal/cli/setup"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/control/workflow"
	"github.com/sigil-ci/sigil-ci/internal/side"
	"github.com/sigil-ci/sigil-ci/internal/side/stack"
)

// ignored finds the gate's files that are on disk and that no commit would hold.
func (c *checker) ignored(ctx context.Context) {
	places := []string{".sigil", workflow.Folder, ".github/CODEOWNERS"}
	for _, service := range c.config.AllServices() {
		places = append(places, service.ScenarioRoots...)
	}
	ignored, err := setup.Ignored(ctx, &gitrepo.Repo{Dir: c.target.Root}, places)
	var words []string
	for _, name := range ignored {
		isRead := slices.Contains([]string{".toml", ".yml", ".yaml", ".lua", ".age", ".rego", ".sh"}, path.Ext(name))
		if isRead && !strings.HasPrefix(name, ".sigil/types/") || path.Base(name) == "CODEOWNERS" {
			words = append(words, shell.Word(name))
		}
	}
	if list := strings.Join(words, " "); c.must("ignored", err, "") && list != "" {
		c.add("ignored", Failed, "git add --force "+list, "git ignores %s, which GitHub and the gate would therefore never see", list)
	}
}

// globs names what the config is meant to match and does not.
func (c *checker) globs(ctx context.Context) {
	j := c.target.Judge
	entries, err := j.Clone.Repo.ListTree(ctx, j.Rules.Commit)
	if !c.must("globs", err, "") {
		return
	}
	var paths []string
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	for _, idle := range c.config.IdleGlobs(paths) {
		c.add("globs", Warning, `correct or remove it: a glob starts at the root, so "*.sql" in any folder is "**/*.sql"`,
			"%q in %s matches no file", idle.Glob, idle.Key)
	}
	for _, service := range c.services {
		for _, tag := range service.Policy.NeverAuto {
			if _, known := c.config.Risk.Tags[tag]; !known && strings.Contains(tag, "*") {
				c.add("globs", Failed, "give the paths a name in [risk.tags], and list that",
					"%q in never_auto is read as a tag, not a glob", tag)
			}
		}
	}
}

// template loads a service's Compose file as an eval would, with the working tree for a side.
func (c *checker) template(ctx context.Context, d config.Deploy) {
	read := func(name string) ([]byte, error) {
		text, err := c.target.Judge.Rules.ReadFile(ctx, name, config.MaxSize)
		if errors.Is(err, control.ErrNoFile) {
			err = errors.Join(err, fs.ErrNotExist)
		}
		return text, err
	}
	text, err := c.target.Judge.Rules.ReadFile(ctx, string(d.Compose.Template), config.MaxSize)
	if !c.must("template", hint.With(err, "add the file, or correct compose_template"), "") {
		return
	}
	_, err = stack.Load(ctx, side.TemplateOf(d, text, "side", read))
	if errors.Is(err, stack.ErrLacking) && d.Build != "" {
		c.add("template", Skipped, "sigil-ci scenario run shows whether the build line makes it", "%v", err)
		return
	}
	c.must("template", err, "the gate accepts "+string(d.Compose.Template))
}
