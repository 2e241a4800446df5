package gitrepo_test

import (
	"testing"

	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
)

func TestWhichBranchNamesAreValid(t *testing.T) {
	for _, name := range []string{"main", "sigil/ledger", "v1.2", "größe", "a@b", "a-", "a.locked", "@", "HEAD", "refs/x"} {
		if !gitrepo.ValidBranch(name) {
			t.Errorf("%q is refused", name)
		}
	}
	for _, name := range []string{
		"", "-a", "/a", ".a", "a/", "a.", "a//b", "a/.b", "a..b", "a@{1}", "a.lock", "a.lock/b",
		"a b", "a\n", "a\x7f", "a~1", "a^", "a:b", "a?", "a/*", "a[", `a\b`,
	} {
		if gitrepo.ValidBranch(name) {
			t.Errorf("%q is accepted", name)
		}
	}
}
