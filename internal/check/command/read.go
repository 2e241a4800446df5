package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/check"
	"github.com/sigil-ci/sigil-ci/internal/check/command/testreport"
	"github.com/sigil-ci/sigil-ci/internal/check/profile"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/side"
)

// The statuses with which a shell says that it could not start a program.
const (
	notExecutable = 126
	notFound      = 127
)

// read returns a gap if the command's end and its reports do not make a result.
func (s *session) read(ctx context.Context, v *version, ended side.Result) (*run, error) {
	settings := s.check.Entry
	switch {
	case ended.TimedOut:
		return nil, s.gap("look for a test that hangs; if the command is only slow, raise the check's timeout",
			"did not end within %s on %s", settings.Timeout, v.name)
	case ended.OutOfMemory:
		return nil, s.gap("look for a test that takes ever more memory; if the command needs that much, raise memory under [deploy]",
			"was stopped for its memory on %s", v.name)
	case ended.Status == notFound || ended.Status == notExecutable:
		return nil, s.gap("install the program in the build line, or list its folder in toolchains under [deploy]",
			"could not start a program on %s (status %d)", v.name, ended.Status)
	case settings.Format == config.FormatExit:
		return newRun(s.check.Name(), testreport.Report{}, ended), nil
	}
	reports, err := s.reports(ctx, v, ended)
	if gap, own := errors.AsType[decide.Gap](err); own && ended.Status != 0 {
		gap.Cause += fmt.Sprintf(", and exited with status %d", ended.Status)
		gap.Next = "read the command's output, and fix what ends it early"
		return nil, gap
	} else if err != nil {
		return nil, err
	}
	if settings.Format == config.FormatSARIF {
		return s.readScan(ctx, v, reports, ended)
	}
	report, err := testReaders[settings.Format](reports, ended.Root)
	if err != nil {
		return nil, s.unreadable(v, "report", err)
	}
	return newRun(s.check.Name(), report, ended), nil
}

func (s *session) reports(ctx context.Context, v *version, ended side.Result) (map[string][]byte, error) {
	switch glob := s.check.Entry.Report; {
	case glob != "":
		return s.written(ctx, v, "report", glob)
	case ended.Truncated:
		return nil, s.gap("make the tests print less", "printed more than %d MiB on %s", side.MaxBytes>>20, v.name)
	}
	return map[string][]byte{"standard output": ended.Stdout}, nil
}

// written returns the files that the command wrote. key is the one in the config that names them.
func (s *session) written(ctx context.Context, v *version, key string, glob config.Glob) (map[string][]byte, error) {
	files, err := v.side.Files(ctx, string(glob))
	switch {
	case errors.Is(err, side.ErrTooLarge):
		return nil, s.gap("leave the tests' output out of them, or narrow the check's "+key,
			"wrote more than %d MiB to %s on %s", side.MaxBytes>>20, glob, v.name)
	case err != nil:
		return nil, check.Transient{Err: err}
	case len(files) == 0:
		return nil, s.gap("have the command write what the check's "+key+" names; files from before it ran do not count",
			"wrote no file that matches %s on %s", glob, v.name)
	}
	return files, nil
}

func (s *session) unreadable(v *version, what string, err error) decide.Gap {
	return s.gap(hint.Of(err), "left a %s on %s that cannot be read: %s", what, v.name, v.side.Mask(err.Error()))
}

func (s *session) readCoverage(ctx context.Context, v *version) (profile.Profile, error) {
	files, err := s.written(ctx, v, "coverage", s.check.Entry.Coverage)
	if err != nil {
		return nil, err
	}
	paths, err := v.reportPaths(ctx)
	if err != nil {
		return nil, err
	}
	found, err := profile.Read(files, paths)
	if err != nil {
		return nil, s.unreadable(v, "coverage report", err)
	}
	return found, nil
}

func (v *version) reportPaths(ctx context.Context) (*reportpath.Tree, error) {
	if v.paths == nil {
		files, err := v.tree.Files(ctx)
		if err != nil {
			return nil, check.Transient{Err: fmt.Errorf("list the files of %s: %w", v.name, err)}
		}
		v.paths = reportpath.NewTree(slices.Collect(maps.Keys(files)), v.root)
	}
	return v.paths, nil
}
