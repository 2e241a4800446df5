package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
	"github.com/sigil-ci/sigil-ci/twins/internal/wire"
)

// person refuses anyone but the holder of a "twin-" token.
func (c *call) person() error {
	switch {
	case c.actor.Account == nil:
		return hub.ErrAnonymous
	case c.actor.App != nil:
		return hub.ErrIntegration
	}
	return nil
}

// owner returns the organisation, or with none the caller.
func (c *call) owner(org string) (*hub.Account, error) {
	if err := c.person(); err != nil || org == "" {
		return c.actor.Account, err
	}
	return c.hub.Account(org, hub.Organization)
}

// repoSettings is the body that creates or edits a repository.
type repoSettings struct {
	Name, Visibility string
	Private          bool
	DefaultBranch    string `json:"default_branch"`
	AllowMerge       bool   `json:"allow_merge_commit"`
	AllowSquash      bool   `json:"allow_squash_merge"`
	AllowRebase      bool   `json:"allow_rebase_merge"`
	DeleteBranch     bool   `json:"delete_branch_on_merge"`
}

func (s repoSettings) private() bool {
	return s.Visibility == "" && s.Private || s.Visibility != "" && s.Visibility != "public"
}

func (s repoSettings) apply(r *hub.Repo) {
	r.Private, r.DeleteBranchOnMerge = s.private(), s.DeleteBranch
	r.Forbidden = map[hub.MergeMethod]bool{hub.MergeCommit: !s.AllowMerge, hub.Squash: !s.AllowSquash, hub.Rebase: !s.AllowRebase}
}

func createRepo(c *call) (any, error) {
	owner, err := c.owner(c.params["org"])
	if err != nil {
		return nil, err
	}
	settings := repoSettings{AllowMerge: true, AllowSquash: true, AllowRebase: true}
	if err := c.decode(&settings); err != nil {
		return nil, err
	}
	c.repo, err = c.hub.CreateRepo(c.actor.Account, owner, settings.Name, cmp.Or(settings.DefaultBranch, "main"), settings.private())
	if err != nil {
		return nil, err
	}
	c.repo.Lock()
	defer c.repo.Unlock()
	settings.apply(c.repo)
	return getRepo(c)
}

func getRepo(c *call) (any, error) {
	o := c.site.Repo(c.repo)
	if c.person() == nil {
		role := c.repo.RoleOf(c.actor.Account)
		o["permissions"] = wire.Object{"admin": role == hub.RoleAdmin, "push": role >= hub.RoleWrite, "pull": role >= hub.RoleRead}
	}
	return o, nil
}

func editRepo(c *call) (any, error) {
	r := c.repo
	settings := repoSettings{
		Name: r.Name, Private: r.Private, DefaultBranch: r.DefaultBranch, DeleteBranch: r.DeleteBranchOnMerge,
		AllowMerge: !r.Forbidden[hub.MergeCommit], AllowSquash: !r.Forbidden[hub.Squash], AllowRebase: !r.Forbidden[hub.Rebase],
	}
	if err := c.decode(&settings); err != nil {
		return nil, err
	}
	if settings.DefaultBranch != r.DefaultBranch {
		if err := r.SetDefaultBranch(settings.DefaultBranch); err != nil {
			return nil, err
		}
	}
	if err := r.Rename(settings.Name); err != nil {
		return nil, err
	}
	settings.apply(r)
	return getRepo(c)
}

func deleteRepo(c *call) (any, error) {
	c.repo.Delete()
	return nil, nil
}

func createFork(c *call, body struct{ Organization, Name string }) (any, error) {
	owner, err := c.owner(body.Organization)
	if err != nil {
		return nil, err
	}
	fork, err := c.repo.Fork(c.actor.Account, owner, body.Name)
	c.status = http.StatusAccepted
	return reply(fork, err, c.site.Repo)
}

func (c *call) branch(name string) wire.Object {
	self := c.site.RepoURL(c.repo) + "/branches/" + url.PathEscape(name)
	return wire.Object{
		"name": name, "commit": c.site.Commit(c.repo, c.repo.Tip(name)), "protected": len(c.repo.RulesetsOn("refs/heads/"+name)) > 0,
		"protection": wire.Object{"enabled": false}, "protection_url": self + "/protection",
		"_links": wire.Object{"self": self, "html": c.site.RepoPage(c.repo) + "/tree/" + url.PathEscape(name)},
	}
}

func listBranches(c *call) (any, error) { return page(c, c.repo.Git.Branches(), c.branch), nil }

func getBranch(c *call) (any, error) {
	if c.repo.Tip(c.params["branch"]) == nil {
		return nil, hub.Refuse(http.StatusNotFound, "Branch not found")
	}
	return c.branch(c.params["branch"]), nil
}

// listActivity pages by a cursor, and not by number.
func listActivity(c *call) (any, error) {
	after, _ := strconv.ParseInt(c.query("after"), 10, 64)
	moves := slices.DeleteFunc(slices.Clone(c.repo.Activity), func(a *hub.Activity) bool {
		otherRef := c.filtersOut("ref", a.Ref) && c.filtersOut("ref", strings.TrimPrefix(a.Ref, "refs/heads/"))
		return otherRef || c.filtersOut("activity_type", a.Type) || after != 0 && a.ID >= after
	})
	if size := c.pageSize(); len(moves) > size {
		moves = moves[:size]
		c.header.Set("Link", c.link("next", "after", int(moves[size-1].ID)))
	}
	return wire.Each(moves, c.site.Activity), nil
}

// getProtection answers for classic protection, which the twin never has.
func getProtection(*call) (any, error) {
	return nil, hub.Refuse(http.StatusNotFound, "Branch not protected")
}

func getPermission(c *call, account *hub.Account) (any, error) {
	role := c.repo.RoleOf(account).String()
	return wire.Object{
		"permission": strings.NewReplacer("maintain", "write", "triage", "read").Replace(role),
		"role_name":  role, "user": c.site.Account(account).With(wire.Object{"role_name": role}),
	}, nil
}

func setPermission(c *call, account *hub.Account) (any, error) {
	if c.request.Method == http.MethodDelete {
		return nil, c.repo.SetRole(account, "none")
	}
	body := struct{ Permission string }{"push"}
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	return nil, c.repo.SetRole(account, body.Permission)
}
