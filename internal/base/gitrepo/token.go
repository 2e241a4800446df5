package gitrepo

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

const (
	refusalPause = 500 * time.Millisecond
	// maxRefusals ends the wait even if the token is said to stay young.
	maxRefusals = 40
)

// TokenAuth returns the settings that send token to webRoot and to no other host.
func TokenAuth(webRoot, token string) []Setting {
	key := "http." + strings.TrimSuffix(webRoot, "/") + "/.extraheader"
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	// The empty value drops a header that the clone already sends, such as the
	// one actions/checkout leaves: GitHub refuses a request that has two.
	return []Setting{{key, ""}, {key, "Authorization: Basic " + basic}}
}

// refusal is how git words the statuses 401, 403 and 404.
var refusal = lazyregexp.New(`(returned error:|HTTP) 40[134]|Authentication failed|could not read (Username|Password)|` +
	`[Rr]epository (\S+ )?not found`)

// runWhileTokenIsYoung repeats a command for as long as the remote refuses a token that it may not know yet.
func (r *Repo) runWhileTokenIsYoung(ctx context.Context, input []byte, args []string) (out []byte, err error) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) {
		young := r.TokenIsYoung() // asked first, so that the last try starts once the token is old
		out, err = r.runOnce(ctx, bytes.NewReader(input), args)
		if gitErr, ok := errors.AsType[*Error](err); ok && young && refusal.MatchString(gitErr.Stderr) {
			return struct{}{}, err
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(refusalPause)), backoff.WithMaxTries(maxRefusals))
	return out, err
}
