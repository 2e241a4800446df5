package gitrepo

import "github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"

// badBranch holds the rules of git check-ref-format, and refuses a leading dash too.
var badBranch = lazyregexp.New(`^$|^[-/.]|[/.]$|//|/\.|\.\.|@\{|\.lock(/|$)|[\x00-\x20\x7f~^:?*\[\\]`)

// ValidBranch reports whether name can follow "refs/heads/". Such a name has no special meaning in a refspec or as an option.
func ValidBranch(name string) bool { return !badBranch.MatchString(name) }
