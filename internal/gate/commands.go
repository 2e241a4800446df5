package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/gate/command"
	"github.com/sigil-ci/sigil-ci/internal/gate/status"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// maxRefusals bounds the replies that strangers can draw from the gate on one pull request.
const maxRefusals = 20

// refusal is why a person's command changes nothing.
type refusal string

func (r refusal) Error() string { return string(r) }

// request is the commands of one comment, with who gave them and when.
type request struct {
	commands  []command.Command
	by        ghclient.Actor
	at        time.Time
	commentID int64
}

// unanswered returns the comments that address the gate and have had no reply yet, and how many have been refused.
func unanswered(pull ghclient.Pull) (comments []ghclient.Comment, refusals int) {
	answered := map[int64]bool{}
	for _, c := range pull.Comments {
		switch posted := readOwn(c); {
		case posted.Kind == report.RefusalComment:
			refusals++
			answered[posted.ReplyTo] = true
		case posted.Kind == report.ConfirmationComment:
			answered[posted.ReplyTo] = true
		case posted.Kind != report.ForeignComment:
			// With a person's token, the gate's own comments are no bot's, and they quote what a service printed.
		case !c.Author.IsBot && command.Addressed(c.Body):
			comments = append(comments, c)
		}
	}
	return slices.DeleteFunc(comments, func(c ghclient.Comment) bool { return answered[c.ID] }), refusals
}

func hasCommands(pull ghclient.Pull) bool {
	comments, _ := unanswered(pull)
	return len(comments) > 0
}

// recordCommands records the commands in the comments that have had no reply yet.
func (r *pullRun) recordCommands(ctx context.Context) error {
	if r.gate.Options.DryRun || r.session.judge.Identity == nil || r.session.judge.Rules.Unconfigured != nil {
		return nil
	}
	comments, refusals := unanswered(r.pull)
	for _, c := range comments {
		confirmation, err := r.recordComment(ctx, c)
		reply := report.Confirmation(c.ID, confirmation)
		if why, refused := errors.AsType[refusal](err); refused {
			if refusals++; refusals > maxRefusals {
				continue
			}
			reply = report.Refusal(c.ID, c.Author.Login, why.Error())
		} else if err != nil {
			// Later commands must wait, or this one could overrule them when it is retried.
			return fmt.Errorf("record the command of %s: %w", c.Author.Login, err)
		} else if confirmation == "" {
			continue
		}
		// The ledger, not the reply, is what keeps a command from counting twice.
		if _, replyErr := r.gate.github.CreateComment(ctx, r.gate.repo, r.pull.Number, reply); replyErr != nil {
			r.session.judge.Host.Progress("warning: no reply to a command was posted: " + replyErr.Error())
		}
	}
	return nil
}

// recordComment returns the confirmation to reply with, or "" if another run has recorded the comment.
func (r *pullRun) recordComment(ctx context.Context, c ghclient.Comment) (string, error) {
	commands, err := command.Parse(c.Body)
	var unusable error
	if err != nil {
		unusable = refusal(err.Error())
	}
	if c.Edited {
		// Anyone with write access can edit anyone's comment.
		unusable = refusal("an edited comment is not obeyed; write the command in a new one")
	}
	req := request{commands, c.Author, c.CreatedAt, c.ID}
	if err := r.checkApprover(ctx, req); err != nil {
		return "", err
	}
	recorded, _, err := r.record(ctx, req, unusable)
	if err != nil || !recorded {
		return "", err
	}
	var done []string
	for _, c := range commands {
		if c.To == ledger.RuleRerun {
			done = append(done, "a rerun of "+report.Code(report.Short(r.pull.HeadSHA)))
		} else {
			done = append(done, fmt.Sprintf("the override of %s to %s", report.Code(c.EvalID), c.To))
		}
	}
	return fmt.Sprintf("recorded %s, by %s.", decide.Some(done), report.Code(c.Author.Login)), nil
}

func (r *pullRun) checkApprover(ctx context.Context, req request) error {
	why, err := r.session.whyNotApprover(ctx, req.by, r.pull.Author)
	switch {
	case err != nil:
		return err
	case why != "":
		return refusal(why)
	case !slices.ContainsFunc(req.commands, func(c command.Command) bool { return !c.HoldsBack() }):
		return nil
	}
	contributors, err := r.session.contributorsTo(ctx, r.pull, r.pull.HeadSHA)
	if slices.ContainsFunc(contributors, func(login string) bool { return strings.EqualFold(login, req.by.Login) }) {
		return refusal("whoever pushed the head, or asked for the change, cannot let it through")
	}
	return err
}

