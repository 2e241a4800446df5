package world_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/test/ghspec"
	"github.com/sigil-ci/sigil-ci/internal/test/world"
)

// spy collects what would fail a test.
type spy struct {
	testing.TB
	complaints chan string
}

func (s spy) Errorf(format string, args ...any) { s.complaints <- fmt.Sprintf(format, args...) }

// Other tests pass without the descriptions. This one says whether their traffic was checked.
func TestTrafficIsCheckedAgainstGitHubsDescriptions(t *testing.T) {
	ghspec.Need(t)
	t.Parallel()
	s := spy{t, make(chan string, 10)}
	world.Empty(s, time.Time{}).Try("author", "GET", "~/pulls?state=merged", "")
	if len(s.complaints) != 1 || !strings.Contains(<-s.complaints, `"state"`) {
		t.Error("a request that GitHub's description forbids went unnoticed")
	}
}
