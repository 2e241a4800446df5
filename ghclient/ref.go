package ghclient

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Repo names a repository. GitHub ignores the case of both parts.
type Repo struct {
	Owner string
	Name  string
}

// String returns "owner/name".
func (r Repo) String() string { return r.Owner + "/" + r.Name }

var (
	ownerPattern  = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$`)
	namePattern   = lazyregexp.New(`^[A-Za-z0-9._-]{1,100}$`)
	loginPattern  = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]{0,99}(\[bot])?$`)
	commitPattern = lazyregexp.New(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// ParseRepo reads "owner/name".
func ParseRepo(text string) (Repo, error) {
	repo := repoNamed(strings.TrimSpace(text))
	if !repo.valid() {
		return Repo{}, badRepo(text)
	}
	return repo, nil
}

// valid also guarantees that the name is safe in a URL's path.
func (r Repo) valid() bool {
	return ownerPattern.MatchString(r.Owner) && namePattern.MatchString(r.Name) && r.Name != "." && r.Name != ".."
}

func badRepo(text string) error {
	return &failure{message: fmt.Sprintf("%.200q is not a repository name", text), hint: "write it as owner/repo"}
}

// checkCommit insists on a full id: GitHub would take a branch name, and no SHA at all, for "whatever is there now".
func checkCommit(sha string) error {
	if !commitPattern.MatchString(sha) {
		return fmt.Errorf("%.80q is not a full commit id in lower case", sha)
	}
	return nil
}

// PullRef names a pull request.
type PullRef struct {
	Repo   Repo
	Number int
	// Host is the URL's host, in lower case and with any port. It is empty for the short form.
	Host string
}

// String returns "owner/name#42".
func (r PullRef) String() string { return fmt.Sprintf("%s#%d", r.Repo, r.Number) }

// ParsePullRef reads "owner/repo#42", or the URL of any page of a pull request.
func ParsePullRef(text string) (PullRef, error) {
	text = strings.TrimSpace(text)
	bad := func(why string) (PullRef, error) {
		return PullRef{}, &failure{
			message: fmt.Sprintf("%.200q is not a pull request: %s", text, why),
			hint:    "write owner/repo#42, or https://github.com/owner/repo/pull/42",
		}
	}
	var host, name, number string
	if strings.Contains(text, "://") {
		u, err := url.Parse(text)
		if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Host == "" {
			return bad("it is not an http or https URL")
		}
		text = u.Redacted()
		parts := strings.Split(strings.Trim(u.Path, "/"), "/")
		if len(parts) < 4 || parts[2] != "pull" {
			return bad("the path is not /owner/repo/pull/NUMBER")
		}
		host, name, number = strings.TrimPrefix(strings.ToLower(u.Host), "www."), parts[0]+"/"+parts[1], parts[3]
	} else {
		var found bool
		if name, number, found = strings.Cut(text, "#"); !found {
			return bad("it has no #NUMBER")
		}
	}
	repo, err := ParseRepo(name)
	if err != nil {
		return bad("the repository is not named as owner/repo")
	}
	// GraphQL's integers are signed and 32 bits wide.
	n, err := strconv.ParseUint(number, 10, 31)
	if err != nil || n == 0 {
		return bad("the number is not a whole number from 1 to 2147483647")
	}
	return PullRef{Repo: repo, Number: int(n), Host: host}, nil
}
