package vault

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/keys"
	"github.com/sigil-ci/sigil-ci/internal/control/config"
	"github.com/sigil-ci/sigil-ci/internal/record"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

const deployTable = "[deploy]\nbackend = \"external\"\n[policy.api]\nmode = \"shadow\"\n"

func newIdentity() *keys.Identity { return world.Must(keys.Generate()) }

// newVault opens a new repository whose config has the tables.
func newVault(t *testing.T, tables string, files world.Files) *Vault {
	dir := t.TempDir()
	world.Must((&gitrepo.Repo{Dir: dir}).Run(t.Context(), "init"))
	world.WriteFiles(t, dir, world.Files{config.Path: deployTable + tables}.With(files))
	return world.Must(Open(t.Context(), dir))
}

func keysOf(id *keys.Identity) string { return fmt.Sprintf("[keys]\nann = %q\n", id.Recipient()) }

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestAnEditKeepsTheConfigsCommentsAndLayout(t *testing.T) {
	add, remove := Edit{KeysTable, "bo", "k"}, Edit{KeysTable, "bo", ""}
	for name, tc := range map[string]struct {
		before string
		edit   Edit
		after  string
	}{
		"a new table":              {"a = 1", add, "a = 1\n\n[keys]\nbo = \"k\"\n"},
		"after the last entry":     {"[keys]\na = 1\n\n# next\n[ci]\n", add, "[keys]\na = 1\nbo = \"k\"\n\n# next\n[ci]\n"},
		"in place of the old line": {"[ keys ] # ours\n 'bo' = 1\nbob = 2\n", add, "[ keys ] # ours\nbo = \"k\"\nbob = 2\n"},
		"with CRLF and a BOM":      {"\ufeff[keys]\r\n", add, "\ufeff[keys]\r\nbo = \"k\"\r\n"},
		"only from its own table":  {"[ci]\nbo = 1\n[keys]\nbo = 2\n[x]\nbo = 3\n", remove, "[ci]\nbo = 1\n[keys]\n[x]\nbo = 3\n"},
	} {
		if got := setInTable(tc.before, tc.edit); got != tc.after {
			t.Errorf("%s: got %q, want %q", name, got, tc.after)
		}
	}
}

func TestAnEditThatWouldGoWrongIsRefused(t *testing.T) {
	ann := newIdentity()
	signer := record.SignerOf(ann)
	inline := newVault(t, fmt.Sprintf("[ledger]\nsigners = { ann = %q }\n", signer), nil)
	_, err := inline.Plan(nil, Edit{SignersTable, "ann", ""})
	wantError(t, err, "a form that this command cannot edit")

	v := newVault(t, keysOf(ann), world.Files{"scenarios/api/h.lua.age": string(world.Must(keys.SealText(nil, []string{ann.Recipient()})))})
	_, err = v.Plan(ann, Edit{KeysTable, "a b", ann.Recipient()})
	wantError(t, err, "cannot be a key's name")
	_, err = v.Plan(ann, Edit{KeysTable, "ann", ""})
	wantError(t, err, "would name nobody")
	if _, err = v.Plan(newIdentity(), Edit{SignersTable, "ann", signer}); !errors.Is(err, keys.ErrNotARecipient) {
		t.Errorf("a stranger's plan gives %v", err)
	}
}

