package vault

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
)

// The tables that hold public keys.
const (
	KeysTable    = "keys"
	SignersTable = "ledger.signers"
)

// Edit sets one name in a table. An empty Value removes it.
type Edit struct{ Table, Name, Value string }

// Plan is a change of keys, with the holdouts sealed again, that is not yet written.
type Plan struct {
	files map[string][]byte
	// Resealed counts the sealed files among them.
	Resealed int
}

// Write puts the planned files in place.
func (p Plan) Write() error { return replaceAll(p.files) }

var bareName = lazyregexp.New(`^[A-Za-z0-9_-]+$`)

// Plan applies edits to the config, keeping its comments and layout. Unless id
// is nil, it seals every holdout again to the resulting keys.
func (v *Vault) Plan(id *keys.Identity, edits ...Edit) (Plan, error) {
	text := string(v.text)
	for _, e := range edits {
		if e.Value != "" && !bareName.MatchString(e.Name) {
			return Plan{}, hint.With(fmt.Errorf("%q cannot be a key's name", e.Name), "use letters, digits, - and _")
		}
		text = setInTable(text, e)
	}
	next, err := config.Parse([]byte(text))
	if err != nil || !v.onlyEdited(next, edits) {
		return Plan{}, hint.With(fmt.Errorf("%s lists its keys in a form that this command cannot edit", config.Path),
			`write them one to a line, as name = "key", under [keys] and [ledger.signers]`)
	}
	// Removing keys is the way out of a mix, so only an addition is refused.
	addsKey := slices.ContainsFunc(edits, func(e Edit) bool { return e.Table == KeysTable && e.Value != "" })
	if err := next.CheckKeyKinds(); addsKey && err != nil {
		return Plan{}, err
	}
	plan := Plan{files: map[string][]byte{v.configPath(): []byte(text)}}
	if id == nil {
		return plan, nil
	}
	paths, err := v.sealedFiles()
	if err != nil {
		return plan, err
	}
	for _, path := range paths {
		plain, err := ReadSealed(id, path)
		if err != nil {
			return plan, err
		}
		if plan.files[path], err = seal(plain, next); err != nil {
			return plan, err
		}
	}
	plan.Resealed = len(paths)
	return plan, nil
}

// HasHoldouts reports whether a change of keys has anything to seal again.
func (v *Vault) HasHoldouts() (bool, error) {
	paths, err := v.sealedFiles()
	return len(paths) > 0, err
}

// ReadSealed returns a sealed file's plain text.
func ReadSealed(id *keys.Identity, path string) ([]byte, error) {
	sealed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	plain, err := id.Open(sealed)
	if err != nil {
		return nil, hint.With(fmt.Errorf("open %s: %w", path, err),
			"ask somebody in [keys] to run: sigil-ci keys add NAME "+id.Recipient())
	}
	return plain, nil
}

// onlyEdited checks a text edit by its effect: the wanted keys changed, and nothing else.
func (v *Vault) onlyEdited(next *config.Config, edits []Edit) bool {
	recipients, signers := map[string]config.Recipient{}, map[string]config.SignerKey{}
	maps.Copy(recipients, v.Config.Keys)
	maps.Copy(signers, v.Config.Ledger.Signers)
	for _, e := range edits {
		if e.Table == KeysTable {
			set(recipients, e)
		} else {
			set(signers, e)
		}
	}
	rest := *next
	rest.Keys, rest.Ledger.Signers = v.Config.Keys, v.Config.Ledger.Signers
	return maps.Equal(recipients, next.Keys) && maps.Equal(signers, next.Ledger.Signers) && reflect.DeepEqual(&rest, v.Config)
}

func set[T ~string](table map[string]T, e Edit) {
	table[e.Name] = T(e.Value)
	if e.Value == "" {
		delete(table, e.Name)
	}
}

func setInTable(text string, e Edit) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if !strings.HasSuffix(text, "\n") {
		text += newline
	}
	var line []string
	if e.Value != "" {
		line = []string{fmt.Sprintf("%s = %q%s", e.Name, e.Value, newline)}
	}
	lines := slices.Collect(strings.Lines(text))
	header := slices.IndexFunc(lines, regexp.MustCompile(`^\x{feff}?\s*\[\s*`+regexp.QuoteMeta(e.Table)+`\s*\]`).MatchString)
	if header < 0 {
		return text + newline + "[" + e.Table + "]" + newline + strings.Join(line, "")
	}
	entry := regexp.MustCompile(`^\s*["']?` + regexp.QuoteMeta(e.Name) + `["']?\s*=`)
	end := header + 1
	for i := end; i < len(lines) && !strings.HasPrefix(strings.TrimSpace(lines[i]), "["); i++ {
		if entry.MatchString(lines[i]) {
			return strings.Join(slices.Replace(lines, i, i+1, line...), "")
		}
		if trimmed := strings.TrimSpace(lines[i]); trimmed != "" && trimmed[0] != '#' {
			end = i + 1
		}
	}
	return strings.Join(slices.Insert(lines, end, line...), "")
}
