package history

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// claim is what a commit message, or a pull request's branch or body, says that it reverts.
type claim struct {
	// commits holds ids, which may be abbreviated.
	commits []string
	pulls   []int
	ranges  []commitRange
}

// commitRange is the commits after from, up to and with to.
type commitRange struct{ from, to string }

const (
	idPattern     = `[0-9a-f]{7,64}`
	repoPattern   = `[\w.-]+/[\w.-]+`
	bulletPattern = `(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[ x]\][ \t]+)?`
	// openPattern is the punctuation, and the words, that may lead up to an item.
	openPattern = "(?:[ \t:`*_'\"(<]|\\[[^\\]\n]*\\]\\(|\\[|" +
		`(?:the|these|both|two|three|all|following|merge|commits?|changes?(?: (?:from|in|of))?|prs?|pull[ \n]requests?)\b)*`
)

var (
	// A bare "Revert" counts only as a subject, or as one that a squash has listed: elsewhere it may be a plan.
	leadIn = lazyregexp.New(`(?im)(?:\A|^\* )revert\b|^[^\w\n]*(?:(?:also|partially|partly) )?(?:reverts|(?-i:Reverted))\b|` +
		`\b(?:this|it)\s+(?:(?:commit|change|patch|pr|pull request|also|partially|partly|fully|effectively|manually)\s+)*reverts\b`)
	opening        = lazyregexp.New(`(?i)^` + openPattern)
	wrappedOpening = lazyregexp.New(`(?i)^` + openPattern + `(?:\n` + openPattern + `)?`)
	item           = lazyregexp.New(`(?i)^(?:` +
		`(?:https?://\S+?/(?:commits?|compare)/|` + repoPattern + `@)?(?P<id>` + idPattern + `)` +
		"(?:(?P<link>(?:\\^|~1?)?`?(?: ?\\.{2,3} ?|\\s+(?:through|to)\\s+))`?(?P<to>" + idPattern + `))?|` +
		`(?:https?://[^/\s]+/(?P<urlRepo>` + repoPattern + `)/pull/|(?P<repo>` + repoPattern + `)?#|gh-)` +
		`(?P<pull>\d{1,9})(?:/(?:files|commits))?)\b`)
	// remark is what may follow an item without ending the list: closing marks, a
	// subject in brackets or quotes, and the parent that git names for a merge.
	remark = lazyregexp.New("(?i)^(?:[`*_'\")>\\]]|\\([^\\s()]*\\)|" + `\s\((?:[^()]|\([^()]*\))*\)|[ \t]"[^"]*"|` +
		`,?\s+reversing\s+changes\s+made\s+to\s+` + idPattern + `)*`)
	separator = lazyregexp.New(`(?i)^(?:[ \t]*(?:[,;&+]|\n?[ \t]*(?:and|plus|as well as)\b))+`)
	// ownVerb shows that an item starts a clause of its own, as in "…, and B is the proper fix".
	ownVerb = lazyregexp.New(`(?i)^\s+(?:is|are|was|were|has|have|had|will|would|should|can|does|did|` +
		`stays?|remains?|fixe[sd]|introduce[sd]|replaces|supersedes|depends|needs)\b`)
	bullet     = lazyregexp.New(`(?i)^\s*` + bulletPattern)
	nextBullet = lazyregexp.New(`(?i)^[^\n]*(?:\n[ \t][^\n]*|\n)*?\n[ \t]*` + bulletPattern)
	noProse    = lazyregexp.New(`(?i)^[ \t]*(?:[.,;&#\n]|$|and\b|` + idPattern + `\b)`)

	revertSubject = lazyregexp.New(`(?m)^[^\w\n]*Revert (".*")`)
	// A squashed change's subject ends in its number, and a merge's starts with it.
	subjectNumbers = lazyregexp.New(`\(#\d+(?:(?:,| |and|&)+#\d+)*\)|"Merge pull request #\d+`)
	// Reverting a revert brings back what the inner quotation names.
	innerRevert  = lazyregexp.New(`"(?:Revert|Reapply) ".*?"( \(#\d+\))?"`)
	pullNumber   = lazyregexp.New(`#(\d{1,9})\b`)
	revertBranch = lazyregexp.New(`^(?:Merge pull request #\d+ from [\w.-]+/)?revert-(\d{1,9})-`)
)

