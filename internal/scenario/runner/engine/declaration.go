package engine

import (
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/sigil-ci/sigil-ci/internal/scenario/runner/wire"
)

const (
	defaultBudget  = 30 * time.Second
	maxListLength  = 100
	maxFeatureName = 100
	// maxWait keeps any number that a script gives within a time.Duration.
	maxWait = 24 * time.Hour
)

func (r *run) malformed(format string, args ...any) {
	r.reject(place{chunk: r.scenario.chunk}, wire.Crash, format, args...)
}

func (r *run) runFunction(returned lua.LValue) *lua.LFunction {
	table, ok := returned.(*lua.LTable)
	if !ok {
		r.malformed(`the file must return a table, such as { priority = "P1", run = function() … end }`)
	}
	body, ok := table.RawGetString("run").(*lua.LFunction)
	if !ok {
		r.malformed("run must be a function")
	}
	return body
}

// declaration checks the table that a scenario returns, and gives the scenario with what it declares.
func (r *run) declaration(returned lua.LValue) *Scenario {
	r.runFunction(returned)
	table := r.fields(returned, "the scenario",
		"title", "description", "priority", "tags", "endpoints", "awaiting", "replaces", "budget", "policy", "run")
	d := *r.scenario

	priority := table.RawGetString("priority")
	if d.Meta.Priority = strings.ToUpper(lua.LVAsString(priority)); !slices.Contains([]string{"P0", "P1", "P2"}, d.Meta.Priority) {
		r.malformed(`priority is %s (want "P0", "P1" or "P2")`, r.render(priority, maxLine))
	}
	title := table.RawGetString("title")
	if title != lua.LNil && title.Type() != lua.LTString {
		r.malformed("title must be a string")
	}
	d.Meta.Title = r.engine.clean(lua.LVAsString(title), maxLine)
	d.Meta.Tags = r.stringList(table.RawGetString("tags"), "tags")
	d.Meta.Endpoints = r.stringList(table.RawGetString("endpoints"), "endpoints")
	d.Meta.Awaiting, d.Meta.Replaces = r.feature(table.RawGetString("awaiting")), r.stringList(table.RawGetString("replaces"), "replaces")
	if d.Meta.Awaiting == "" && len(d.Meta.Replaces) > 0 {
		r.malformed(`replaces needs awaiting, as in awaiting = "refunds"; once the feature is built, remove both`)
	}

	if value := r.fields(table.RawGetString("budget"), "budget", "max_seconds").RawGetString("max_seconds"); value != lua.LNil {
		seconds, _ := value.(lua.LNumber)
		if d.budget = duration(seconds, time.Second); d.budget <= 0 {
			r.malformed("budget.max_seconds must be a number above 0")
		}
	}
	if value := r.fields(table.RawGetString("policy"), "policy", "capabilities").RawGetString("capabilities"); value != lua.LNil {
		d.capabilities = r.stringList(value, "policy.capabilities")
		for _, name := range d.capabilities {
			r.checkAvailable(place{chunk: r.scenario.chunk}, name)
		}
	}
	return &d
}

// feature reads the name in awaiting.
func (r *run) feature(value lua.LValue) string {
	if value == lua.LNil {
		return ""
	}
	text, _ := value.(lua.LString)
	name := wire.FeatureName(string(text))
	if name == "" || len(name) > maxFeatureName {
		r.malformed(`awaiting is %s (want a feature's name of at most %d bytes, such as "refunds")`,
			r.render(value, maxLine), maxFeatureName)
	}
	return r.engine.clean(name, maxLine)
}

// fields returns a table that has no other keys than these; nil is an empty one.
// A misspelt key is refused, because "tag" for "tags" would lose a never_auto.
func (r *run) fields(value lua.LValue, name string, known ...string) *lua.LTable {
	if value == lua.LNil {
		return &lua.LTable{Metatable: lua.LNil}
	}
	table, ok := value.(*lua.LTable)
	if !ok {
		r.malformed("%s must be a table", name)
	}
	if key := unknownKey(table, known); key != lua.LNil {
		r.malformed("%s has the unknown key %s (want %s)", name, r.render(key, maxLine), strings.Join(known, ", "))
	}
	return filled(table)
}

// unknownKey returns the table's first key that is not known, or nil.
func unknownKey(table *lua.LTable, known []string) lua.LValue {
	key, _ := rawNext(table, lua.LNil)
	for key != lua.LNil && slices.Contains(known, lua.LVAsString(key)) {
		key, _ = rawNext(table, key)
	}
	return key
}

func (r *run) stringList(value lua.LValue, name string) []string {
	if value == lua.LNil {
		return nil
	}
	table, ok := value.(*lua.LTable)
	if !ok {
		r.malformed(`%s must be a list of strings, such as { "a", "b" }`, name)
	}
	var list []string
	for key, item := rawNext(table, lua.LNil); key != lua.LNil; key, item = rawNext(table, key) {
		if key != lua.LNumber(len(list)+1) || item.Type() != lua.LTString || len(list) == maxListLength {
			r.malformed("%s must be a list of at most %d strings", name, maxListLength)
		}
		// What the file spells out is no secret, and a masked tag would miss its never_auto.
		text := item.String()
		spellsIt := func(line string) bool { return strings.Contains(line, text) }
		if len(text) > maxLine || !slices.ContainsFunc(r.scenario.chunk.lines, spellsIt) {
			text = r.engine.clean(text, maxLine)
		}
		list = append(list, text)
	}
	return list
}

// duration is 0 for anything but a positive number.
func duration(count lua.LNumber, unit time.Duration) time.Duration {
	if count > 0 {
		return time.Duration(min(float64(count)*float64(unit), float64(maxWait)))
	}
	return 0
}