// record appends an approver's request, unless its comment is in the ledger
// already. Otherwise unusable, if set, is its answer.
func (r *pullRun) record(ctx context.Context, req request, unusable error) (recorded bool, _ *ledger.View, _ error) {
	view, err := r.session.judge.Ledger.Append(ctx, func(view *ledger.View) (batch ledger.Batch, _ error) {
		recorded = false
		var known []ledger.Entry
		for _, service := range r.session.judge.Rules.Config.ServiceNames() {
			entries, err := view.Pull(ctx, service, r.pull.Number)
			if err != nil {
				return batch, err
			}
			known = append(known, entries...)
		}
		fromComment := func(e ledger.Entry) bool { return e.Override != nil && e.Override.CommentID == req.commentID }
		if req.commentID != 0 && slices.ContainsFunc(known, fromComment) {
			return batch, nil
		}
		if unusable != nil {
			return batch, unusable
		}
		for _, c := range req.commands {
			entries, err := r.entriesFor(ctx, view, req, c, known)
			if err != nil {
				return ledger.Batch{}, err
			}
			batch.Entries = append(batch.Entries, entries...)
		}
		recorded = true
		return batch, nil
	})
	return recorded, view, err
}

// entriesFor binds a command to the decisions that its author could have seen.
func (r *pullRun) entriesFor(
	ctx context.Context, view *ledger.View, req request, c command.Command, known []ledger.Entry,
) ([]ledger.Entry, error) {
	// GitHub's times are whole seconds.
	later := func(e ledger.Entry) bool { return e.Time.Truncate(time.Second).After(req.at) }
	byService := map[string]ledger.Entry{}
	for _, e := range known {
		if d := e.Decision; d != nil && (d.EvalID == c.EvalID || c.To == ledger.RuleRerun && !later(e)) {
			byService[e.Service] = e
		}
	}
	if len(byService) == 0 {
		return nil, refusal("this pull request has no such eval in the ledger")
	}
	var entries []ledger.Entry
	for _, service := range r.session.judge.Rules.Config.ServiceNames() {
		d := byService[service].Decision
		if d == nil || d.Head != r.pull.HeadSHA || d.Base != r.pull.BaseBranch {
			continue
		}
		state, err := view.State(ctx, service)
		if err != nil {
			return nil, err
		}
		overriddenSince := slices.ContainsFunc(known, func(e ledger.Entry) bool {
			return e.Service == service && e.Override != nil && e.Override.CommentID == 0 && later(e)
		})
		if c.To.Allows() && (overriddenSince || state.Freeze != nil && later(*state.Freeze)) {
			return nil, refusal("a freeze or another override came after it; give it again if it still holds")
		}
		override := &ledger.Override{
			EvalID: d.EvalID, Head: d.Head, Base: d.Base, To: c.To, By: req.by.Login, Reason: c.Reason, CommentID: req.commentID,
		}
		for _, e := range known {
			if e.Eval != nil && e.Eval.ID == d.EvalID {
				override.Exam = e.Eval.Exam
			}
		}
		entries = append(entries, ledger.Entry{Kind: ledger.KindOverrideHuman, Service: service, PR: r.pull.Number, Override: override})
	}
	if len(entries) == 0 {
		return nil, refusal("it is about an older head or another base; use the eval in the latest verdict")
	}
	return entries, nil
}

// Overridden is the result of an override.
type Overridden struct {
	Pull    string `json:"pull"`
	Service string `json:"service"`
	By      string `json:"by"`
	// Status is the commit status's text now.
	Status string `json:"status"`
	Green  bool   `json:"green"`
	// ChecksDue is true if the gate's next run has yet to run the checks that the BLOCK had skipped.
	ChecksDue bool `json:"checks_due"`
}

// Override records a ruling by the person whose token this is, and updates the status.
func (g *Gate) Override(ctx context.Context, c command.Command) (Overridden, error) {
	s, err := g.Open(ctx)
	if err != nil {
		return Overridden{}, err
	}
	view, err := s.judge.Ledger.SyncToWrite(ctx)
	if err != nil {
		return Overridden{}, err
	}
	found, err := record.FindEval(ctx, view, c.EvalID)
	if err != nil {
		return Overridden{}, err
	}
	if found.PR == 0 {
		const next = "override the eval of the pull request that is in the group"
		return Overridden{}, hint.With(fmt.Errorf("eval %s is a merge group's", c.EvalID), next)
	}
	s, pull, err := g.openPull(ctx, found.PR)
	if err != nil {
		return Overridden{}, err
	}
	service, err := s.judge.Rules.Config.Service(found.Service)
	if err != nil {
		return Overridden{}, err
	}
	r, err := s.newPullRun(ctx, pull)
	if err != nil {
		return Overridden{}, err
	}
	person := ghclient.Actor{Login: pull.Viewer, IsBot: strings.HasSuffix(pull.Viewer, "[bot]")}
	req := request{commands: []command.Command{c}, by: person, at: s.judge.Now()}
	if err = r.checkApprover(ctx, req); err == nil {
		_, view, err = r.record(ctx, req, nil)
	}
	if _, refused := errors.AsType[refusal](err); refused {
		return Overridden{}, fmt.Errorf("the override by %s changed nothing: %w", person.Login, err)
	}
	if err != nil {
		return Overridden{}, err
	}
	now, err := r.syncStatus(ctx, service, view)
	// The eval is left to the gate, as it would run the change's code on this person's machine.
	due := status.KindOf(now.Description) == status.KindChecksDue
	return Overridden{r.change.Name, service.Name, person.Login, now.Description, now.Green(), due}, errors.Join(err, r.dequeueIfHeld(ctx))
}
