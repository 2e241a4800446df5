// Package sarif reads the reports of scanners, in SARIF 2.1.
//
// A suppression in the source, such as a "nosec" comment, hides nothing: a change could add one beside its own fault.
// One that is kept outside the source does, unless it is rejected or still under review.
package sarif

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/sigil-ci/sigil-ci/internal/base/clip"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

const (
	maxMessage = 2 << 10
	maxRule    = 200
	// maxValues bounds memory: the three bytes of "{}," decode to a whole struct.
	maxValues  = 3_000_000
	maxResults = 100_000
)

// Result is one error or warning.
type Result struct {
	Rule, Message string
	// File is a path in the tree if the report's could be found there, and else as the report has it. It is "" if there is none.
	File          string
	Line, EndLine int
}

// Read returns the errors and warnings in some reports, by name. It reads no snippet.
func Read(reports map[string][]byte, tree *reportpath.Tree) ([]Result, error) {
	var all []Result
	err := reportfile.Each(reports, func(name string, text []byte) error {
		runs, err := decode(text)
		if err != nil {
			return err
		}
		for _, r := range runs {
			if err := r.failure(); err != nil {
				return err
			}
			if len(all)+len(*r.Results) > maxResults {
				return tooMany(maxResults, "results")
			}
			all = append(all, r.results(tree, reportpath.Around(name))...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func tooMany(limit int, what string) error {
	return hint.With(fmt.Errorf("it has more than %d %s", limit, what), "turn off the scanner's noisiest rules, or scan fewer files")
}

// opening finds an object that starts a line, or starts as a log does.
var opening = lazyregexp.New(`(?m)^[ \t]*\{\s*("|\z)|\{\s*"(\$schema|version|runs)"`)

// decode returns the runs of every log in text. On standard output, logs may lie among banners and the tool's own messages.
func decode(text []byte) ([]run, error) {
	if bytes.Count(text, []byte(",")) > maxValues {
		return nil, tooMany(maxValues, "JSON values")
	}
	var runs []run
	found := false
	for rest := text; ; {
		at := opening.Compiled().FindIndex(rest)
		if at == nil {
			break
		}
		rest = rest[at[0]:]
		var log struct {
			Version json.RawMessage
			Runs    *[]run
		}
		decoder := json.NewDecoder(bytes.NewReader(rest))
		switch err := decoder.Decode(&log); {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, reportfile.CutShort("its JSON ends inside an object")
		case bytes.HasPrefix(log.Version, []byte(`"1.`)) && log.Runs != nil:
			return nil, hint.With(errors.New("it is SARIF 1"), "have the scanner write SARIF 2.1")
		case err != nil:
			return nil, reportfile.Damaged(err)
		case log.Runs != nil:
			runs, found = append(runs, *log.Runs...), true
		}
		rest = rest[decoder.InputOffset():]
	}
	if !found {
		return nil, reportfile.Not(reportfile.SARIF, text, "have the scanner write SARIF, and name its file in the check's report key")
	}
	if len(runs) == 0 {
		return nil, hint.With(errors.New("it holds no run of a scanner"), "check that the scanner finds files to scan")
	}
	return runs, nil
}

// failure is the error for a run whose results cannot be taken for all that there are.
func (r *run) failure() error {
	const next = "run the scanner's command yourself, and mend what it complains of"
	for _, i := range r.Invocations {
		if i.ExecutionSuccessful == nil || *i.ExecutionSuccessful {
			continue
		}
		why := ""
		for _, n := range append(i.ToolExecutionNotifications, i.ToolConfigurationNotifications...) {
			if n.Level == "error" || why == "" {
				why = cmp.Or(n.Message.Text, why)
			}
		}
		return hint.With(fmt.Errorf("the scanner says that it failed: %s", cmp.Or(clip.Text(why, 300), "it gives no cause")), next)
	}
	if r.Results == nil {
		return hint.With(errors.New("a run has no list of results, which means that the scanner did not scan"), next)
	}
	return nil
}
