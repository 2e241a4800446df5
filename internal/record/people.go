package record

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/ledger"
	"github.com/sigil-ci/sigil-ci/ledger/trust"
)

// SyncToWrite returns the ledger, provided that the gate will accept what this
// identity appends. One commit by a key that it does not know would stop it.
func (k *Keeper) SyncToWrite(ctx context.Context) (*ledger.View, error) {
	if k.Rules.Unconfigured != nil {
		return nil, k.Rules.Unconfigured
	}
	if k.Identity == nil {
		return nil, k.NoIdentity
	}
	view, err := k.Sync(ctx)
	if err == nil && !k.Signs(view) {
		err = hint.With(errors.New("this key is neither in [ledger.signers] nor the one that the gate writes with"),
			"run sigil-ci keys add-self --signer, and merge that change")
	}
	return view, err
}

// SignerName returns the name under which [ledger.signers] lists this identity, or "".
func (k *Keeper) SignerName() string {
	for _, name := range slices.Sorted(maps.Keys(k.Rules.Config.Ledger.Signers)) {
		if k.Identity != nil && string(k.Rules.Config.Ledger.Signers[name]) == SignerOf(k.Identity) {
			return name
		}
	}
	return ""
}

// Act gives the entries that a person's command adds for one service.
type Act func(ctx context.Context, view *ledger.View, service config.Service, before trust.Standing) ([]ledger.Entry, error)

// Acted is what an act did to one service.
type Acted struct {
	Entry         ledger.Entry
	Before, After decide.Level
}

// Perform appends an act for each service in one commit, with any change of level that follows.
func (k *Keeper) Perform(ctx context.Context, services []config.Service, act Act) (done []Acted, err error) {
	if _, err := k.SyncToWrite(ctx); err != nil {
		return nil, err
	}
	_, err = k.Append(ctx, func(view *ledger.View) (batch ledger.Batch, _ error) {
		done = nil
		for _, service := range services {
			entries, acted, err := k.Apply(ctx, view, service, act)
			if err != nil {
				return batch, err
			}
			if len(entries) > 0 {
				batch.Entries, done = append(batch.Entries, entries...), append(done, acted)
			}
		}
		return batch, nil
	})
	return done, err
}

// Apply returns an act's entries for one service, followed by any change of level.
func (k *Keeper) Apply(ctx context.Context, view *ledger.View, service config.Service, act Act) ([]ledger.Entry, Acted, error) {
	before, err := trust.Assess(ctx, view, service.Name, TrustPolicy(service), k.Now())
	if err != nil {
		return nil, Acted{}, err
	}
	entries, err := act(ctx, view, service, before)
	if err != nil || len(entries) == 0 {
		return nil, Acted{}, err
	}
	after, err := trust.Assess(ctx, view.With(entries...), service.Name, TrustPolicy(service), k.Now())
	if err != nil {
		return nil, Acted{}, err
	}
	transition, err := transitionTo(ctx, view, service.Name, after)
	return append(entries, transition...), Acted{entries[0], before.Level, after.Level}, err
}

// IncidentID names an incident by its day and a suffix of six hex digits.
func IncidentID(day time.Time, suffix string) string {
	return fmt.Sprintf("inc-%s-%s", day.UTC().Format("20060102"), suffix)
}

// RandomHex returns so many random bytes, in hex.
func RandomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // it never fails
	return hex.EncodeToString(random)
}

// OpenIncident caps trust one level below where it stands. If pr is not 0, it
// applies to the services that judged that pull request, and makes it a bad sample.
func OpenIncident(id string, pr int, by, reason string) Act {
	return func(ctx context.Context, view *ledger.View, service config.Service, before trust.Standing) ([]ledger.Entry, error) {
		if pr != 0 {
			if known, err := view.Pull(ctx, service.Name, pr); err != nil || len(known) == 0 {
				return nil, err
			}
		}
		incident := &ledger.Incident{ID: id, By: by, Reason: reason, Cap: ledger.Level(max(before.Level-1, decide.TrustNone).String())}
		return []ledger.Entry{{Kind: ledger.KindIncidentOpened, Service: service.Name, PR: pr, Incident: incident}}, nil
	}
}

// DismissIncident makes an incident count for nothing.
func DismissIncident(id, by, reason string) Act {
	return func(ctx context.Context, view *ledger.View, service config.Service, _ trust.Standing) ([]ledger.Entry, error) {
		state, err := view.State(ctx, service.Name)
		opened, found := Last(state.Incidents, func(e ledger.Entry) bool { return e.Incident.ID == id })
		if !found {
			return nil, err
		}
		incident := &ledger.Incident{ID: id, By: by, Reason: reason}
		return []ledger.Entry{{Kind: ledger.KindIncidentDismissed, Service: service.Name, PR: opened.PR, Incident: incident}}, nil
	}
}

// SetFreeze stops every merge that has no later override.
func SetFreeze(by, reason string) Act {
	return func(_ context.Context, _ *ledger.View, service config.Service, _ trust.Standing) ([]ledger.Entry, error) {
		return []ledger.Entry{{Kind: ledger.KindFreezeSet, Service: service.Name, Freeze: &ledger.Freeze{By: by, Reason: reason}}}, nil
	}
}

// ClearFreeze lifts the freeze, where there is one.
func ClearFreeze(by, reason string) Act {
	return func(ctx context.Context, view *ledger.View, service config.Service, _ trust.Standing) ([]ledger.Entry, error) {
		if state, err := view.State(ctx, service.Name); err != nil || state.Freeze == nil {
			return nil, err
		}
		freeze := &ledger.Freeze{By: by, Reason: reason}
		return []ledger.Entry{{Kind: ledger.KindFreezeCleared, Service: service.Name, Freeze: freeze}}, nil
	}
}
