package report

import (
	"fmt"
	"slices"
)

// MarkerPrefix opens every comment that the gate writes.
const MarkerPrefix = "<!-- sigil-ci"

const (
	// maxComment is GitHub's limit on a comment, in characters, and on a check run's summary, in bytes.
	maxComment       = 65_535
	commentJSONBytes = 20_000
)

// Marker returns the first line of a service's comment.
func Marker(service string) string { return MarkerPrefix + ":" + service + " -->" }

// Summary returns the report, short enough for a check run.
func (v Report) Summary() string { return v.page().within(maxComment) }

// Comment returns the pull request's comment: the report, and the same facts as JSON.
func (v Report) Comment() (string, error) {
	facts, err := v.commentJSON()
	if err != nil {
		return "", err
	}
	start, end := Marker(v.Result.Service)+"\n", ""
	if v.ReportURL != "" {
		end = fmt.Sprintf("\n[Full report](%s)\n", v.ReportURL)
	}
	end += folded("JSON", "\n"+codeBlock("json", string(facts)))
	return start + v.page().within(maxComment-len(start)-len(end)) + end, nil
}

// cuttable is a list in a document that may be shortened.
type cuttable struct {
	length int
	halve  func()
}

func cuttableOf[T any](list *[]T) cuttable {
	return cuttable{len(*list), func() { *list = (*list)[:len(*list)/2] }}
}

// commentJSON lists the findings, and the tests and scenarios that did not pass, as many as fit.
func (v Report) commentJSON() ([]byte, error) {
	doc := v.Document()
	doc.Output, doc.Scenarios, doc.Reasons = "", orEmpty(v.notPassed()), slices.Clone(doc.Reasons)
	doc.Preview, doc.ResponseChanges = nil, doc.ResponseChanges[:min(len(doc.ResponseChanges), maxListed)]
	doc.Holdouts.Steps = doc.Holdouts.Steps[:min(len(doc.Holdouts.Steps), maxListed)]
	doc.Checks, doc.Tests = slices.Clone(doc.Checks), orEmpty(v.failedTests())
	for i := range doc.Tests {
		doc.Tests[i].Failure = clip(doc.Tests[i].Failure, maxMessage)
	}
	doc.DecideError, doc.Warnings = orNull(brief(v.Decision.Failure)), slices.Clone(doc.Warnings[:min(len(doc.Warnings), maxListed)])
	clipTexts(&doc, maxMessage, maxNext)
	if doc.Mutation != nil {
		doc.Mutation = new(*doc.Mutation)
	}
	for {
		lists := []cuttable{cuttableOf(&doc.Tests), cuttableOf(&doc.Scenarios), cuttableOf(&doc.ResponseChanges)}
		lists = append(lists, cuttableOf(&doc.Reading.Passages), cuttableOf(&doc.Features), cuttableOf(&doc.AddedScenarios))
		if c := doc.Coverage; c != nil {
			lists = append(lists, cuttableOf(&c.Unrun), cuttableOf(&c.Unmeasured))
		}
		if m := doc.Mutation; m != nil {
			lists = append(lists, cuttableOf(&m.Unnoticed))
		}
		for i := range doc.Checks {
			lists = append(lists, cuttableOf(&doc.Checks[i].Findings))
		}
		longest := slices.MaxFunc(lists, func(a, b cuttable) int { return a.length - b.length })
		if facts, err := marshalInert(doc); err != nil || len(facts) <= commentJSONBytes {
			return facts, err
		}
		if longest.length == 0 {
			const shortest = 60
			clipTexts(&doc, shortest, shortest)
			return marshalInert(doc)
		}
		for _, list := range lists {
			if list.length > longest.length/2 {
				list.halve()
			}
		}
	}
}

// clipTexts shortens a document's reasons and warnings, in place.
func clipTexts(doc *Document, message, next int) {
	for i, r := range doc.Reasons {
		doc.Reasons[i].Message, doc.Reasons[i].Next = clip(InertLine(r.Message), message), clip(InertLine(r.Next), next)
	}
	for i, warning := range doc.Warnings {
		doc.Warnings[i] = clip(InertLine(warning), message)
	}
}
