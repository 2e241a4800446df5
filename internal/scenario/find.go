package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

// aSealedFile stands in for a name that must not be shown.
const aSealedFile = "a sealed scenario file"

// Entry is one file of a git tree or a folder.
type Entry struct {
	// Path is relative to the repository, with forward slashes.
	Path    string
	Symlink bool
	Size    int64
}

// ReadFunc returns the contents of the listed paths, in order.
type ReadFunc func(paths []string) ([][]byte, error)

// candidate is a listed file that belongs in the set.
type candidate struct {
	Entry
	id             string
	sealed, helper bool
}

// Find returns the files under roots, which are the folders that belong to one
// service, such as "scenarios/api". A root that does not exist holds nothing,
// and where roots nest a file belongs to the innermost.
func Find(listing []Entry, roots []string, read ReadFunc) (*Set, error) {
	found, err := selectFiles(listing, roots)
	if err != nil {
		return nil, err
	}
	set := &Set{}
	for _, sealed := range []bool{false, true} {
		batch := slices.DeleteFunc(slices.Clone(found), func(c candidate) bool { return c.sealed != sealed })
		if len(batch) == 0 {
			continue
		}
		var paths []string
		for _, c := range batch {
			paths = append(paths, c.Path)
		}
		contents, err := read(paths)
		if err == nil && len(contents) != len(paths) {
			err = fmt.Errorf("got %d of %d files", len(contents), len(paths))
		}
		if err != nil && sealed {
			// The reader's own words may hold the file's name.
			return nil, hint.With(errors.New(aSealedFile+" could not be read"), "check that every *.lua.age file is present and readable")
		}
		if err != nil {
			return nil, fmt.Errorf("read scenarios: %w", err)
		}
		for i, c := range batch {
			set.add(c, contents[i])
		}
	}
	return set, nil
}

func (s *Set) add(c candidate, content []byte) {
	switch {
	case c.sealed && c.helper:
		s.SealedHelpers = append(s.SealedHelpers, sealedFile(c, content))
	case c.sealed:
		s.Holdouts = append(s.Holdouts, sealedFile(c, content))
	case c.helper:
		s.Helpers = append(s.Helpers, NewFile(c.id, c.Path, content))
	default:
		s.Visible = append(s.Visible, NewFile(c.id, c.Path, content))
	}
}

// sealedFile keeps binary ciphertext exact. Armor is text, which an editor or
// git may have given a byte-order mark or CRLF.
func sealedFile(c candidate, content []byte) File {
	if bytes.HasPrefix(bytes.TrimLeft(content, "\ufeff \t\r\n"), []byte("-----BEGIN AGE")) {
		return NewFile(c.id, c.Path, content)
	}
	return File{ID: c.id, Path: c.Path, Source: content, Digest: Digest(content)}
}

// selectFiles applies every rule that needs no content, and sorts by id.
func selectFiles(listing []Entry, roots []string) ([]candidate, error) {
	prefixes := folderPrefixes(roots)
	var found []candidate
	scenarios := 0
	for _, entry := range listing {
		root := slices.IndexFunc(prefixes, func(p string) bool { return strings.HasPrefix(entry.Path, p) })
		holdsRoot := func(p string) bool { return strings.HasPrefix(p, entry.Path+"/") }
		if entry.Symlink && (root >= 0 || slices.ContainsFunc(prefixes, holdsRoot)) {
			return nil, hint.With(fmt.Errorf("%s is a symlink", publicName(entry.Path)),
				"replace it with the file or folder that it points to")
		}
		if root < 0 {
			continue
		}
		c, ok := classify(entry, entry.Path[len(prefixes[root]):])
		if !ok {
			continue
		}
		if err := c.check(); err != nil {
			return nil, err
		}
		if !c.helper {
			scenarios++
		}
		found = append(found, c)
	}
	if scenarios > MaxScenarios {
		return nil, hint.With(fmt.Errorf("%d scenarios are more than the %d that a service may have", scenarios, MaxScenarios),
			"split them between services")
	}
	slices.SortFunc(found, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.id, b.id), cmp.Compare(a.Path, b.Path)) })
	return found, checkUnique(found)
}

// folderPrefixes turns roots into path prefixes, innermost first.
func folderPrefixes(roots []string) []string {
	prefixes := make([]string, len(roots))
	for i, root := range roots {
		if root = path.Clean(root); root != "." {
			prefixes[i] = root + "/"
		}
	}
	slices.SortFunc(prefixes, func(a, b string) int { return len(b) - len(a) })
	return prefixes
}

func classify(entry Entry, relative string) (candidate, bool) {
	name, sealed := strings.CutSuffix(relative, ".age")
	id, isLua := strings.CutSuffix(name, ".lua")
	if !isLua || strings.HasSuffix(id, ".staged") {
		return candidate{}, false
	}
	helper := strings.HasPrefix(id, "lib/")
	if helper {
		id = strings.ReplaceAll(id, "/", ".")
	}
	return candidate{Entry: entry, id: id, sealed: sealed, helper: helper}, true
}

func (c candidate) check() error {
	if c.id == "" || !utf8.ValidString(c.Path) || strings.ContainsFunc(c.Path, unicode.IsControl) {
		return hint.With(fmt.Errorf("%s needs a name in UTF-8, without control characters", publicName(c.Path)), "rename it")
	}
	if c.Size > maxSealedSize || !c.sealed && c.Size > MaxFileSize {
		return TooLarge(publicName(c.Path))
	}
	return nil
}

func checkUnique(found []candidate) error {
	type key struct {
		id     string
		helper bool
	}
	seen := make(map[key]candidate, len(found))
	for _, c := range found {
		other, taken := seen[key{c.id, c.helper}]
		switch {
		case taken && (c.sealed || other.sealed):
			// Naming the plain file would name the sealed one.
			return hint.With(errors.New(aSealedFile+" has the same id as another file"),
				"look for a NAME.lua beside its NAME.lua.age, or one name under two roots, and remove one")
		case taken:
			return hint.With(fmt.Errorf("%q and %q both have the id %q", other.Path, c.Path, c.id), "rename or remove one of them")
		}
		seen[key{c.id, c.helper}] = c
	}
	return nil
}

func publicName(path string) string {
	if strings.HasSuffix(path, ".age") {
		return aSealedFile
	}
	return fmt.Sprintf("%q", path)
}
