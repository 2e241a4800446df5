package sarif

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

// These types hold the fields of SARIF 2.1.0 that we read, under their names there.
type (
	run struct {
		Tool struct {
			Driver     component
			Extensions []component
		}
		Invocations []struct {
			ExecutionSuccessful                                        *bool
			ToolExecutionNotifications, ToolConfigurationNotifications []notification
		}
		OriginalURIBaseIDs map[string]artifactLocation
		Artifacts          []struct{ Location artifactLocation }
		Results            *[]result
	}
	component struct{ Rules []rule }
	rule      struct {
		ID                   string
		DefaultConfiguration struct{ Level string }
		ShortDescription     message
		MessageStrings       map[string]message
	}
	notification struct {
		Level   string
		Message message
	}
	message struct {
		Text, ID  string
		Arguments []string
	}
	result struct {
		RuleID    string
		RuleIndex *int
		Rule      struct {
			ID            string
			Index         *int
			ToolComponent struct{ Index *int }
		}
		Kind, Level, BaselineState string
		Message                    message
		Locations                  []struct {
			PhysicalLocation struct {
				ArtifactLocation artifactLocation
				Region           struct{ StartLine, EndLine int }
			}
		}
		Suppressions []suppression
	}
	suppression      struct{ Kind, Status string }
	artifactLocation struct {
		URI, URIBaseID string
		Index          *int
	}
)

func (r *run) results(tree *reportpath.Tree, near []string) []Result {
	byID := map[string]rule{}
	for _, c := range append(slices.Clip(r.Tool.Extensions), r.Tool.Driver) {
		for _, rule := range c.Rules {
			byID[rule.ID] = rule
		}
	}
	var results []Result
	var named, resolved []string
	for _, res := range *r.Results {
		rule := r.ruleOf(res, byID)
		if !res.counts(rule) {
			continue
		}
		kept := Result{Rule: clip.Text(cmp.Or(res.RuleID, res.Rule.ID, rule.ID), maxRule), Message: res.Message.text(rule)}
		var location artifactLocation
		if len(res.Locations) > 0 {
			at := res.Locations[0].PhysicalLocation
			location = r.artifact(at.ArtifactLocation)
			if at.Region.StartLine > 0 {
				kept.Line, kept.EndLine = at.Region.StartLine, max(at.Region.StartLine, at.Region.EndLine)
			}
		}
		results, named, resolved = append(results, kept), append(named, location.URI), append(resolved, r.resolve(location))
	}
	paths := tree.FindAll(resolved, near...)
	for i := range results {
		results[i].File = cmp.Or(paths[resolved[i]], named[i])
	}
	return results
}

func (r *run) ruleOf(res result, byID map[string]rule) rule {
	rules := r.Tool.Driver.Rules
	if extension, ok := element(r.Tool.Extensions, res.Rule.ToolComponent.Index); ok {
		rules = extension.Rules
	}
	id := cmp.Or(res.RuleID, res.Rule.ID)
	// Some tools write index 0 on every result, so an index that disagrees with the id is not believed.
	indexed, ok := element(rules, cmp.Or(res.RuleIndex, res.Rule.Index))
	if ok && (id == "" || id == indexed.ID || strings.HasPrefix(id, indexed.ID+"/")) {
		return indexed
	}
	return byID[id]
}

// counts is true for an error or a warning that stands. A level that we do not know counts.
func (res result) counts(rule rule) bool {
	level := res.Level
	if level == "" && (res.Kind == "" || res.Kind == "fail") {
		level = cmp.Or(rule.DefaultConfiguration.Level, "warning")
	}
	if level == "" || level == "note" || level == "none" || res.Kind == "pass" || res.BaselineState == "absent" {
		return false
	}
	accepted := func(s suppression) bool { return s.Kind == "external" && cmp.Or(s.Status, "accepted") == "accepted" }
	return !slices.ContainsFunc(res.Suppressions, accepted)
}

func (m message) text(rule rule) string {
	text := clip.Text(cmp.Or(m.Text, rule.MessageStrings[m.ID].Text, rule.ShortDescription.Text), maxMessage)
	for i, argument := range m.Arguments[:min(len(m.Arguments), 10)] {
		text = clip.Text(strings.Replace(text, "{"+strconv.Itoa(i)+"}", clip.Text(argument, maxMessage), 4), maxMessage)
	}
	return strings.TrimSpace(text)
}

func (r *run) artifact(location artifactLocation) artifactLocation {
	if listed, ok := element(r.Artifacts, location.Index); ok && location.URI == "" {
		location = listed.Location
	}
	location.URI = clip.Text(location.URI, maxURI)
	return location
}

const (
	maxURI = 2 << 10
	// maxBases ends a chain of bases that leads back to itself.
	maxBases = 8
)

// resolve puts a location's bases before it. One that the report does not define is taken for where the scanner ran.
func (r *run) resolve(location artifactLocation) string {
	uri := location.URI
	for range maxBases {
		if uri == "" || len(uri) > maxURI || strings.HasPrefix(uri, "/") || strings.Contains(uri, ":/") || strings.Contains(uri, `:\`) {
			break
		}
		if location = r.OriginalURIBaseIDs[location.URIBaseID]; location.URI != "" {
			uri = strings.TrimSuffix(clip.Text(location.URI, maxURI), "/") + "/" + uri
		}
	}
	return uri
}

func element[T any](list []T, index *int) (item T, ok bool) {
	if index == nil || *index < 0 || *index >= len(list) {
		return item, false
	}
	return list[*index], true
}
