package evidence

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// The files of an evidence folder.
const (
	JournalFile  = "journal.jsonl"
	ObservedFile = "observed.json"
)

// MaxSize bounds each of the two files, far above what the largest plan needs.
const MaxSize = 128 << 20

// Verdict is what a folder of evidence shows. Any other value means Incomplete.
type Verdict string

// The verdicts.
const (
	CompletePass Verdict = "complete-pass"
	CompleteFail Verdict = "complete-fail"
	Incomplete   Verdict = "incomplete"
)

// Settlement is a verdict with its grounds, all of it public.
type Settlement struct {
	Verdict Verdict `json:"verdict"`
	// Cause says why the verdict is Incomplete.
	Cause string `json:"cause,omitempty"`
	// Excused lists the visible scenarios that may fail on the first side
	// without costing a pass, such as flaky or quarantined ones.
	Excused []string `json:"excused,omitempty"`
}

// Settle returns claim, lowered to what the record bears out. A pass needs
// every holdout to have run, and every visible failure to be excused.
func (r *Record) Settle(claim Settlement) Settlement {
	if err := r.Check(); err != nil {
		return incomplete(err.Error())
	}
	switch claim.Verdict {
	case CompleteFail:
		return Settlement{Verdict: CompleteFail}
	case CompletePass:
		for id, counts := range r.Reported {
			if counts[0].Failed > 0 && !slices.Contains(claim.Excused, id) {
				return Settlement{Verdict: CompleteFail}
			}
		}
		if r.skippedHoldouts() {
			return incomplete("the holdouts did not run: " + r.HoldoutsSkipped)
		}
		return Settlement{Verdict: CompletePass, Excused: claim.Excused}
	default:
		return incomplete(cmp.Or(claim.Cause, "no verdict was reached"))
	}
}

func incomplete(cause string) Settlement { return Settlement{Verdict: Incomplete, Cause: cause} }

// observed is the layout of ObservedFile.
type observed struct {
	Version    int    `json:"version"`
	Invocation string `json:"invocation"`
	Settlement
	ExecutableSHA256 string `json:"executable_sha256"`
	JournalSHA256    string `json:"journal_sha256"`
	Record
}

// CheckNew returns the error that Write would give because dir exists, so that
// a command can refuse before it does any work.
func CheckNew(dir string) error {
	if _, err := os.Lstat(dir); err == nil {
		return alreadyThere(dir)
	}
	return nil
}

func alreadyThere(dir string) error {
	return hint.With(fmt.Errorf("evidence folder %s already exists", dir),
		"name a new folder, so that old evidence cannot be taken for this run's")
}

// Write creates dir, which must not exist, and writes the journal and
// observed.json there with the verdict Settle(claim). A zero Record, for an eval
// that never started a runner, is written as incomplete with the claim's cause.
func (r *Record) Write(dir string, claim Settlement) error {
	o := observed{Version: formatVersion, Invocation: r.Plan.Invocation, JournalSHA256: hash(r.Journal), Record: *r}
	o.Settlement = r.Settle(claim)
	if claim.Verdict == Incomplete && claim.Cause != "" {
		o.Cause = claim.Cause
	}
	if r.ExecutableHash != nil {
		var err error
		if o.ExecutableSHA256, err = r.ExecutableHash(); err != nil {
			return fmt.Errorf("hash the runner's executable: %w", err)
		}
	}
	text, err := json.MarshalIndent(o, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o755); err != nil {
		return fmt.Errorf("write evidence: %w", err)
	}
	if err := os.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		return alreadyThere(dir)
	} else if err != nil {
		return fmt.Errorf("write evidence: %w", err)
	}
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, JournalFile), r.Journal, 0o644),
		os.WriteFile(filepath.Join(dir, ObservedFile), append(text, '\n'), 0o644),
	)
	if err != nil {
		return errors.Join(fmt.Errorf("write evidence: %w", err), os.RemoveAll(dir))
	}
	return nil
}

// Verify repeats the observer's check on a folder. Whatever is missing,
// unreadable or inconsistent gives Incomplete, with the cause.
func Verify(dir string) Settlement {
	o, err := readFolder(dir)
	if err != nil {
		return incomplete(err.Error())
	}
	settled := o.Settle(o.Settlement)
	switch {
	case o.Verdict == Incomplete && o.Cause != "":
		return incomplete(o.Cause)
	case settled.Verdict == Incomplete:
		return settled
	case o.JournalSHA256 != hash(o.Journal):
		return incomplete("the journal is not the one that was observed: its hash differs")
	case settled.Verdict != o.Verdict:
		return incomplete(ObservedFile + " claims a pass, but the journal shows a failure")
	}
	return settled
}

func readFolder(dir string) (*observed, error) {
	text, err := readBounded(filepath.Join(dir, ObservedFile))
	if err != nil {
		return nil, err
	}
	var o observed
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&o)
	switch {
	case o.Version > formatVersion:
		return nil, fmt.Errorf("%s has format version %d, which needs a newer sigil-ci", ObservedFile, o.Version)
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", ObservedFile, err)
	case o.Version != formatVersion || !json.Valid(text):
		return nil, fmt.Errorf("%s is not as sigil-ci writes it", ObservedFile)
	}
	o.Plan.Invocation = o.Invocation
	o.Journal, err = readBounded(filepath.Join(dir, JournalFile))
	return &o, err
}

func readBounded(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if len(content) > MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, MaxSize>>20)
	}
	return content, err
}

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
