package vault

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// NextIdentity returns the identity that replaces old, and its file. It is saved before anything
// depends on it, and a second attempt picks the same one up again.
func (v *Vault) NextIdentity(old *keys.Identity, path string) (*keys.Identity, string, error) {
	if path == "" {
		saved, err := keys.SavedPath()
		if err != nil {
			return nil, "", err
		}
		path = filepath.Join(filepath.Dir(saved), "after-"+old.Recipient()[:16]+".txt")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, "", err
	}
	if strings.HasPrefix(path, v.Root+string(filepath.Separator)) {
		return nil, "", hint.With(fmt.Errorf("%s is inside the repository, where it could be committed", path),
			"give --out a path elsewhere")
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		next, err := old.Successor()
		if err == nil {
			err = next.Save(path)
		}
		return next, path, err
	}
	if next, _ := keys.Parse(string(text)); next != nil && next.Succeeds(old) {
		return next, path, nil
	}
	return nil, "", hint.With(errors.Join(fmt.Errorf("%s already exists", path), err), "give --out a new file")
}

// Replacements returns the edits that put next wherever the config names old.
func (v *Vault) Replacements(old, next *keys.Identity) (edits []Edit) {
	for name, recipient := range v.Config.Keys {
		if string(recipient) == old.Recipient() {
			edits = append(edits, Edit{Table: KeysTable, Name: name, Value: next.Recipient()})
		}
	}
	for name, signer := range v.Config.Ledger.Signers {
		if string(signer) == record.SignerOf(old) {
			edits = append(edits, Edit{Table: SignersTable, Name: name, Value: record.SignerOf(next)})
		}
	}
	return edits
}

// Listing is the keys and the signers of a config.
type Listing struct {
	SchemaVersion int         `json:"schema_version"`
	Keys          []listedKey `json:"keys"`
	Signers       []listedKey `json:"signers"`
	// OwnRecipient and OwnSigner are empty without an identity.
	OwnRecipient string `json:"own_recipient"`
	OwnSigner    string `json:"own_signer"`
}

type listedKey struct {
	Name string `json:"name"`
	Key  string `json:"key"`
	Own  bool   `json:"own"`
}

// List marks the keys of own, which may be nil.
func (v *Vault) List(own *keys.Identity) Listing {
	l := Listing{SchemaVersion: report.SchemaVersion}
	if own != nil {
		l.OwnRecipient, l.OwnSigner = own.Recipient(), record.SignerOf(own)
	}
	l.Keys, l.Signers = listKeys(v.Config.Keys, l.OwnRecipient), listKeys(v.Config.Ledger.Signers, l.OwnSigner)
	return l
}

func listKeys[T ~string](table map[string]T, own string) []listedKey {
	listed := []listedKey{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		listed = append(listed, listedKey{name, string(table[name]), string(table[name]) == own})
	}
	return listed
}

// WriteText writes a row for each key and signer.
func (l Listing) WriteText(w io.Writer, _ report.Style) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	rows := func(kind string, listed []listedKey) {
		for _, key := range listed {
			if key.Own {
				key.Key += " (yours)"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", kind, report.InertLine(key.Name), key.Key)
		}
	}
	rows("key", l.Keys)
	rows("signer", l.Signers)
	if l.OwnRecipient != "" {
		fmt.Fprintf(table, "\nYour key:\t%s\nYour signer:\t%s\n", l.OwnRecipient, l.OwnSigner)
	}
	return table.Flush()
}
