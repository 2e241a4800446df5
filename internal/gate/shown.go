package gate

import (
	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/ghclient"
	"github.com/sigil-ci/sigil-ci/internal/report"
)

// Shown is a commit status with the verdict behind it, so that nobody has to read its text.
type Shown struct {
	ghclient.Status
	// Verdict is Undecided while the status is pending. It is Block for a person's override to block, too.
	Verdict decide.Verdict
}

func needsReview(context, description string) Shown {
	return Shown{ghclient.Status{Context: context, State: ghclient.StatusFailure, Description: description}, decide.Review}
}

func notAffected(context string) Shown {
	return Shown{ghclient.Status{Context: context, State: ghclient.StatusSuccess, Description: report.StatusNotAffected}, decide.Allow}
}
