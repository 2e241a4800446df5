package world

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/ledger"
)

// HiddenWorld is a project whose files ending in .age are sealed to the gate.
// tables follow the config, with $SIGNER for the gate's.
func HiddenWorld(t testing.TB, tree Files, tables string) *World {
	t.Helper()
	id := Must(keys.Generate())
	tables = strings.ReplaceAll(tables, "$SIGNER", SignerOf(id))
	tree = tree.With(Files{ConfigPath: fmt.Sprintf("%s\n%s\n[keys]\nci = %q\n", tree[ConfigPath], tables, id.Recipient())})
	for path, content := range tree {
		if strings.HasSuffix(path, ".age") {
			tree[path] = string(Must(keys.Seal([]byte(content), []string{id.Recipient()})))
		}
	}
	return NewWorldOn(t, "main", id, tree)
}

// SignerOf is how [ledger.signers] lists an identity.
func SignerOf(id *keys.Identity) string {
	return ledger.SignerLine(id.SigningKey().Public().(ed25519.PublicKey))
}

// WithHoldout adds the route "secret", which only a holdout looks at.
func WithHoldout(tree Files) Files {
	return tree.With(Files{"routes/secret.json": "{}", "scenarios/api/hidden.lua.age": Checks("secret", "P1")})
}

// Marker is in every part of the planted holdout.
const Marker = "Zq7xKw9PvM"

// Spellings returns the marker as it would appear in the usual encodings, at any offset.
func Spellings() []string {
	forms := []string{Marker, strings.ToLower(Marker), hex.EncodeToString([]byte(Marker))}
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat("x", offset) + Marker))
		forms = append(forms, encoded[4:len(encoded)-2])
	}
	return forms
}
