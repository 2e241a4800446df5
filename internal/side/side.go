// Package side builds one side of an eval, starts it, runs commands on it and stops it.
//
// An error from a Side is one of three kinds. A *Failure means that the side's
// own code did not build, start or stay up. An error that wraps the context's means
// that the caller gave up. Any other means that the gate's machinery failed, and says
// nothing about the code.
package side

import (
	"context"
	"fmt"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/stub"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// Spec describes one side.
type Spec struct {
	Config config.Deploy
	// Name is the side's name in messages, such as "baseline". Its code never sees it.
	Name string
	// Tree holds the side's files. The build writes there, and Stop empties it.
	// The kernel shows a process where its mounts come from, so the paths of Tree
	// and Scratch must not say which side this is: use random names.
	Tree string
	// Export fills Tree, and later gives back what a program has changed there. If it is nil, Tree holds the files already.
	Export Export
	// Scratch is an empty private folder outside Tree. Stop empties it.
	Scratch string
	// Executable is a program that imports this package. The default is the running one.
	Executable string
	// BuildEnv is Config.BuildEnv resolved. Only the build gets it, and its
	// secrets are masked in all output.
	BuildEnv config.ResolvedEnv
	// CacheDir keeps Config.Cache between builds; "" keeps nothing. Repositories
	// must not share one.
	CacheDir string
	// WriteCache must be true only for a commit that is already on a gated branch, or the user's own working tree.
	WriteCache bool
	// TreeID identifies the files in Tree. With WriteCache, it lets one build stand in for the next.
	TreeID string
	// Revision is given to the build and to commands.
	Revision Revision
	// Afresh builds without reading or writing any cache, so that it needs all that a new change's build may need.
	Afresh bool
	// OtherBases is the [Failure.Bases] of the side whose failure an Afresh build puts to the test.
	OtherBases []string
	// Hidden lists files and folders that the side must not see even if a
	// toolchain holds them: the clone, its git folder, key files.
	Hidden []string
	// LeaveFiles lets Stop leave Tree and Scratch as they are, for the [Root] that holds them.
	LeaveFiles bool
	// Restartable keeps in Scratch what the build has written, so that the side can be started afresh. That takes time and disk.
	Restartable bool
	// Unconfined runs the side without a sandbox whatever Config says.
	Unconfined bool
	// Probe is nil unless the side's coverage is measured.
	Probe Probe
	// Endpoint is the origin of an external side.
	Endpoint string
	// Commands gives an external side files too: it is built in Tree, and runs commands there.
	Commands bool
	// Files holds Config.Templates as they are at the control ref, by path.
	Files map[string][]byte
}

// Export writes a side's files into an empty folder, the same each time: all of them or, if only is set, those that it picks.
type Export func(ctx context.Context, dir string, only func(path string) bool) error

// Side is one version of the service. Call Build first and once, and always Stop. No call but
// Output may overlap Build, Start or Stop. An external side cannot be started afresh nor, without Spec.Commands,
// be reset, run a command or read files: those errors wrap [errors.ErrUnsupported]. Its Reset puts back only the files.
type Side interface {
	// Build prepares the side, and leaves no process running.
	Build(ctx context.Context) error
	// Start returns once the service is ready. The service then runs until Stop or the next
	// Start, whatever becomes of ctx. It always starts from the files as the build left them:
	// after a Start or a Run, it first ends the service and removes all that they wrote,
	// containers, volumes and Output included. That needs Spec.Restartable. The endpoint may change.
	Start(ctx context.Context) (Endpoint, error)
	// Reset is the first half of Start: it ends the service, and puts the files back as the build left them.
	Reset(ctx context.Context) error
	// Amend resets the side, and then changes its files. The change lasts through the Start that comes next, unless a command
	// has run before that, and through any Run; Reset and any other Start undo it. Meanwhile, a program that takes far more
	// memory than the side's have is killed. An image is not built again. A *Failure means that Amendment.Build failed.
	Amend(ctx context.Context, a Amendment) error
	// Run runs a command where the build line runs, but with no build_env and, in a sandbox, no
	// network. It leaves no process running. The command sees what earlier commands and a process
	// backend's service have written since the last Start. One that fails or times out is no error.
	Run(ctx context.Context, c Command) (Result, error)
	// Files returns the ordinary files that match a glob in the tree as it is now, by their paths
	// from its root. It follows no link out of the tree. The contents are untrusted and not masked.
	Files(ctx context.Context, glob string) (map[string][]byte, error)
	// Remove deletes the files and links that match a glob in the tree. It follows no link out of the tree.
	Remove(ctx context.Context, glob string) error
	// Mask returns text that the side wrote with its secrets hidden, so that it may be shown.
	Mask(text string) string
	// Running returns a *Failure that says how the service of the last Start has exited, if it has.
	// An exit takes a moment to show. It sends the service nothing, and so is always nil for an external side.
	Running(ctx context.Context) error
	// Answering returns a *Failure unless the server that became ready is still there, and healthy.
	// sameServer is false if a restart since then could have gone unseen.
	Answering(ctx context.Context) (sameServer bool, err error)
	// Output returns the end of what the build and the service have printed. It
	// may be called at any time. Once a holdout has run, it must not be published.
	Output() string
	// Stop ends the side's processes and removes what they wrote. It does so even
	// if ctx is cancelled, and may be called again, but not during Build or Start.
	Stop(ctx context.Context) error
}

// MaxBytes bounds a command's standard output, and the total of the names and contents that Files returns.
const MaxBytes = 64 << 20

// ErrTooLarge means that the files that a glob matches exceed MaxBytes.
var ErrTooLarge = fmt.Errorf("they exceed %d MiB", MaxBytes>>20)

// Command is a line for "sh -e", which runs at the root of the side's files.
type Command struct {
	Line string
	// Env adds to the variables that the build and the service share, or replaces them.
	Env map[string]string
	// Service, if set, is the side's started service. The command can reach it, and nothing else, at $SIGIL_ENV_URL.
	Service *Endpoint
	// Timeout defaults to the build's.
	Timeout time.Duration
}

// Result is how a Command ended.
type Result struct {
	// Status is the exit status, 128 plus the number of a signal that killed it, or -1 if it timed out.
	Status   int
	TimedOut bool
	// OutOfMemory is true if it was killed for its memory.
	OutOfMemory bool
	// Stdout is for parsing and must not be shown, as it is not masked. Truncated says that there was more than MaxBytes.
	Stdout    []byte
	Truncated bool
	// Output is the end of standard output and then that of standard error, with secrets masked. It is untrusted text.
	Output string
	// Errors is the part of Output that is standard error.
	Errors string
	// Root is the folder that it ran in, as it saw that.
	Root string
}

// Endpoint is where a started side answers.
type Endpoint struct {
	// Origin is the side's "scheme://host:port".
	Origin string
	// Socket, if set, is the Unix socket that every connection to Origin must go
	// through. Both sides then have the same Origin.
	Socket string
	// Stubs is nil unless the side has some. They last as long as this start.
	Stubs *stub.Address
}

// Stage is a step of a deployment.
type Stage string

// The stages.
const (
	StageBuild Stage = "build"
	StageStart Stage = "start"
	StageRun   Stage = "stay up"
)

// Failure says that a side's own code did not build, start or stay up.
type Failure struct {
	// Side is Spec.Name.
	Side  string
	Stage Stage
	// Cause is in the gate's words, and holds nothing that the side printed.
	Cause string
	// Output is the end of what the side printed, with secrets masked. It is untrusted text.
	Output string
	// Bases lists the images that a failed image build starts from.
	Bases []string
	next  string
}

func (f *Failure) Error() string {
	return fmt.Sprintf("the %s side did not %s: %s", f.Side, f.Stage, f.Cause)
}

// Hint says what to try next.
func (f *Failure) Hint() string { return f.next }

// New returns the side that spec describes. It starts nothing.
func New(spec Spec) (Side, error) {
	switch spec.Config.Backend {
	case config.BackendProcess, config.BackendNone:
		s, err := newProcessSide(spec)
		if err != nil {
			return nil, err
		}
		return s, nil
	case config.BackendExternal:
		return newExternalSide(spec)
	case config.BackendContainer, config.BackendCompose:
		return newContainerSide(spec)
	default:
		return nil, fmt.Errorf("unknown backend %q", spec.Config.Backend)
	}
}
