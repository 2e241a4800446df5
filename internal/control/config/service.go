package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

const (
	servicePlaceholder  = "{service}"
	defaultScenarioRoot = "scenarios"
)

// Service is everything that the file says about one service.
type Service struct {
	Name     string
	Deploy   Deploy
	Checks   []Check
	Coverage Coverage
	Explore  Explore
	// ScenarioRoots are the folders that hold its scenarios, with no final slash.
	ScenarioRoots []string
	// Policy is its table, with the trust settings and Rego.
	Policy Policy
	// MaxEvalAge and MaxLedgerStaleness are the same for every service.
	MaxEvalAge, MaxLedgerStaleness time.Duration
	StatusContext                  string
}

// DecidePolicy gathers the thresholds that a decision needs.
func (s Service) DecidePolicy() decide.Policy {
	p := s.Policy
	return decide.Policy{
		Mode: p.Mode, MinSatisfaction: p.MinSatisfaction, MinConfidence: p.MinConfidence, MaxRegressionRate: p.MaxRegressionRate,
		MaxEvalAge: s.MaxEvalAge, MaxLedgerStaleness: s.MaxLedgerStaleness, AuditRate: p.AuditRate, NeverAuto: p.NeverAuto,
	}
}

// ServiceNames lists, in order, every service that the file mentions.
func (c *Config) ServiceNames() []string {
	names := slices.Concat(sortedKeys(c.Services), sortedKeys(c.Policies), []string{c.DefaultService})
	for _, root := range c.Scenarios {
		names = append(names, root.Service)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// AllServices returns every service that the file mentions, in the order of their names.
func (c *Config) AllServices() (all []Service) {
	for _, name := range c.ServiceNames() {
		all = append(all, c.resolve(name))
	}
	return all
}

// Select returns the services that a --service flag means. Without one, that is
// the default service, or else all. It never returns none without an error.
func (c *Config) Select(flag string) ([]Service, error) {
	if name := cmp.Or(flag, c.DefaultService); name != "" {
		service, err := c.Service(name)
		if err != nil {
			return nil, err
		}
		return []Service{service}, nil
	}
	if all := c.AllServices(); len(all) > 0 {
		return all, nil
	}
	return nil, hint.With(errors.New(Path+" names no service"), `add default_service = "NAME" as its first line`)
}

// Service returns one service, or an error that lists the known ones.
func (c *Config) Service(name string) (Service, error) {
	names := c.ServiceNames()
	if slices.Contains(names, name) {
		return c.resolve(name), nil
	}
	if len(names) == 0 {
		return Service{}, hint.With(fmt.Errorf("unknown service %q (%s names none)", name, Path),
			fmt.Sprintf("add default_service = %q as its first line", name))
	}
	best, _ := nearest(name, names)
	return Service{}, hint.With(fmt.Errorf("unknown service %q (%s names %s)", name, Path, strings.Join(names, ", ")),
		fmt.Sprintf("did you mean %q? A new service must be in the control ref's config first", best))
}

func (c *Config) resolve(name string) Service {
	policy, written := c.Policies[name]
	if !written {
		policy.setDefaults()
	}
	var roots []string
	for _, root := range c.Scenarios {
		if root.Service == "" || root.Service == name {
			roots = append(roots, root.folderOf(name))
		}
	}
	if len(roots) == 0 {
		roots = []string{path.Join(defaultScenarioRoot, name)}
	}
	return Service{
		Name:               name,
		Deploy:             *cmp.Or(c.Services[name].Deploy, c.Deploy),
		Checks:             c.checksOf(name),
		Coverage:           *cmp.Or(c.Services[name].Coverage, &c.Coverage),
		Explore:            *cmp.Or(c.Services[name].Explore, &c.Explore),
		ScenarioRoots:      roots,
		Policy:             policy,
		MaxEvalAge:         c.Eval.MaxEvalAge,
		MaxLedgerStaleness: c.Ledger.MaxStalenessForAllow,
		StatusContext:      strings.ReplaceAll(c.CI.StatusContext, servicePlaceholder, name),
	}
}

func (r ScenarioRoot) folderOf(service string) string {
	if r.Service != "" {
		return string(r.Path)
	}
	return path.Join(string(r.Path), service)
}

// overlaps reports whether one service would find the same files through both.
func (r ScenarioRoot) overlaps(other ScenarioRoot) bool {
	if r.Service != "" && other.Service != "" && r.Service != other.Service {
		return false
	}
	service := cmp.Or(r.Service, other.Service, servicePlaceholder)
	return nested(r.folderOf(service), other.folderOf(service))
}
