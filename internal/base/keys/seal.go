package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"filippo.io/age"
	"filippo.io/age/armor"
)

// HoldoutSuffix ends the name of a sealed scenario or helper.
const HoldoutSuffix = ".lua.age"

// ErrNotARecipient means that a file was sealed to other keys.
var ErrNotARecipient = errors.New("it is not sealed to this key")

// Seal encrypts plain so that each recipient can open it, here or with stock age.
func Seal(plain []byte, recipients []string) ([]byte, error) {
	parsed, err := age.ParseRecipients(strings.NewReader(strings.Join(recipients, "\n")))
	if err != nil {
		return nil, fmt.Errorf("read the recipients: %w", err)
	}
	var sealed bytes.Buffer
	w, err := age.Encrypt(&sealed, parsed...)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(plain)
	if err = errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	return sealed.Bytes(), nil
}

// SealText is Seal in the armored form, which git's line-end conversion cannot damage.
func SealText(plain []byte, recipients []string) ([]byte, error) {
	sealed, err := Seal(plain, recipients)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	w := armor.NewWriter(&text)
	_, err = w.Write(sealed)
	err = errors.Join(err, w.Close())
	return text.Bytes(), err
}

// Open decrypts an age file, binary or armored.
func (id *Identity) Open(sealed []byte) ([]byte, error) {
	var source io.Reader = bytes.NewReader(sealed)
	if text := bytes.TrimLeft(sealed, "\ufeff \t\r\n"); bytes.HasPrefix(text, []byte(armor.Header)) {
		source = armor.NewReader(bytes.NewReader(text))
	}
	r, err := age.Decrypt(source, id.all...)
	if _, other := errors.AsType[*age.NoIdentityMatchError](err); other {
		return nil, ErrNotARecipient
	}
	// The library's errors quote the file, which may be a holdout saved unsealed.
	damaged := errors.New("it is not an intact age file")
	if err != nil {
		return nil, damaged
	}
	plain, err := io.ReadAll(r)
	if err != nil {
		return nil, damaged
	}
	return plain, nil
}
