package hub

import (
	"cmp"
	"time"
)

// API is one of the two that have a quota each, by its name in GitHub's headers.
type API string

// The APIs.
const (
	REST    API = "core"
	GraphQL API = "graphql"
)

// Quota is how much of an hour's limit has been used.
type Quota struct {
	Limit, Used int
	Reset       time.Time
}

// quotaHolder is an installation or, with a repository, that repository's workflows.
type quotaHolder struct {
	app   *App
	owner *Account
	repo  *Repo
	api   API
}

// SetQuota gives every installation, and every repository's workflows, a full hourly limit for each API. 0 lifts it.
func (h *Hub) SetQuota(limit int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.quotaLimit, h.quotas = limit, map[quotaHolder]Quota{}
}

// Spend charges an actor's quota, unless it is used up. The quota is zero for an actor that has no limit.
func (h *Hub) Spend(actor Actor, api API, cost int) (_ Quota, allowed bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.quotaLimit == 0 || actor.Grant == nil {
		return Quota{}, true
	}
	holder := quotaHolder{app: actor.App, owner: actor.Grant.Owner, api: api}
	if actor.App == h.Actions {
		holder.repo = cmp.Or(actor.Grant.Repos...)
	}
	quota := h.quotas[holder]
	if !h.Now().Before(quota.Reset) {
		// The hour starts with its first call.
		quota = Quota{Limit: h.quotaLimit, Reset: h.Now().Add(time.Hour).Truncate(time.Second)}
	}
	allowed = quota.Used < quota.Limit
	quota.Used = min(quota.Used+cost, quota.Limit)
	h.quotas[holder] = quota
	return quota, allowed
}
