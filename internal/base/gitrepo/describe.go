package gitrepo

import (
	"context"
	"fmt"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// describeDepth is how many commits back a tag is looked for.
const describeDepth = "10000"

// versionTag leaves out what a shell or a Makefile could take for code, since any writer can push a tag.
var versionTag = lazyregexp.New(`^refs/tags/((?:\w[\w./+-]*)?\d[\w./+-]*)(?:\^\{\})?$`)

// Tags maps commits to the name of a tag that has a number in it.
type Tags map[string]string

// ListTags returns a remote's tags, and fetches nothing. With no remote it returns the clone's own.
func (r *Repo) ListTags(ctx context.Context, remote string) (Tags, error) {
	args := []string{"ls-remote", "--tags", "--end-of-options", remote}
	if remote == "" {
		args = []string{"show-ref", "--tags", "--dereference"}
	}
	out, err := r.Run(ctx, args...)
	tags := Tags{}
	for line := range strings.Lines(out) {
		id, ref, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
		// Of v1 and v1.2.0 on one commit, the longer says more.
		if m := versionTag.FindStringSubmatch(ref); m != nil && len(m[1]) >= len(tags[id]) {
			tags[id] = m[1]
		}
	}
	if remote == "" && answeredNo(err) {
		return tags, nil
	}
	return tags, err
}

// Describe names a commit as "git describe --tags" does: v1.2.0, or v1.2.0-3-g1a2b3c4. With no tag it gives v0.0.0-g1a2b3c4.
func (r *Repo) Describe(ctx context.Context, commit string, tags Tags) (version string, err error) {
	var history string
	if len(tags) > 0 {
		history, err = r.Run(ctx, "rev-list", "--max-count="+describeDepth, "--end-of-options", commit)
	}
	for ancestor := range strings.FieldsSeq(history) {
		switch tag := tags[ancestor]; {
		case tag == "":
		case ancestor == commit:
			return tag, nil
		default:
			count, err := r.Run(ctx, "rev-list", "--count", ancestor+".."+commit)
			return fmt.Sprintf("%s-%s-g%.7s", tag, count, commit), err
		}
	}
	return fmt.Sprintf("v0.0.0-g%.7s", commit), err
}
