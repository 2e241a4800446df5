package rest

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

func namedComment(c *call) (*hub.Comment, error) { return c.repo.Comment(c.id("id")) }

// changeableComment is namedComment for a caller who wants to edit or delete it.
func changeableComment(c *call) (*hub.Comment, error) {
	comment, err := namedComment(c)
	if err != nil {
		return nil, err
	}
	return comment, c.repo.AuthorizeChange(c.actor, comment.Author.Account)
}

func createComment(c *call, p *hub.Pull, body struct{ Body string }) (any, error) {
	comment, err := p.AddComment(c.actor, body.Body)
	return reply(comment, err, c.site.Comment)
}

func listComments(c *call, p *hub.Pull) (any, error) {
	since, err := time.Parse(time.RFC3339, c.query("since"))
	if err != nil && c.query("since") != "" {
		return nil, hub.Unprocessable("The since parameter needs to be in ISO 8601 format: YYYY-MM-DDTHH:MM:SSZ")
	}
	comments := slices.DeleteFunc(slices.Clone(p.Comments), func(comment *hub.Comment) bool { return comment.Updated.Before(since) })
	return page(c, comments, c.site.Comment), nil
}

func getComment(c *call, comment *hub.Comment) (any, error) { return c.site.Comment(comment), nil }

func editComment(c *call, comment *hub.Comment, body struct{ Body string }) (any, error) {
	return reply(comment, comment.Edit(c.actor.Account, body.Body), c.site.Comment)
}

func deleteComment(c *call, comment *hub.Comment) (any, error) {
	comment.Delete(c.actor.Account)
	return nil, nil
}

func react(c *call, comment *hub.Comment, body struct{ Content string }) (any, error) {
	reaction, added, err := comment.React(c.actor.Account, body.Content)
	if !added {
		c.status = http.StatusOK
	}
	return reply(reaction, err, c.site.Reaction)
}

func listReactions(c *call, comment *hub.Comment) (any, error) {
	return page(c, comment.Reactions, c.site.Reaction), nil
}

func listLabels(c *call, p *hub.Pull) (any, error) {
	return page(c, p.Labels, func(l *hub.Label) wire.Object { return c.site.Label(c.repo, l) }), nil
}

// labelNames is a list of names, bare or under "labels".
type labelNames struct{ Labels []string }

func (l *labelNames) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &l.Labels)
	}
	return json.Unmarshal(data, (*struct{ Labels []string })(l))
}

func addLabels(c *call, p *hub.Pull, body labelNames) (any, error) {
	for _, name := range body.Labels {
		if err := p.AddLabel(c.actor.Account, name); err != nil {
			return nil, err
		}
	}
	c.status = http.StatusOK
	return c.site.Labels(p), nil
}

func removeLabel(c *call, p *hub.Pull) (any, error) {
	err := p.RemoveLabel(c.actor.Account, c.params["name"])
	return c.site.Labels(p), err
}
