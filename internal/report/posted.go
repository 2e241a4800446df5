package report

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// Confirmation returns the reply to a comment whose commands were recorded.
func Confirmation(to int64, text string) string {
	return fmt.Sprintf("%s-reply:%d -->\nsigil: %s", MarkerPrefix, to, text)
}

// Refusal returns the reply to a comment whose commands changed nothing.
func Refusal(to int64, author, why string) string {
	const format = "%s-reply:%d refused -->\nsigil: the command from %s changed nothing: %s"
	return fmt.Sprintf(format, MarkerPrefix, to, Code(author), Prose(why))
}

// CommentKind is what one of the gate's comments is for.
type CommentKind int

// The kinds of comment. UnknownComment has the gate's marker, in a form that this version does not write.
const (
	ForeignComment CommentKind = iota
	UnknownComment
	VerdictComment
	ConfirmationComment
	RefusalComment
)

// Posted is what a comment on GitHub says. Its zero value is a comment that is not the gate's.
type Posted struct {
	Kind CommentKind `json:"-"`
	// ReplyTo is the comment that a confirmation or a refusal answers.
	ReplyTo int64 `json:"-"`
	// Service and heading open a verdict's comment.
	Service string `json:"-"`
	heading string
	// The rest is from its [Document], and is zero if that cannot be read.
	EvalID     string `json:"eval_id"`
	ReusedFrom string `json:"reused_from"`
	Merge      Merge  `json:"merge"`
}

var (
	verdictMarker = lazyregexp.New(`^` + MarkerPrefix + `:(.*?) -->(?:\n(.*\n))?`)
	replyMarker   = lazyregexp.New(`^` + MarkerPrefix + `-reply:(\d+) (refused )?`)
)

// ReadComment is the only reader of what [Report.Comment], [Confirmation] and [Refusal] write.
// Anyone can write the same, so the caller must first check who posted the comment.
func ReadComment(body string) Posted {
	if m := replyMarker.FindStringSubmatch(body); m != nil {
		to, _ := strconv.ParseInt(m[1], 10, 64) // a number out of range is no comment's
		if m[2] != "" {
			return Posted{Kind: RefusalComment, ReplyTo: to}
		}
		return Posted{Kind: ConfirmationComment, ReplyTo: to}
	}
	if m := verdictMarker.FindStringSubmatch(body); m != nil {
		posted := readCommentJSON(body)
		posted.Kind, posted.Service, posted.heading = VerdictComment, m[1], m[2]
		return posted
	}
	if strings.HasPrefix(body, MarkerPrefix) {
		return Posted{Kind: UnknownComment}
	}
	return Posted{}
}

// readCommentJSON takes the last block, since a service's output, which comes before it, can imitate one.
func readCommentJSON(body string) (posted Posted) {
	start := strings.LastIndex(body, "<details><summary>JSON</summary>")
	if start < 0 {
		return Posted{}
	}
	_, block, _ := strings.Cut(body[start:], "```json")
	if json.NewDecoder(strings.NewReader(block)).Decode(&posted) != nil {
		return Posted{}
	}
	return posted
}

// Reports says whether the comment gives an eval's results. With no eval, there is nothing that it could lack.
func (p Posted) Reports(evalID string) bool {
	return evalID == "" || evalID == p.EvalID || evalID == p.ReusedFrom
}

// SameDecision says whether the comment gives the verdict and the summary that v would give.
func (p Posted) SameDecision(v Report) bool { return p.heading == v.heading() }
