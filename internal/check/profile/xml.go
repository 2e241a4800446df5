package profile

import (
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/check/reportfile"
	"github.com/sigil-ci/sigil-ci/internal/check/reportpath"
)

const (
	maxSources = 100
	maxPath    = 4096
)

func (r *report) readCobertura(text []byte) error {
	var file blocks
	var source []byte
	// A line may hold parts of several classes, such as a method and a lambda in it.
	classes, class, inSource := map[string]int{}, 0, false
	_, err := reportfile.WalkXML(text, "coverage", func(token xml.Token) error {
		switch e := token.(type) {
		case xml.StartElement:
			switch e.Name.Local {
			case "source":
				source, inSource = nil, true
			case "class":
				name := reportfile.Attr(e, "name")
				if classes[name] == 0 {
					classes[name] = len(classes) + 1
				}
				file, class = r.file(reportfile.Attr(e, "filename")), classes[name]
			case "line":
				number, hits := reportfile.Attr(e, "number"), reportfile.Attr(e, "hits")
				if file == nil || !file.addLine(number, hits, class) {
					return reportfile.Damaged(fmt.Errorf("a line is outside a class, or has the number %.20q and hits %.20q", number, hits))
				}
			}
		case xml.CharData:
			if inSource {
				source = append(source, e...)
			}
		case xml.EndElement:
			if folder := strings.TrimSpace(string(source)); inSource && !slices.Contains(r.sources, folder) {
				r.sources = append(r.sources, folder)
			}
			if len(r.sources) > maxSources || len(source) > maxPath {
				return reportfile.Damaged(fmt.Errorf("it has more than %d sources, or one that is no path", maxSources))
			}
			if source, inSource = nil, false; e.Name.Local == "class" {
				file = nil
			}
		}
		return nil
	})
	// Another report may name the classes otherwise, so only whole lines can be merged with it.
	for name, parts := range r.files {
		r.files[name], r.begun[name] = blocks{}, slices.Contains(slices.Collect(maps.Values(parts)), true)
		for line, ran := range parts.lines() {
			r.files[name].add(wholeLine(line), ran)
		}
	}
	return err
}

func (r *report) readJaCoCo(text []byte) error {
	var folder, name string
	_, err := reportfile.WalkXML(text, "report", func(token xml.Token) error {
		e, _ := token.(xml.StartElement)
		switch e.Name.Local {
		case "package":
			if folder, name = reportfile.Attr(e, "name"), ""; len(folder) > maxPath {
				return reportfile.Damaged(fmt.Errorf("a package's name is longer than %d bytes", maxPath))
			}
		case "sourcefile":
			name = path.Join(folder, fmt.Sprintf("%.255s", reportfile.Attr(e, "name")))
			r.file(name)
		case "line":
			line, ok := lineNumber(reportfile.Attr(e, "nr"))
			missed, missedErr := strconv.Atoi(reportfile.Attr(e, "mi"))
			covered, coveredErr := strconv.Atoi(reportfile.Attr(e, "ci"))
			if !ok || missedErr != nil || coveredErr != nil || name == "" {
				return reportfile.Damaged(fmt.Errorf("a line of %.200q lacks its number or its counts", name))
			}
			if line > 0 && (missed > 0 || covered > 0) {
				r.file(name).add(wholeLine(line), missed == 0)
				r.begun[name] = r.begun[name] || covered > 0
			}
		}
		return nil
	})
	return err
}

// findJava finds each name alone, since JaCoCo's are relative to the source folders of any number of modules.
func findJava(tree *reportpath.Tree, names, near []string) map[string]string {
	var likely []string
	for _, folder := range append(slices.Clip(near), "") {
		likely = append(likely, path.Join(folder, "src/main/java"), path.Join(folder, "src/main/kotlin"), folder)
	}
	paths := map[string]string{}
	for _, name := range names {
		if file, found := tree.Find(name, likely...); found {
			paths[name] = file
		}
	}
	return paths
}
