// Package action is the GitHub Action's input and output: it reads the event and
// the inputs, and turns verdicts into outputs, annotations and a job summary.
// Nothing that a pull request wrote can act as a workflow command in its log.
package action

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate/reconcile"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

const (
	// GitHub shows ten errors and ten warnings of a step, and drops a summary of over 1 MiB.
	maxAnnotations = 10
	maxSummary     = 1_000_000

	useHardenedPair = "use the hardened pair of workflows, which judges from the default branch: " +
		"see docs/action.md in sigil-ci, or run sigil-ci init"
)

// Step is one run of the Action.
type Step struct {
	runner *githubactions.Action
	getenv func(string) string
}

// New returns a step that writes its workflow commands to log, and has the runner mask its secrets.
func New(getenv func(string) string, log io.Writer) *Step {
	s := &Step{githubactions.New(githubactions.WithGetenv(getenv), githubactions.WithWriter(log)), getenv}
	for _, name := range []string{"GITHUB_TOKEN", "AGE_KEY", "SIGIL_APP_PRIVATE_KEY"} {
		s.Mask(getenv(name))
	}
	return s
}

// Mask hides a secret from the rest of the job's log. The runner matches within one line.
func (s *Step) Mask(secret string) {
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "-----") {
			s.runner.AddMask(line)
		}
	}
}

// StopCommands makes the runner obey nothing in the log until resume is called.
func (s *Step) StopCommands() (resume func()) {
	token := rand.Text()
	s.runner.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: token})
	return func() { s.runner.IssueCommand(&githubactions.Command{Name: token}) }
}

// Folder returns a path for the Action's files, which the runner empties after the job.
func (s *Step) Folder(name string) string {
	return filepath.Join(cmp.Or(s.getenv("RUNNER_TEMP"), os.TempDir()), "sigil-ci", name)
}

// Conclude publishes what the work came to, and returns the verdict that fails
// the step, or Allow if none does. An error fails it too.
func (s *Step) Conclude(e Event, failOn decide.Verdict, verdicts []report.Report, runErr error) (decide.Verdict, error) {
	if errors.Is(runErr, ghclient.ErrForbidden) {
		why := cmp.Or(e.outsider, `the token lacks a permission (a status needs "statuses: write")`)
		runErr = hint.With(fmt.Errorf("GitHub did not let the gate post, because %s: %w", why, runErr),
			"grant it under permissions:, or for forks and Dependabot "+useHardenedPair)
	} else if e.outsider != "" && s.getenv("AGE_KEY") == "" {
		s.runner.Warningf("There is no age key, because %s; %s", e.outsider, useHardenedPair)
	}
	s.annotate(verdicts)
	runErr = errors.Join(runErr, s.summarise(verdicts, runErr))
	if runErr != nil {
		message := report.Inert(strings.TrimSpace(runErr.Error() + "\n" + hint.Of(runErr)))
		s.runner.WithFieldsMap(map[string]string{"title": "sigil-ci"}).Errorf("%s", message)
	}
	if len(verdicts) == 0 || !e.judges() {
		return decide.Allow, runErr
	}
	strictest := slices.MinFunc(verdicts, func(a, b report.Report) int { return cmp.Compare(rank(a), rank(b)) })
	if runErr != nil {
		strictest.Overrule(runErr.Error())
	}
	s.setOutputs(strictest.Document())
	failing := decide.Allow
	for _, v := range verdicts {
		// A failing job would eject a group that people have accepted.
		accepted := e.Work.Kind == reconcile.JudgeGroup && v.Resolution != ""
		if v.Decision.Verdict <= failOn && !accepted {
			failing = min(failing, v.Decision.Verdict)
		}
	}
	return failing, runErr
}

// rank puts findings before a cap, and a service that was judged before one that was not affected.
func rank(v report.Report) int {
	rank := 2 * int(v.Decision.Verdict)
	if _, capped := v.Decision.Cap(); capped || v.NotAffected {
		rank++
	}
	return rank
}

func (s *Step) setOutputs(doc report.Document) {
	for name, value := range map[string]string{
		"decision": doc.Decision.String(), "policy-mode": doc.PolicyMode.String(), "mode-ceiling": doc.ModeCeiling,
		"mode-capped": strconv.FormatBool(doc.ModeCapped), "mode-cap-reason": string(orZero(doc.ModeCapReason)),
		"eval-id": doc.EvalID, "report-url": orZero(doc.ReportURL),
	} {
		s.runner.SetOutput(name, report.InertLine(value))
	}
}

func (s *Step) annotate(verdicts []report.Report) {
	var notes []report.Annotation
	for _, v := range verdicts {
		notes = append(notes, v.Annotations()...)
	}
	for _, note := range notes[:min(len(notes), maxAnnotations)] {
		fields := map[string]string{"file": report.Inert(note.File), "line": strconv.Itoa(note.Line), "title": note.Title}
		if note.EndLine > note.Line {
			fields["endLine"] = strconv.Itoa(note.EndLine)
		}
		at := s.runner.WithFieldsMap(fields)
		if note.Failure {
			at.Errorf("%s", note.Message)
		} else {
			at.Warningf("%s", note.Message)
		}
	}
}

// summarise writes the job summary and the report files.
func (s *Step) summarise(verdicts []report.Report, runErr error) error {
	var markdown, summary, documents strings.Builder
	if runErr != nil {
		fmt.Fprintf(&summary, "### sigil: the run did not finish\n\n%s\n\n%s\n\n",
			report.Code(runErr.Error()), report.Prose(hint.Of(runErr)))
	}
	for _, v := range verdicts {
		section := fmt.Sprintf("## %s\n\n%s\n", report.Code(v.Subject), v.Markdown())
		markdown.WriteString(section)
		if summary.Len()+len(section) > maxSummary {
			section = fmt.Sprintf("%s: %s\n\n", report.Code(v.Subject), report.Code(v.Description()))
		}
		summary.WriteString(section)
		if err := report.WriteJSON(&documents, v.Document()); err != nil {
			return err
		}
	}
	s.runner.AddStepSummary(cmp.Or(summary.String(), "sigil: nothing was due to be judged."))
	if len(verdicts) == 0 {
		return nil
	}
	folder := s.Folder("report-" + rand.Text()[:8])
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	if err := s.outputFile("report", filepath.Join(folder, "report.md"), markdown.String()); err != nil {
		return err
	}
	return s.outputFile("report-json", filepath.Join(folder, "report.jsonl"), documents.String())
}

// outputFile writes a file, and makes its path one of the step's outputs.
func (s *Step) outputFile(output, path, text string) error {
	err := os.WriteFile(path, []byte(text), 0o600)
	if err == nil {
		s.runner.SetOutput(output, path)
	}
	return err
}
