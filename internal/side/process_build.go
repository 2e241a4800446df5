package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side/cache"
)

func (s *processSide) Build(ctx context.Context) error {
	if s.spec.Restartable {
		s.snapshots = s.newSnapshots()
	}
	if err := s.build(ctx); err != nil {
		return err
	}
	if err := s.installProbe(); err != nil {
		return err
	}
	// This cannot overlap the first start, since a file that the service changed before its turn would be lost.
	if err := s.eachSnapshot(func(folder *snapshot) error { return folder.save(ctx) }); err != nil {
		return fmt.Errorf("copy the %s side's build: %w", s.spec.Name, err)
	}
	s.built = true
	return nil
}

func (s *processSide) build(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(s.home, 0o700), os.MkdirAll(s.temp, 0o700)); err != nil {
		return err
	}
	hasBuild := strings.TrimSpace(s.spec.Config.Build) != ""
	cached := !s.spec.Afresh || !hasBuild
	if cached && s.spec.WriteCache {
		cache.Expire(s.spec.CacheDir)
	}
	kept, reusable := s.keptBuild()
	if cached && reusable {
		if found, err := s.restoreBuild(ctx, kept); found || err != nil {
			return err
		}
	}
	store := cache.Store{Dir: s.spec.CacheDir}
	for _, folder := range s.spec.Config.Cache {
		if cached {
			store.Folders = append(store.Folders, string(folder))
		}
	}
	if err := s.export(ctx); err != nil {
		return err
	}
	if err := store.Restore(ctx, s.target(s.home)); err != nil {
		return fmt.Errorf("restore the build cache: %w", err)
	}
	if !hasBuild {
		return nil
	}
	if err := s.eachSnapshot((*snapshot).record); err != nil {
		return fmt.Errorf("list the %s side's files: %w", s.spec.Name, err)
	}
	if err := s.runBuild(ctx, s.spec.Config.Build); err != nil {
		return err
	}
	// The cache is saved before the service starts, so it holds nothing that the service saw.
	if cached && s.spec.WriteCache {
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

// export fills the tree, whose snapshot then needs no copy of what the build leaves alone.
func (s *processSide) export(ctx context.Context) error {
	if s.spec.Export == nil {
		return nil
	}
	if tree := s.snapshotOf(s.spec.Tree); tree != nil {
		tree.export = s.spec.Export
	}
	return s.spec.Export(ctx, s.spec.Tree, nil)
}

// restoreBuild takes from the side's own files only the holdouts, which no cache has.
func (s *processSide) restoreBuild(ctx context.Context, kept cache.Built) (found bool, _ error) {
	var exportErr error
	found, err := kept.Restore(ctx, func() error {
		if s.spec.Export != nil {
			exportErr = s.spec.Export(ctx, s.spec.Tree, cache.IsHoldout)
		}
		return exportErr
	})
	return found, cmp.Or(exportErr, hint.With(err, "delete the build cache, "+kept.Dir))
}

// target has the cache fill one of the side's folders, and its snapshot too.
func (s *processSide) target(folder string) cache.Target {
	if snapshot := s.snapshotOf(folder); snapshot != nil {
		return cache.Target{Dir: folder, Links: snapshot.saved}
	}
	return cache.Target{Dir: folder}
}

// keptBuild returns where this side's whole build is kept, if it may be. Only in a sandbox are the
// paths the same each time, and a build that was given a secret may have written it anywhere.
func (s *processSide) keptBuild() (_ cache.Built, reusable bool) {
	d := s.spec.Config
	recipe := fmt.Sprintf("%q %q %q %q %q", d.Build, d.Cache, d.Toolchains, s.spec.BuildEnv.Values, s.view.Env())
	secret := slices.ContainsFunc(slices.Collect(maps.Values(d.BuildEnv)), func(v config.EnvValue) bool { return v.From != "" })
	inputs := fmt.Sprint(s.spec.TreeID, s.spec.Revision, d.Submodules, d.LFS)
	if s.probedBuild() {
		inputs += s.probe().ID()
	}
	folders := []cache.Target{s.target(s.spec.Tree), s.target(s.home)}
	kept := cache.Built{Dir: s.spec.CacheDir, Recipe: recipe, Tree: inputs, Folders: folders}
	repeatable := s.confined && !secret
	return kept, s.spec.WriteCache && s.spec.TreeID != "" && kept.Dir != "" && repeatable && strings.TrimSpace(d.Build) != ""
}

func (s *processSide) runBuild(ctx context.Context, line string) error {
	network := s.spec.Config.BuildNetwork
	// With -e, a build of several lines fails at the first that does.
	build := s.command([]string{shell, "-ec", line}, network == config.BuildNetworkHost)
	build.Env = override(slices.Concat(build.Env, s.view.DownloadEnv(), s.spec.Revision.env()), s.spec.BuildEnv.Values)
	if s.probedBuild() {
		if err := s.installProbe(); err != nil {
			return err
		}
		build.Env = s.withProbe(build.Env)
	}
	refused := func() []string { return nil }
	if s.confined && network == config.BuildNetworkPublic {
		proxy, shut, err := s.openProxy(ctx, &build)
		if err != nil {
			return fmt.Errorf("open the proxy for the %s side's build: %w", s.spec.Name, err)
		}
		defer shut()
		refused = proxy.Refused
	}
	exit, err := s.runToEnd(ctx, build, s.spec.Config.BuildTimeout, s.output)
	cause, next := "the build "+exit.How, s.nextAfterBuild("run the build line on a copy of the files with no .git")
	switch {
	case exit.Status == 0:
		return err
	case exit.Status == timedOut:
		cause = fmt.Sprintf("the build did not finish within %s", s.spec.Config.BuildTimeout)
		next = "raise build_timeout under [deploy], or keep downloads between builds with cache"
	case exit.OutOfMemory:
		next = nextIfLarge
	case s.confined && network != config.BuildNetworkHost && noNetwork.MatchString(s.Output()):
		next += "; " + networkAdvice[network]
	}
	if hosts := refused(); len(hosts) > 0 {
		cause += ", after the gate refused it " + s.Mask(strings.Join(hosts, ", "))
		next = "a build reaches only public addresses: if it needs that host, list it in build_hosts under [deploy]; otherwise, " + next
	}
	return s.failure(StageBuild, cause, next)
}

// What tools print when they find no repository, or no network. These only choose the advice.
var (
	noRepository = lazyregexp.New(`(?i)not a git repository|unable to detect version|error obtaining VCS status`)
	noNetwork    = lazyregexp.New(`(?i)network is unreachable|could not resolve|name resolution|EAI_AGAIN|ENOTFOUND|` +
		`connection refused|ECONNREFUSED|connect to server|UnknownHost`)
)

var networkAdvice = map[config.BuildNetwork]string{
	config.BuildNetworkNone: `with build_network = "none" it can download nothing`,
	config.BuildNetworkPublic: "it goes out only through $HTTPS_PROXY, so use HTTPS in place of SSH, " +
		"and list a port of this machine in build_hosts under [deploy]",
}

func (s *processSide) nextAfterBuild(advice string) string {
	if noRepository.MatchString(s.Output()) {
		return "a side has no .git: in place of asking git, have the build read $" + commitVariable + " or $" + versionVariable
	}
	if missing := s.spec.BuildEnv.Missing; len(missing) > 0 {
		advice += "; build_env did not get " + strings.Join(missing, ", ")
	}
	return "read the build's output, and " + advice
}
