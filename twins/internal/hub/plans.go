package hub

import "net/http"

// SetFreePlan moves an owner to the Free plan, or to one that has every feature.
func (h *Hub) SetFreePlan(owner *Account, free bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.freePlan[owner] = free
}

// CheckPlan returns GitHub's refusal if r's plan has no rulesets or protection.
func (r *Repo) CheckPlan() error {
	r.hub.mu.Lock()
	defer r.hub.mu.Unlock()
	if r.Private && r.hub.freePlan[r.Owner] {
		return Refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
	}
	return nil
}
