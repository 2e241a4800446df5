package stack

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
)

// parse returns the services that Compose would start.
func (t Template) parse(ctx context.Context) (*types.Project, error) {
	variables, err := t.variables()
	if err != nil {
		return nil, err
	}
	details := types.ConfigDetails{
		ConfigFiles: []types.ConfigFile{{Filename: "the template", Content: append([]byte{}, t.Text...)}}, Environment: variables,
	}
	var marking substitution
	closed := func(o *loader.Options) {
		o.SetProjectName(t.Project, true)
		o.SkipInclude, o.SkipResolveEnvironment, o.SkipResolveLabels, o.ResolvePaths = true, true, true, false
		o.Profiles, o.Interpolate.Substitute = []string{"*"}, marking.apply
	}
	modelOf := func(extended bool) (table, error) {
		asWritten := func(o *loader.Options) { o.SkipNormalization, o.SkipExtends = true, !extended }
		return loader.LoadModelWithContext(ctx, details, closed, asWritten)
	}
	model, err := modelOf(false)
	if err != nil {
		return nil, marking.explain(err)
	}
	if err := checkSources(model); err != nil {
		return nil, err
	}
	if usesExtends(model) {
		if model, err = modelOf(true); err != nil {
			return nil, err
		}
	}
	profiles := t.keepActive(model, variables)
	if err := checkKeys(model); err != nil {
		return nil, err
	}
	if mark := unsetMark.FindStringSubmatch(fmt.Sprint(model)); mark != nil {
		return nil, unset(mark[1])
	}
	project, err := loader.LoadWithContext(ctx, details, closed, loader.WithProfiles(profiles))
	if err != nil {
		return nil, marking.explain(err)
	}
	return project.WithoutUnresolvedOptionalDependencies(), nil
}

func usesExtends(model table) bool {
	services, _ := model["services"].(table)
	for _, entry := range services {
		if service, _ := entry.(table); service != nil {
			if _, extends := service["extends"]; extends {
				return true
			}
		}
	}
	return false
}

// keepActive takes out of a model what Compose would not start or use, and returns the profiles that are active.
func (t Template) keepActive(model table, variables types.Mapping) []string {
	services, _ := model["services"].(table)
	profilesOf := func(name string) (profiles []string) {
		service, _ := services[name].(table)
		listed, _ := service["profiles"].([]any)
		for _, profile := range listed {
			profiles = append(profiles, fmt.Sprint(profile))
		}
		return profiles
	}
	active := append(strings.Fields(strings.ReplaceAll(variables["COMPOSE_PROFILES"], ",", " ")), profilesOf(t.Service)...)
	maps.DeleteFunc(services, func(name string, _ any) bool {
		return !types.ServiceConfig{Profiles: profilesOf(name)}.HasProfile(active)
	})
	maps.DeleteFunc(model, func(key string, _ any) bool { return strings.HasPrefix(key, "x-") || key == "name" })
	return active
}
