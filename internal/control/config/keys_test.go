package config_test

import (
	"fmt"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/sigil-ci/sigil-ci/internal/base/hint"
)

func TestPostQuantumAndClassicKeysDoNotMix(t *testing.T) {
	classic, classicErr := age.GenerateX25519Identity()
	hybrid, hybridErr := age.GenerateHybridIdentity()
	if classicErr != nil || hybridErr != nil {
		t.Fatal(classicErr, hybridErr)
	}
	keys := func(first, second any) string { return fmt.Sprintf("[keys]\nci = %q\nada = %q\n", first, second) }
	for _, text := range []string{keys(classic.Recipient(), classic.Recipient()), keys(hybrid.Recipient(), hybrid.Recipient())} {
		if err := parse(t, text).CheckKeyKinds(); err != nil {
			t.Errorf("keys of one kind got %v", err)
		}
	}
	for _, text := range []string{keys(classic.Recipient(), hybrid.Recipient()), keys(hybrid.Recipient(), classic.Recipient())} {
		err := parse(t, text).CheckKeyKinds()
		if err == nil || !strings.Contains(err.Error(), "post-quantum") || !strings.Contains(hint.Of(err), "age-keygen") {
			t.Errorf("got %v (hint: %s)", err, hint.Of(err))
		}
	}
}
