// Package ledger keeps the gate's signed log on a git branch.
package ledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"iter"
	"time"
)

var (
	ErrRefused     = errors.New("the remote refused the push to the ledger")
	ErrContended   = errors.New("other writers kept the ledger busy")
	ErrUntrusted   = errors.New("the ledger cannot be trusted")
	ErrRollback    = errors.New("the ledger was rolled back")
	ErrNewerFormat = errors.New("the ledger is in a newer format")
	ErrNoReport    = errors.New("the ledger has no such report")
	ErrReadOnly    = errors.New("there is no key to sign the ledger with")
)

type Setting struct{ Key, Value string }

type Options struct {
	Dir, URL, Branch string
	GitConfig        []Setting
	Key              ed25519.PrivateKey
	Signers          []string
	Now              func() time.Time
	Deadline         time.Duration
}

type Ledger struct{}
type View struct{}

type State struct {
	Freeze     *Entry  // the freeze.set in force
	Incidents  []Entry // incident.opened entries that were not dismissed, oldest first
	Scan       *Entry
	Transition *Entry
}

type Filter struct {
	Service string
	Kinds   []Kind
	Since   time.Time
}

// Ending sums up a merged or closed pull request.
type Ending struct {
	PR                           int
	Seq, EndSeq                  int64
	Event                        Event
	At                           time.Time
	Head, Base, Commit           string
	Landed                       []string
	Verdict                      Verdict
	Clean                        bool
	Risk                         int
	Reverted, Incident, Objected bool
	Intended                     bool
}

type Audit struct {
	Commit           string
	Commits, Entries int
	Skipped          []string
}

type Mending struct {
	Commit, Resumed string
	Skipped         []string
}

var errUnwritten = errors.New("not written yet")

func Open(ctx context.Context, o Options) (*Ledger, error)    { return nil, errUnwritten }
func SignerLine(key ed25519.PublicKey) string                 { return "" }
func ReportPath(service, evalID string) string                { return "" }
func (l *Ledger) Sync(ctx context.Context) (*View, error)     { return nil, errUnwritten }
func (l *Ledger) Verify(ctx context.Context) (Audit, error)   { return Audit{}, errUnwritten }
func (l *Ledger) Repair(ctx context.Context) (Mending, error) { return Mending{}, errUnwritten }
func (l *Ledger) Handover(ctx context.Context, newKey ed25519.PrivateKey) (*View, error) {
	return nil, errUnwritten
}
func (l *Ledger) Append(ctx context.Context, build func(*View) (Batch, error)) (*View, error) {
	return nil, errUnwritten
}

func (v *View) Commit() string                                 { return "" }
func (v *View) SyncedAt() time.Time                            { return time.Time{} }
func (v *View) Signer() string                                 { return "" }
func (v *View) With(entries ...Entry) *View                    { return v }
func (v *View) Services(ctx context.Context) ([]string, error) { return nil, errUnwritten }
func (v *View) Pull(ctx context.Context, service string, pr int) ([]Entry, error) {
	return nil, errUnwritten
}
func (v *View) Prefetch(ctx context.Context, services []string, prs []int) error { return errUnwritten }
func (v *View) Recent(ctx context.Context, service string, since time.Time) ([]Entry, error) {
	return nil, errUnwritten
}
func (v *View) FailedExam(ctx context.Context, service, exam string) (Entry, bool, error) {
	return Entry{}, false, errUnwritten
}
func (v *View) FindEval(ctx context.Context, id string) (Entry, bool, error) {
	return Entry{}, false, errUnwritten
}
func (v *View) Report(ctx context.Context, service, evalID string) (Report, error) {
	return Report{}, errUnwritten
}
func (v *View) State(ctx context.Context, service string) (State, error) {
	return State{}, errUnwritten
}
func (v *View) Finished(ctx context.Context, service string) iter.Seq2[Ending, error] {
	return func(yield func(Ending, error) bool) { yield(Ending{}, errUnwritten) }
}
func (v *View) Entries(ctx context.Context, filter Filter) ([]Entry, error) { return nil, errUnwritten }