func TestHoldoutsAreSealedAgainToTheNewKeysOnceThePlanIsWritten(t *testing.T) {
	ann, bo := newIdentity(), newIdentity()
	v := newVault(t, keysOf(ann), world.Files{"scenarios/api/deep/h.lua": "hidden"})
	plain := filepath.Join(v.Root, "scenarios/api/deep/h.lua")
	if exposed, err := v.Seal(t.Context(), plain); err != nil || exposed || exists(plain) {
		t.Fatalf("exposed %v, the plain file is left %v, %v", exposed, exists(plain), err)
	}
	opens := func(id *keys.Identity) bool {
		text, err := ReadSealed(id, SealedPath(plain))
		return err == nil && string(text) == "hidden"
	}
	plan := world.Must(v.Plan(ann, Edit{KeysTable, "bo", bo.Recipient()}, Edit{KeysTable, "ann", ""}))
	if plan.Resealed != 1 || !opens(ann) || opens(bo) {
		t.Errorf("before it is written, the plan for %d files has had an effect", plan.Resealed)
	}
	if err := plan.Write(); err != nil || opens(ann) || !opens(bo) {
		t.Errorf("the old key opens it: %v, the new one: %v, %v", opens(ann), opens(bo), err)
	}
	if got := world.Must(Open(t.Context(), v.Root)).List(bo).Keys; !slices.Equal(got, []listedKey{{"bo", bo.Recipient(), true}}) {
		t.Errorf("the config lists %v", got)
	}
}

func TestSealTakesOnlyWhatAnEvalWouldFindAndTellsOfWhatGitHolds(t *testing.T) {
	v := newVault(t, keysOf(newIdentity()), world.Files{
		"a.lua": "", "scenarios/api/a.txt": "", "scenarios/api/b.lua": "", "scenarios/api/b.lua.age": "", "scenarios/api/c.lua": "known",
	})
	for path, want := range map[string]string{
		"a.lua": "is in no service's scenario folder", "scenarios/api/a.txt": "is not a .lua file", "scenarios/api/b.lua": "already exists",
	} {
		_, err := v.Seal(t.Context(), filepath.Join(v.Root, path))
		wantError(t, err, want)
	}
	world.Must((&gitrepo.Repo{Dir: v.Root}).Run(t.Context(), "add", "--all"))
	if exposed, err := v.Seal(t.Context(), filepath.Join(v.Root, "scenarios/api/c.lua")); err != nil || !exposed {
		t.Errorf("a file that git holds is exposed: %v, %v", exposed, err)
	}
}

func TestEditSealsOnlyAFinishedChangeAndLeavesNoPlainText(t *testing.T) {
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	ann := newIdentity()
	v := newVault(t, keysOf(ann), nil)
	path := filepath.Join(v.Root, "scenarios/api/h.lua.age")
	for _, tc := range []struct {
		writes  string
		err     error
		changed bool
		want    string
	}{
		{"one", nil, true, "one"},
		{"one", nil, false, "one"},
		{"two", errors.New("it crashed"), false, "one"},
		{"two", nil, true, "two"},
	} {
		var temporary string
		changed, err := v.Edit(ann, path, func(file string) error {
			temporary = file
			return errors.Join(os.WriteFile(file, []byte(tc.writes), 0o600), tc.err)
		})
		got := string(world.Must(ReadSealed(ann, path)))
		if changed != tc.changed || !errors.Is(err, tc.err) || got != tc.want || exists(filepath.Dir(temporary)) {
			t.Errorf("%+v: changed %v, %v; it holds %q, and %s is left: %v", tc, changed, err, got, temporary, exists(temporary))
		}
	}
}

func TestARotationThatIsRunAgainGetsTheSameIdentity(t *testing.T) {
	ann := newIdentity()
	v := newVault(t, keysOf(ann)+fmt.Sprintf("bo = %q\n[ledger.signers]\nci = %q\n", newIdentity().Recipient(), record.SignerOf(ann)), nil)
	path := filepath.Join(t.TempDir(), "next.txt")
	first, _, err := v.NextIdentity(ann, path)
	again, _, againErr := v.NextIdentity(ann, path)
	if err != nil || againErr != nil || again.Recipient() != first.Recipient() || first.Recipient() == ann.Recipient() {
		t.Fatalf("the second attempt has another identity: %v, %v", err, againErr)
	}
	want := []Edit{{KeysTable, "ann", first.Recipient()}, {SignersTable, "ci", record.SignerOf(first)}}
	if got := v.Replacements(ann, first); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	_, _, err = v.NextIdentity(newIdentity(), path)
	wantError(t, err, "already exists")
	_, _, err = v.NextIdentity(ann, filepath.Join(v.Root, "next.txt"))
	wantError(t, err, "is inside the repository")
}
