// Package keys holds the gate's one secret, an age identity. It seals and opens
// holdouts and reports with it, and derives from it the ledger's signing key and
// every keyed hash.
package keys

import (
	"cmp"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"filippo.io/age"
	"github.com/cosmos/btcutil/bech32"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/textfile"
)

// Variable is the environment variable that holds an identity file's text.
const Variable = "AGE_KEY"

// ErrNoIdentity means that neither the variable nor a saved identity exists.
var ErrNoIdentity = hint.With(errors.New("there is no key: "+Variable+" is not set"),
	"set "+Variable+" to the text of an age identity file")

// Identity is the keys of one identity file. All of them open; the first one signs.
type Identity struct {
	all       []age.Identity
	secrets   []string
	recipient string
}

// Parse reads an age identity file's text. No error repeats any of it.
func Parse(text string) (*Identity, error) {
	var id Identity
	for i, line := range strings.Split(textfile.Decode([]byte(text)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if strings.HasPrefix(line, "age1") {
			return nil, hint.With(fmt.Errorf("line %d is a public key", i+1), "use the line that starts with AGE-SECRET-KEY-")
		}
		if err := id.add(line); err != nil {
			return nil, hint.With(fmt.Errorf("line %d is not an age secret key", i+1),
				"paste the whole identity file, as age-keygen writes it, not its path")
		}
	}
	if len(id.all) == 0 {
		return nil, hint.With(errors.New("no line holds an age secret key"),
			"paste the identity file with its line breaks; the key's line starts with AGE-SECRET-KEY-")
	}
	return &id, nil
}

func (id *Identity) add(line string) error {
	parsed, err := age.ParseIdentities(strings.NewReader(line))
	if err != nil {
		return err
	}
	var secret, recipient string
	switch key := parsed[0].(type) {
	case *age.X25519Identity:
		secret, recipient = key.String(), key.Recipient().String()
	case *age.HybridIdentity:
		secret, recipient = key.String(), key.Recipient().String()
	default:
		return errors.New("unsupported kind of identity")
	}
	id.all = append(id.all, parsed[0])
	id.secrets = append(id.secrets, secret)
	id.recipient = cmp.Or(id.recipient, recipient)
	return nil
}

// Generate makes a new identity.
func Generate() (*Identity, error) {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	return Parse(key.String())
}

// SavedPath returns where a person's own identity is kept.
func SavedPath() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "sigil-ci", "identity.txt"), err
}

// Load returns the identity in AGE_KEY, else the saved one, else ErrNoIdentity.
func Load(getenv func(string) string) (*Identity, error) {
	source, text := Variable, getenv(Variable)
	if strings.TrimSpace(text) == "" {
		path, err := SavedPath()
		if err != nil {
			return nil, ErrNoIdentity
		}
		saved, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, ErrNoIdentity
		}
		if err != nil {
			return nil, err
		}
		source, text = path, string(saved)
	}
	id, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return id, nil
}

// LoadOrCreate returns the identity in a file, and saves a new one there if there is no file.
func LoadOrCreate(path string) (id *Identity, created bool, _ error) {
	text, err := os.ReadFile(path)
	if created = errors.Is(err, fs.ErrNotExist); created {
		if id, err = Generate(); err == nil {
			err = id.Save(path)
		}
	} else if err == nil {
		id, err = Parse(string(text))
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", path, err)
	}
	return id, created, nil
}

// Successor returns a new identity that still opens what was sealed to this one.
func (id *Identity) Successor() (*Identity, error) {
	next, err := Generate()
	if err != nil {
		return nil, err
	}
	return Parse(next.FileText() + id.FileText())
}

// ForRepository derives the identity that an App uses for one repository. Sealed
// files and stored ledgers depend on this derivation, so it never changes.
func (id *Identity) ForRepository(repoID int64) (*Identity, error) {
	secret, err := bech32.EncodeFromBase256("age-secret-key-", id.Hash("repository identity", strconv.FormatInt(repoID, 10)))
	if err != nil {
		return nil, err
	}
	return Parse(strings.ToUpper(secret))
}

// Succeeds reports whether id is what Successor returned for old.
func (id *Identity) Succeeds(old *Identity) bool { return slices.Equal(id.secrets[1:], old.secrets) }

// Save writes the identity to a new file that only its owner can read.
func (id *Identity) Save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(id.FileText())
	return errors.Join(err, file.Sync(), file.Close())
}

// FileText returns the identity as an identity file. It is a secret.
func (id *Identity) FileText() string {
	return "# public key: " + id.recipient + "\n" + strings.Join(id.secrets, "\n") + "\n"
}

// Recipient returns the public key that goes under [keys].
func (id *Identity) Recipient() string { return id.recipient }

// String keeps the secret out of anything that prints an Identity.
func (id *Identity) String() string { return id.recipient }

// SigningKey returns the key that signs the ledger. Stored ledgers depend on
// this derivation, so it never changes.
func (id *Identity) SigningKey() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(id.Hash("ledger signing key"))
}

// Hash returns 32 bytes that only the identity's holder can predict. Different
// purposes give unrelated results.
func (id *Identity) Hash(purpose string, parts ...string) []byte {
	mac := hmac.New(sha256.New, []byte(id.secrets[0]))
	for _, part := range append([]string{"sigil-ci/v1", purpose}, parts...) {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}
