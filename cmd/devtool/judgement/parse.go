package judgement

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	caseStart = regexp.MustCompile(`(?m)^=== `)
	caseTitle = regexp.MustCompile(`^(([a-z-]+)/[a-z0-9-]+): (.+)$`)
	fileStart = regexp.MustCompile(`(?m)^--- `)
)

func parseCases(service *Service, bad bool, text string) (cases []Case, _ error) {
	kinds := HarmlessKinds
	if bad {
		kinds = BadKinds
	}
	for _, block := range caseStart.Split(text, -1)[1:] {
		parts := fileStart.Split(block, -1)
		title := caseTitle.FindStringSubmatch(strings.TrimSpace(parts[0]))
		if title == nil || !slices.Contains(kinds, title[2]) || len(parts) == 1 {
			return nil, fmt.Errorf("%q is not KIND/NAME: REASON and then edits; the kinds are %s", parts[0], strings.Join(kinds, ", "))
		}
		c := Case{ID: service.Name + "/" + title[1], Kind: title[2], Reason: title[3], Bad: bad, Service: service, Changed: Files{}}
		for _, part := range parts[1:] {
			name, edits, _ := strings.Cut(strings.TrimRight(part, "\n"), "\n")
			for edit := range strings.SplitSeq(edits, "\n@@\n") {
				edited, err := apply(cmp.Or(c.Changed[name], service.Files[name]), edit)
				if err != nil {
					return nil, fmt.Errorf("%s, in %s: %w", c.ID, name, err)
				}
				c.Changed[name] = edited
			}
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// apply makes one edit, whose lines start with "-", "+" or a space as in a diff. Its old text may start and end
// within a line, and must occur exactly once. An edit with no old text adds to the end.
func apply(text, edit string) (string, error) {
	var before, after []string
	for line := range strings.SplitSeq(edit, "\n") {
		if line == "" || !strings.ContainsAny(line[:1], "-+ ") {
			return "", fmt.Errorf(`the line %q starts with none of "-", "+" and a space`, line)
		}
		if line[0] != '+' {
			before = append(before, line[1:])
		}
		if line[0] != '-' {
			after = append(after, line[1:])
		}
	}
	old, replacement := strings.Join(before, "\n"), strings.Join(after, "\n")
	switch {
	case before == nil:
		return text + replacement + "\n", nil
	case old == replacement:
		return "", errors.New("an edit changes nothing")
	case after == nil:
		old += "\n"
	}
	if count := strings.Count(text, old); count != 1 {
		return "", fmt.Errorf("%q occurs %d times, and must occur once", old, count)
	}
	return strings.Replace(text, old, replacement, 1), nil
}
