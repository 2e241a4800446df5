package record_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/control"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/record/history"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// trusted returns a keeper of a ledger in which the one service has earned MEDIUM.
func trusted(t *testing.T) (*world.World, *record.Keeper, []config.Service) {
	w := world.NewWorld(t, world.Files{world.ConfigPath: world.ExternalConfig})
	w.SeedTrust(w.Identity)
	clone := &control.Clone{Repo: world.Must(control.OwnClone(t.Context(), t.TempDir(), w.PushURL()))}
	rules, _, err := clone.Current(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return w, &record.Keeper{Clone: clone, Rules: rules, Identity: w.Identity, Now: w.Now}, world.Must(rules.Services(""))
}

func TestWhatPeopleDeclareMovesTrust(t *testing.T) {
	w, keeper, services := trusted(t)
	id := record.IncidentID(w.Now(), "abcdef")
	for _, step := range []struct {
		name  string
		act   record.Act
		kind  ledger.Kind
		after decide.Level
	}{
		{name: "clearing no freeze", act: record.ClearFreeze("lead", "")},
		{name: "an incident on an unknown pull request", act: record.OpenIncident(id, 7, "lead", "an outage")},
		{"an incident", record.OpenIncident(id, 0, "lead", "an outage"), ledger.KindIncidentOpened, decide.TrustLow},
		{"its dismissal", record.DismissIncident(id, "lead", "not ours"), ledger.KindIncidentDismissed, decide.TrustMedium},
		{"a freeze", record.SetFreeze("lead", "a release"), ledger.KindFreezeSet, decide.TrustMedium},
	} {
		var got record.Acted
		if done := world.Must(keeper.Perform(t.Context(), services, step.act)); len(done) > 0 {
			got = done[0]
		}
		if got.Entry.Kind != step.kind || got.After != step.after {
			t.Errorf("%s: got %+v", step.name, got)
		}
	}
	latest, _ := record.Last(w.Entries(), func(e ledger.Entry) bool { return e.Transition != nil })
	if latest.Transition == nil || *latest.Transition != (ledger.Transition{From: "LOW", To: "MEDIUM"}) {
		t.Errorf("the last change of level is %+v", latest.Transition)
	}

	// A stranger's commit would stop the gate, even if the stranger can read the ledger.
	keeper.Rules.Config.Ledger.Signers = map[string]config.SignerKey{"ci": config.SignerKey(record.SignerOf(w.Identity))}
	stranger := &record.Keeper{Clone: keeper.Clone, Rules: keeper.Rules, Identity: world.Must(keys.Generate()), Now: w.Now}
	_, err := stranger.Perform(t.Context(), services, record.ClearFreeze("stranger", ""))
	if err == nil || !strings.Contains(err.Error(), "neither") {
		t.Errorf("a key that is not listed gave %v", err)
	}
}

func TestOnlyAWholeScanVouchesForTheOutcomes(t *testing.T) {
	w, keeper, services := trusted(t)
	view := world.Must(keeper.Sync(t.Context()))
	for _, c := range []struct {
		complete bool
		err      error
		behind   string
	}{{true, nil, ""}, {false, nil, "more pull requests"}, {true, errors.New("GitHub is down"), "GitHub is down"}} {
		scan := keeper.Scan(t.Context(), view, func(_ context.Context, since time.Time) (history.Observed, error) {
			// The seeded scan is a minute old, and GitHub's lists may lag.
			if ago := w.Now().Sub(since); ago < 11*time.Minute || ago > time.Hour {
				t.Errorf("it looked back %s", ago)
			}
			return history.Observed{Through: w.Now(), Complete: c.complete}, c.err
		}, services...)
		added := world.Must(keeper.EntriesOf(t.Context(), view, services[0], scan))
		_, vouches := record.Last(added.Entries, func(e ledger.Entry) bool { return e.Scan != nil })
		if vouches != (c.behind == "") || vouches != (scan.Behind() == "") || !strings.HasPrefix(scan.Behind(), c.behind) {
			t.Errorf("%+v: vouches is %v, and it is behind as %q", c, vouches, scan.Behind())
		}
	}
}

func TestAScanThatFindsNothingIsRecordedOnlyIfItWasLong(t *testing.T) {
	w, keeper, services := trusted(t)
	var asked time.Time
	// scan reports whether a scan that sees so many pull requests, closed an hour ago and never judged, was written down.
	scan := func(closed int) bool {
		w.Pass(2 * time.Hour)
		before := w.Tip(world.LedgerBranch)
		world.Must(keeper.RecordOutcomes(t.Context(), services, func(_ context.Context, since time.Time) (history.Observed, error) {
			asked = since
			seen := history.Observed{Through: w.Now(), Complete: true}
			for i := range closed {
				seen.Pulls = append(seen.Pulls, history.Pull{Number: 100 + i, Ending: ledger.Closed, EndedAt: w.Now().Add(-time.Hour)})
			}
			return seen, nil
		}))
		return w.Tip(world.LedgerBranch) != before
	}
	scan(0) // the first may record the level of trust
	if short, long := scan(4), scan(5); short || !long {
		t.Errorf("a short scan was recorded: %t; a long one: %t", short, long)
	}
	last := w.Now()
	scan(0)
	if last.Sub(asked) > time.Hour {
		t.Errorf("after a scan at %s, the next went back to %s", last, asked)
	}
}
