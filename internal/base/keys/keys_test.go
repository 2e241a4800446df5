package keys_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/test/need"
)

// dummy protects nothing: it exists to pin the derivation that stored ledgers rely on.
const dummy = "AGE-SECRET-KEY-1EEVY48SG6LTYWV2ZG0C09XYHJQ4DS7F2L5ZSVHRX307890WKYFNSTJD0X3"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestTheSigningKeyNeverChanges(t *testing.T) {
	const want = "de1232998a1fe004b9ad8e2d3db3efa292a5fe806363a8c191049c55a285e926"
	if got := hex.EncodeToString(must(keys.Parse(dummy)).SigningKey().Seed()); got != want {
		t.Errorf("the derived key is %s", got)
	}
}

func TestAKeyAsPeoplePasteIt(t *testing.T) {
	want := must(keys.Parse(dummy)).SigningKey()
	for _, text := range []string{
		dummy + "\n", "  " + dummy + " \t\n\n", "\ufeff# created: today\r\n# public key: age1\r\n" + dummy + "\r\n",
		dummy + "\n" + must(keys.Generate()).FileText(),
	} {
		if id, err := keys.Parse(text); err != nil || !id.SigningKey().Equal(want) {
			t.Errorf("%q gives another key, or %v", text, err)
		}
	}
}

func TestABadKeyIsNamedAndNotRepeated(t *testing.T) {
	for text, want := range map[string]string{
		"# one line " + dummy:               "no line holds",
		dummy[:len(dummy)-1]:                "line 1 is not an age secret key",
		must(keys.Parse(dummy)).Recipient(): "public key",
	} {
		_, err := keys.Parse(text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), dummy[16:30]) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyARecipientOpens(t *testing.T) {
	id := must(keys.Generate())
	sealed := must(keys.Seal([]byte("marker"), []string{id.Recipient()}))
	if _, err := must(keys.Generate()).Open(sealed); !errors.Is(err, keys.ErrNotARecipient) {
		t.Errorf("a stranger got %v", err)
	}
	for _, damaged := range [][]byte{sealed[:len(sealed)-1], []byte("marker, saved unsealed\n")} {
		if _, err := id.Open(damaged); err == nil || strings.Contains(err.Error(), "marker") {
			t.Errorf("a damaged file gave %v", err)
		}
	}
}

func TestStockAgeReadsAndWritesTheSameFiles(t *testing.T) {
	program := need.Program(t, "age")
	id, plain := must(keys.Generate()), []byte("return {}\n")
	identityFile := filepath.Join(t.TempDir(), "identity")
	if err := os.WriteFile(identityFile, []byte(id.FileText()), 0o600); err != nil {
		t.Fatal(err)
	}
	age := func(input []byte, args ...string) []byte {
		cmd := exec.Command(program, args...)
		cmd.Stdin = bytes.NewReader(input)
		return must(cmd.Output())
	}
	armored := age(plain, "--armor", "-r", id.Recipient())
	for name, got := range map[string][]byte{
		"ours, opened there":        age(must(keys.Seal(plain, []string{id.Recipient()})), "-d", "-i", identityFile),
		"binary":                    must(id.Open(age(plain, "-r", id.Recipient()))),
		"armored":                   must(id.Open(armored)),
		"armored, saved on Windows": must(id.Open(append([]byte("\ufeff"), bytes.ReplaceAll(armored, []byte("\n"), []byte("\r\n"))...))),
	} {
		if !bytes.Equal(got, plain) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAKeyFileThatPowerShellSavedIsRead(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		saved := must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("# created today\r\n" + dummy + "\r\n"))
		if id, err := keys.Parse(saved); err != nil || id.Recipient() != must(keys.Parse(dummy)).Recipient() {
			t.Errorf("got %v, %v", id, err)
		}
	}
}
