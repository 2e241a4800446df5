package hub

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Comment is an issue comment on a pull request.
type Comment struct {
	ID               int64
	Pull             *Pull
	Author           Actor
	Editor           *Account // nil until edited
	Body             string
	Created, Updated time.Time
	Reactions        []*Reaction
}

// Reaction is an emoji on a comment.
type Reaction struct {
	ID      int64
	Author  *Account
	Content string
	Created time.Time
}

// Label is a repository's label.
type Label struct {
	ID   int64
	Name string
}

// NodeID is the comment's GraphQL id.
func (c *Comment) NodeID() string { return NodeID("IC", c.Pull.Repo.ID, c.ID) }

func checkBodyLength(resource, body string) error {
	if utf8.RuneCountInString(body) > 65536 {
		return Invalid(resource, "body", "Body is too long (maximum is 65536 characters)")
	}
	return nil
}

func checkCommentBody(body string) error {
	if strings.TrimSpace(body) == "" {
		return Invalid("IssueComment", "body", "Body cannot be blank")
	}
	return checkBodyLength("IssueComment", body)
}

// AddComment appends a comment.
func (p *Pull) AddComment(a Actor, body string) (*Comment, error) {
	if err := checkCommentBody(body); err != nil {
		return nil, err
	}
	h := p.Repo.hub
	c := &Comment{ID: h.nextID(), Pull: p, Author: a, Body: body, Created: h.Now(), Updated: h.Now()}
	p.Comments = append(p.Comments, c)
	c.Pull.announce(Event{Name: "issue_comment", Action: "created", Sender: a.Account, Comment: c})
	return c, nil
}

// Comment returns a comment on any of r's pull requests.
func (r *Repo) Comment(id int64) (*Comment, error) {
	for _, p := range r.Pulls {
		if c := find(p.Comments, func(c *Comment) bool { return c.ID == id }); c != nil {
			return c, nil
		}
	}
	return nil, ErrNotFound
}

// AuthorizeChange lets the author of a comment or a pull request change it, and any writer.
func (r *Repo) AuthorizeChange(a Actor, author *Account) error {
	if a.Account == author {
		return r.Authorize(a, Participating)
	}
	return r.Authorize(a, Writing("pull_requests"))
}

// Edit replaces the body.
func (c *Comment) Edit(by *Account, body string) error {
	if err := checkCommentBody(body); err != nil || body == c.Body {
		return err
	}
	former := map[string]string{"body": c.Body}
	c.Body, c.Editor, c.Updated = body, by, c.Pull.Repo.hub.Now()
	c.Pull.announce(Event{Name: "issue_comment", Action: "edited", Sender: by, Comment: c, Former: former})
	return nil
}

// Delete removes the comment.
func (c *Comment) Delete(by *Account) {
	c.Pull.Comments = slices.DeleteFunc(c.Pull.Comments, func(other *Comment) bool { return other == c })
	c.Pull.announce(Event{Name: "issue_comment", Action: "deleted", Sender: by, Comment: c})
}

// React adds a reaction, or returns the same one from before.
func (c *Comment) React(by *Account, content string) (reaction *Reaction, added bool, err error) {
	if !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, content) {
		return nil, false, Invalid("Reaction", "content", "")
	}
	if same := find(c.Reactions, func(r *Reaction) bool { return r.Author == by && r.Content == content }); same != nil {
		return same, false, nil
	}
	h := c.Pull.Repo.hub
	reaction = &Reaction{ID: h.nextID(), Author: by, Content: content, Created: h.Now()}
	c.Reactions = append(c.Reactions, reaction)
	return reaction, true, nil
}

// AddLabel attaches a label, creating it in the repository if need be.
func (p *Pull) AddLabel(by *Account, name string) error {
	if name == "" || utf8.RuneCountInString(name) > 50 {
		return Invalid("Label", "name", "")
	}
	r := p.Repo
	label := find(r.labels, func(l *Label) bool { return strings.EqualFold(l.Name, name) })
	if label == nil {
		label = &Label{ID: r.hub.nextID(), Name: name}
		r.labels = append(r.labels, label)
	}
	if !slices.Contains(p.Labels, label) {
		p.Labels = append(p.Labels, label)
		p.announce(Event{Action: "labeled", Sender: by, Label: label})
	}
	return nil
}

// RemoveLabel detaches a label.
func (p *Pull) RemoveLabel(by *Account, name string) error {
	label := find(p.Labels, func(l *Label) bool { return strings.EqualFold(l.Name, name) })
	if label == nil {
		return ErrNotFound
	}
	p.Labels = slices.DeleteFunc(p.Labels, func(other *Label) bool { return other == label })
	p.announce(Event{Action: "unlabeled", Sender: by, Label: label})
	return nil
}
