package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/sigil-ci/sigil-ci/internal/config"
	"github.com/sigil-ci/sigil-ci/internal/hint"
)

func TestPostQuantumAndClassicKeysDoNotMix(t *testing.T) {
	classic, classicErr := age.GenerateX25519Identity()
	hybrid, hybridErr := age.GenerateHybridIdentity()
	if classicErr != nil || hybridErr != nil {
		t.Fatal(classicErr, hybridErr)
	}
	keys := func(first, second any) string { return fmt.Sprintf("[keys]\nci = %q\nada = %q\n", first, second) }
	parse(t, keys(classic.Recipient(), classic.Recipient()))
	parse(t, keys(hybrid.Recipient(), hybrid.Recipient()))
	for _, text := range []string{keys(classic.Recipient(), hybrid.Recipient()), keys(hybrid.Recipient(), classic.Recipient())} {
		_, err := config.Parse([]byte(text))
		if !errors.Is(err, config.ErrMixedKeys) || !strings.Contains(err.Error(), "post-quantum") ||
			!strings.Contains(hint.Of(err), "age-keygen") {
			t.Errorf("got %v (hint: %s)", err, hint.Of(err))
		}
	}
}