// parseClaim reads text. Pull requests of other repositories are left out, if repository is known.
func parseClaim(text, repository string) claim {
	var c claim
	if !strings.Contains(strings.ToLower(text), "revert") {
		return c
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for _, at := range leadIn.FindAllStringIndex(text, -1) {
		// What follows in quotes is a subject, which may mention anything.
		if rest := text[at[1]:]; !strings.HasPrefix(rest, ` "`) {
			c.readList(rest, repository)
		}
	}
	for _, m := range revertSubject.FindAllStringSubmatch(text, -1) {
		numbers := subjectNumbers.FindAllString(innerRevert.ReplaceAllString(m[1], `"$1"`), -1)
		for _, number := range pullNumber.FindAllStringSubmatch(strings.Join(numbers, " "), -1) {
			c.addPull(number[1])
		}
	}
	if m := revertBranch.FindStringSubmatch(text); m != nil {
		c.addPull(m[1])
	}
	return c
}

func (c *claim) addPull(digits string) {
	number, _ := strconv.Atoi(digits) // the patterns take at most nine digits
	c.pulls = append(c.pulls, number)
}

// readList reads the list at the start of text, which follows the word "reverts".
func (c *claim) readList(text, repository string) {
	intro := opening.FindString(text)
	// The words that introduce a list may be wrapped too.
	if wrapped := wrappedOpening.FindString(text); strings.HasPrefix(text[len(wrapped):], "\n") && !strings.HasSuffix(wrapped, "\n") {
		intro = wrapped
	}
	text = text[len(intro):]
	switch {
	case strings.HasPrefix(text, "\n") && bullet.MatchString(text):
		for mark := bullet.FindString(text); mark != ""; mark = nextBullet.FindString(text) {
			text = text[len(mark):]
			line, _, _ := strings.Cut(text, "\n")
			c.readLine(line, repository)
		}
	case strings.HasPrefix(text, "\n") && strings.Contains(intro, ":"):
		paragraph, _, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n\n")
		for line := range strings.SplitSeq(paragraph, "\n") {
			c.readLine(strings.TrimPrefix(strings.TrimSpace(line), "and "), repository)
		}
	default:
		c.readItems(text, repository)
	}
}

// readLine reads one line of a list. Its items come before their subject, or in brackets after it.
func (c *claim) readLine(line, repository string) {
	if line = strings.TrimRight(line, " \t.,"); !c.readItems(line, repository) && strings.HasSuffix(line, ")") {
		c.readItems(line[max(strings.LastIndex(line, " ("), 0):], repository)
	}
}

// readItems reads the items that run on from the start of text, and reports whether there was one.
func (c *claim) readItems(text, repository string) (found bool) {
	for separated := true; ; found = true {
		gap := wrappedOpening.FindString(text)
		m := item.FindStringSubmatch(text[len(gap):])
		if m == nil {
			return found
		}
		text = text[len(gap)+len(m[0]):]
		text = text[len(remark.FindString(text)):]
		// With no comma or "and" before it, an item belongs to the list only if no prose follows it.
		if found && ownVerb.MatchString(text) || !separated && !noProse.MatchString(text) {
			return found
		}
		c.addItem(m, repository)
		between := separator.FindString(text)
		text, separated = text[len(between):], between != ""
	}
}

// addItem takes a match of item.
func (c *claim) addItem(m []string, repository string) {
	group := func(name string) string { return strings.ToLower(m[item.SubexpIndex(name)]) }
	id, to, link := group("id"), group("to"), group("link")
	switch repo := cmp.Or(group("repo"), group("urlRepo")); {
	case to != "":
		c.commits, c.ranges = append(c.commits, to), append(c.ranges, commitRange{id, to})
		// As in git, A..B leaves A out, and A^..B does not.
		if strings.ContainsAny(link, "^~") || !strings.Contains(link, "..") {
			c.commits = append(c.commits, id)
		}
	case id != "":
		c.commits = append(c.commits, id)
	case repo == "" || repository == "" || strings.EqualFold(repo, repository):
		c.addPull(group("pull"))
	}
}
