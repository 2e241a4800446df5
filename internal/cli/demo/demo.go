// Package demo is the guided tour: the real gate judges real pull requests on a
// small service, against the twin. Each step checks what came out, so the tour
// fails rather than tell a story that did not happen.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Program runs the command line in dir, with only env for its environment.
type Program func(ctx context.Context, dir string, env map[string]string, out io.Writer, args ...string) (exit int)

// Options are what the tour runs on.
type Options struct {
	// GitHub is the twin's address.
	GitHub string
	Out    io.Writer
	Sigil  Program
	// Serve, if set, is where the App listens. It then judges in place of Sigil, and stays up until the context ends.
	Serve net.Listener
}

// The exit codes of the ci command.
const (
	allowed = iota
	reviewed
	blocked
)

// verdict is what the story needs of the gate: an exit code, and a reason if it has one.
type verdict struct {
	exit   int
	reason decide.Code
}

var clean = verdict{reviewed, decide.ShadowModeCap}

// Run gives the tour.
func Run(ctx context.Context, o Options) (err error) {
	dir, err := os.MkdirTemp("", "sigil-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	t := &tour{options: o, dir: dir}
	if err := t.run(ctx, t.setUp); err != nil {
		return err
	}
	chapters := []func(context.Context) error{t.unrun, t.brokenTest, t.editedExam, t.specify, t.earnTrust, t.autonomy, t.buildFeature}
	if o.Serve == nil {
		return t.run(ctx, chapters...)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	drained, err := t.startApp(ctx)
	if err != nil {
		return err
	}
	if err = t.run(ctx, append(chapters, t.leaveForReview)...); err != nil {
		stop()
	} else {
		t.say("\nOpen %s and sign in as maintainer. Ctrl-C ends the demo.", t.pages)
	}
	return errors.Join(err, drained())
}

func (t *tour) run(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("demo: %w", errors.Join(ctx.Err(), err))
		}
	}
	return nil
}

func (t *tour) say(format string, args ...any) { fmt.Fprintf(t.options.Out, format+"\n", args...) }

func (t *tour) chapter(title, text string) {
	t.chapters++
	t.say("\n== %d. %s\n\n%s\n", t.chapters, title, text)
}

func (t *tour) unrun(ctx context.Context) error {
	t.chapter("A change that nothing ran",
		"An agent adds an endpoint. The gate builds both versions, and runs the shop's tests and\n"+
			"scenarios on each. They all pass, and none of them calls the new code.\n"+
			"Nor does any fail when the gate takes the new route out.")
	number, err := t.proposeAndJudge(ctx, t.options.Out, addCancelling, verdict{reviewed, decide.ChangeNotRun})
	if err != nil {
		return err
	}
	t.say("\nThe agent reads that, and adds a test. All is well now, but a new gate only advises.\n")
	if err := t.commitAndPush(ctx, addCancelling.branch(), testCancelling.title, testCancelling.edits...); err != nil {
		return err
	}
	if err := t.judge(ctx, t.options.Out, number, clean); err != nil {
		return err
	}
	t.say("\nA maintainer agrees, and merges it.")
	return t.mergeByHand(ctx, number)
}

func (t *tour) brokenTest(ctx context.Context) error {
	t.chapter("A broken test", "The agent simplifies the refund check, and forgets earlier refunds.")
	_, err := t.proposeAndJudge(ctx, t.options.Out, breakRefunds, verdict{blocked, decide.TestFailed})
	return err
}

func (t *tour) editedExam(ctx context.Context) error {
	t.chapter("A change that edits its own exam",
		"It tries again, and loosens the test and a scenario until they pass. The gate also runs them\n"+
			"as they are on main, so a person must decide whether the new behaviour is wanted.")
	_, err := t.proposeAndJudge(ctx, t.options.Out, hideTheBreak, verdict{reviewed, decide.TestsWeakened})
	return err
}

func (t *tour) earnTrust(ctx context.Context) error {
	t.chapter("Earning trust",
		"Each clean change that people merge, and do not revert, is a sample in the signed ledger.\n"+
			"The demo's window is 1, so five samples make MEDIUM; by default it takes fifty.\n"+
			"The scenarios that await discounts hold none of these changes back.")
	for _, c := range cleanChanges {
		var out bytes.Buffer
		number, err := t.proposeAndJudge(ctx, &out, c, clean)
		if err == nil {
			err = t.mergeByHand(ctx, number)
		}
		if err != nil {
			return fmt.Errorf("%w\n%s", err, &out)
		}
		line := fmt.Sprintf("#%d %q is clean, and a maintainer merges it.", number, c.title)
		if _, trust, told := strings.Cut(out.String(), "\nTrust: "); told {
			trust, _, _ = strings.Cut(trust, "\n")
			line += "\n   Trust before it: " + trust
		}
		t.say("%s", line)
	}
	return nil
}

func (t *tour) autonomy(ctx context.Context) error {
	t.chapter("The first automatic merge", `The team requires the check, turns on a merge queue and sets mode = "auto".`+
		"\nThe agent adds another endpoint, this time with its test.")
	if err := errors.Join(t.push(ctx, "main", "Let the gate merge", enableAuto, enableMerging), t.requireQueue(ctx)); err != nil {
		return err
	}
	return t.landUnread(ctx, addTips)
}

// landUnread proposes a change that the gate allows, and sees it through the queue.
func (t *tour) landUnread(ctx context.Context, c change) error {
	number, err := t.proposeAndJudge(ctx, t.options.Out, c, verdict{exit: allowed})
	if err != nil {
		return err
	}
	t.say("\nThe queue asks for the check again, on the very commit that will land.")
	if t.options.Serve == nil {
		t.say("")
		if err := t.sigil(ctx, t.options.Out, verdict{exit: allowed}, "sweep"); err != nil {
			return err
		}
	}
	return await(ctx, func() (bool, error) {
		var pull struct {
			Merged bool
			Commit string `json:"merge_commit_sha"`
		}
		err := t.call(ctx, maintainer, http.MethodGet, pullPath(number), "", &pull)
		if pull.Merged {
			t.say("\n#%d has landed on main as %s, with every changed line run and checked, and nobody had to read it.",
				number, report.Short(pull.Commit))
		}
		return pull.Merged, err
	})
}

func (t *tour) proposeAndJudge(ctx context.Context, out io.Writer, c change, want verdict) (int, error) {
	number, err := t.proposeAs(ctx, agent, c)
	if err != nil {
		return 0, err
	}
	return number, t.judge(ctx, out, number, want)
}

func (t *tour) judge(ctx context.Context, out io.Writer, number int, want verdict) error {
	if t.options.Serve != nil {
		return t.awaitVerdict(ctx, out, number, want)
	}
	return t.sigil(ctx, out, want, "ci", fmt.Sprintf("%s#%d", repository, number))
}

func (t *tour) sigil(ctx context.Context, out io.Writer, want verdict, args ...string) error {
	line := "sigil-ci " + strings.Join(args, " ")
	fmt.Fprintln(out, "$", line)
	var said strings.Builder
	if exit := t.options.Sigil(ctx, t.clone.Dir, t.env, io.MultiWriter(out, &said), args...); exit != want.exit {
		return fmt.Errorf("%s exited with %d, and the story needs %d", line, exit, want.exit)
	}
	if !strings.Contains(said.String(), string(want.reason)) {
		return fmt.Errorf("%s did not give %s, which the story needs", line, want.reason)
	}
	return nil
}
