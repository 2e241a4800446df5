package config

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode"

	"filippo.io/age"
	"github.com/theory/jsonpath"
	"golang.org/x/crypto/ssh"

	"github.com/sigil-ci/sigil-ci/decide"
	"github.com/sigil-ci/sigil-ci/internal/base/gitrepo"
	"github.com/sigil-ci/sigil-ci/internal/base/hint"
	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// RepoPath is a clean, slash-separated path inside the repository; "." is its root.
type RepoPath string

// UnmarshalText cleans the path and refuses one that leaves the repository.
func (p *RepoPath) UnmarshalText(text []byte) error {
	const next = `write a path from the repository's root with forward slashes, such as "services/api"`
	written := decide.Trimmed(string(text))
	clean := path.Clean(written)
	switch {
	case written == "", strings.Contains(clean, `\`), strings.ContainsFunc(clean, unicode.IsControl):
		return hint.With(fmt.Errorf("%q is not a path", text), next)
	case path.IsAbs(clean), within(clean, ".."), within(clean, "~"):
		return hint.With(fmt.Errorf("%q leaves the repository", text), next)
	}
	*p = RepoPath(clean)
	return nil
}

// HomePath is a clean path inside a build's home folder, kept without its "~/".
type HomePath string

// UnmarshalText refuses a path that is not below "~/".
func (p *HomePath) UnmarshalText(text []byte) error {
	rest, found := strings.CutPrefix(string(text), "~/")
	var inside RepoPath
	if !found || inside.UnmarshalText([]byte(rest)) != nil || inside == "." {
		return hint.With(fmt.Errorf("%q is not a folder inside the build's home", text),
			`name the tool's cache under "~/", such as "~/.npm" or "~/.cache/go-build"`)
	}
	*p = HomePath(inside)
	return nil
}

// Origin is "scheme://host" or "scheme://host:port", in lower case.
type Origin string

// UnmarshalText refuses a URL that has more than an HTTP origin.
func (o *Origin) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.TrimSuffix(string(text), "/"))
	u, err := url.Parse(written)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || written != u.Scheme+"://"+u.Host {
		// The text is not repeated, as it may hold a password.
		return hint.With(errors.New("want an origin, with no path or credentials"), `write it like "https://auth.example.com:8443"`)
	}
	*o = Origin(written)
	return nil
}

// ReplyPart is a JSON path in the syntax of RFC 9535, "header NAME" or "cookie NAME".
type ReplyPart string

var headerOrCookie = lazyregexp.New(`^(?:header|cookie) [\w!#$%&'*+^|~-][\w!#$%&'*+.^|~-]*$`)

// UnmarshalText supplies the "$" of a path that has none.
func (p *ReplyPart) UnmarshalText(text []byte) error {
	query := string(text)
	if headerOrCookie.MatchString(query) {
		*p = ReplyPart(query)
		return nil
	}
	if strings.HasPrefix(query, "[") || strings.HasPrefix(query, ".") {
		query = "$" + query
	} else if !strings.HasPrefix(query, "$") {
		query = "$." + query
	}
	if _, err := jsonpath.Parse(query); err != nil {
		return hint.With(fmt.Errorf("%q is not a JSON path", text),
			`write it like "$.meta.took", "$.items[*].rank", "$..etag" or "$['request-id']"; or name a "header x-build" or a "cookie sid"`)
	}
	*p = ReplyPart(query)
	return nil
}

// Day is the start of a date, in UTC.
type Day struct{ time.Time }

func (d *Day) read(raw any) (err error) {
	if d.Time, err = time.Parse(time.DateOnly, fmt.Sprint(raw)); err != nil {
		return hint.With(fmt.Errorf("want a date, found %s", describe(raw)), `write the last day like "2030-01-31"`)
	}
	return nil
}

// Branch is a branch's name, without "refs/heads/".
type Branch string

// UnmarshalText refuses a name that git would, or that git would take for another ref.
func (b *Branch) UnmarshalText(text []byte) error {
	if name := string(text); !gitrepo.ValidBranch(name) || name == "@" || name == "HEAD" || strings.HasPrefix(name, "refs/") {
		return hint.With(fmt.Errorf("%q is not a branch name", text), `write one branch's name, without "refs/heads/" or wildcards`)
	}
	*b = Branch(text)
	return nil
}

// Recipient is an age public key.
type Recipient string

// UnmarshalText accepts one key, with or without the comments of its file. The
// error does not repeat the text, which may be a private key pasted by mistake.
func (r *Recipient) UnmarshalText(text []byte) error {
	if recipients, err := age.ParseRecipients(strings.NewReader(strings.TrimSpace(string(text)))); err == nil && len(recipients) == 1 {
		if key, ok := recipients[0].(fmt.Stringer); ok {
			*r = Recipient(key.String())
			return nil
		}
	}
	return hint.With(errors.New("want one age public key"),
		`it starts with "age1"; if you committed an AGE-SECRET-KEY, replace that identity`)
}

// SignerKey is "ssh-ed25519 BASE64", without a comment.
type SignerKey string

// UnmarshalText accepts a line of a .pub file.
func (k *SignerKey) UnmarshalText(text []byte) error {
	key, _, options, rest, err := ssh.ParseAuthorizedKey(text)
	if err != nil || key.Type() != ssh.KeyAlgoED25519 || len(options) > 0 || strings.TrimSpace(string(rest)) != "" {
		return hint.With(errors.New("want one SSH Ed25519 public key"), `it starts with "ssh-ed25519 AAAA"`)
	}
	*k = SignerKey(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))))
	return nil
}

// within reports whether name is root or lies below it.
func within(name, root string) bool {
	rest, found := strings.CutPrefix(name, root)
	return found && (rest == "" || rest[0] == '/')
}
