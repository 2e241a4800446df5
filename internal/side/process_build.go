package side

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

func (s *processSide) Build(ctx context.Context) error {
	err := s.build(ctx)
	if err == nil {
		err = s.installProbe()
	}
	if err == nil && s.spec.Restartable {
		err = s.saveBuild(ctx)
	}
	s.built = err == nil
	return err
}

func (s *processSide) build(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(s.home, 0o700), os.MkdirAll(s.temp, 0o700)); err != nil {
		return err
	}
	hasBuild := strings.TrimSpace(s.spec.Config.Build) != ""
	if s.spec.Afresh && hasBuild {
		return s.runBuild(ctx, s.spec.Config.Build)
	}
	kept, reusable := s.keptBuild()
	if reusable {
		if found, err := kept.Restore(ctx); found || err != nil {
			return hint.With(err, "delete the build cache, "+kept.Dir)
		}
	}
	store := cache.Store{Dir: s.spec.CacheDir}
	for _, folder := range s.spec.Config.Cache {
		store.Folders = append(store.Folders, string(folder))
	}
	if err := store.Restore(ctx, s.home); err != nil {
		return fmt.Errorf("restore the build cache: %w", err)
	}
	if !hasBuild {
		return nil
	}
	if err := s.runBuild(ctx, s.spec.Config.Build); err != nil {
		return err
	}
	// The cache is saved before the service starts, so it holds nothing that the service saw.
	if s.spec.WriteCache {
		err := store.Save(ctx, s.home)
		if reusable {
			err = errors.Join(err, kept.Save(ctx))
		}
		if err != nil {
			_, _ = fmt.Fprintf(s.output, "sigil-ci: the build cache was not saved: %v\n", err)
		}
	}
	return ctx.Err()
}

// keptBuild returns where this side's whole build is kept, if it may be. Only in a sandbox are the
// paths the same each time, and a build that was given a secret may have written it anywhere.
func (s *processSide) keptBuild() (_ cache.Built, reusable bool) {
	d := s.spec.Config
	recipe := fmt.Sprintf("%q %q %q %q %q", d.Build, d.Cache, d.Toolchains, s.spec.BuildEnv.Values, s.view.Env())
	secret := slices.ContainsFunc(slices.Collect(maps.Values(d.BuildEnv)), func(v config.EnvValue) bool { return v.From != "" })
	kept := cache.Built{Dir: s.spec.CacheDir, Recipe: recipe, Tree: s.spec.TreeID, Folders: []string{s.spec.Tree, s.home}}
	repeatable := s.confined && !secret && !s.probedBuild()
	return kept, s.spec.WriteCache && kept.Tree != "" && kept.Dir != "" && repeatable && strings.TrimSpace(d.Build) != ""
}

func (s *processSide) runBuild(ctx context.Context, line string) error {
	// With -e, a build of several lines fails at the first that does.
	build := s.command([]string{shell, "-ec", line}, true)
	build.Env = override(append(build.Env, s.view.DownloadEnv()...), s.spec.BuildEnv.Values)
	if s.probedBuild() {
		if err := s.installProbe(); err != nil {
			return err
		}
		build.Env = s.withProbe(build.Env)
	}
	exit, err := s.runToEnd(ctx, build, s.spec.Config.BuildTimeout, s.output)
	switch {
	case exit.Status == timedOut:
		return s.failure(StageBuild, fmt.Sprintf("the build did not finish within %s", s.spec.Config.BuildTimeout),
			"raise build_timeout under [deploy], or keep downloads between builds with cache")
	case exit.Status != 0:
		return s.failure(StageBuild, "the build "+exit.How, s.nextAfterBuild("run the build line on a clean checkout"))
	}
	return err
}

func (s *processSide) nextAfterBuild(advice string) string {
	if missing := s.spec.BuildEnv.Missing; len(missing) > 0 {
		advice += "; build_env did not get " + strings.Join(missing, ", ")
	}
	return "read the build's output, and " + advice
}
