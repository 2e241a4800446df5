package ledger

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// The names in a service's folder. Logs and reports are the record, and the rest
// is derived from them. Folders are sharded so that none grows large.
const (
	logDir     = "log"
	reportsDir = "reports"
	pullsDir   = "pulls"
	examsDir   = "exams"
	// Endings that can bear on trust are kept apart, so that reading the latest
	// of them never means passing over the others.
	tellingDir = "telling"
	endedDir   = "ended"
	seqFile    = "seq"
	stateFile  = "state.jsonl"

	markdownExt = ".md"
	resultExt   = ".json"
	sealedExt   = ".age"
	pointerExt  = ".log"

	fanOut      = 64
	seqsPerLog  = 128
	seqsPerPage = 256
	dayLayout   = "2006-01/02"
)

var (
	servicePattern = lazyregexp.New(`^[\pL\pN_][\pL\pM\pN._-]*$`)
	evalIDPattern  = lazyregexp.New(`^[0-9]{8}-[0-9A-Za-z][0-9A-Za-z_-]{0,63}$`)
)

func seqPath(service string) string   { return service + "/" + seqFile }
func statePath(service string) string { return service + "/" + stateFile }

func dayOf(t time.Time) string { return t.UTC().Format(dayLayout) }

func logPath(e Entry) string {
	return fmt.Sprintf("%s/%s/%s/%010d.jsonl", e.Service, logDir, dayOf(e.Time), e.Seq/seqsPerLog*seqsPerLog)
}

func pullPath(service string, pr int) string {
	return fmt.Sprintf("%s/%s/%d/%d/%d.jsonl", service, pullsDir, pr/fanOut/fanOut, pr/fanOut%fanOut, pr)
}

func examPath(service, exam string) string {
	sum := sha256.Sum256([]byte(exam))
	return fmt.Sprintf("%s/%s/%02x/%02x/%x.jsonl", service, examsDir, sum[0]%fanOut, sum[1]%fanOut, sum)
}

func endingPath(service string, e Ending) string {
	dir := endedDir
	if e.Telling() {
		dir = tellingDir
	}
	page := e.Seq / seqsPerPage
	return fmt.Sprintf("%s/%s/%06d/%02d.jsonl", service, dir, page/fanOut, page%fanOut)
}

// evalPath returns "" for what is no eval id.
func evalPath(service, id, ext string) string {
	if !evalIDPattern.MatchString(id) {
		return ""
	}
	return fmt.Sprintf("%s/%s/%s-%s/%s/%s/%s%s", service, reportsDir, id[:4], id[4:6], id[6:8], id[9:10], id, ext)
}

// ReportPath returns where on the ledger's branch an eval's Markdown report is,
// or "" if evalID is not of the form that [Eval.ID] describes.
func ReportPath(service, evalID string) string { return evalPath(service, evalID, markdownExt) }

// splitPath takes a path apart into its service, the name in that service's folder, and the rest.
func splitPath(path string) (service, dir, rest string) {
	service, rest, _ = strings.Cut(path, "/")
	dir, rest, _ = strings.Cut(rest, "/")
	return service, dir, rest
}

// inLogSince reports whether path is, or leads to, a log of the given day or a later one.
func inLogSince(path, day string) bool {
	_, dir, rest := splitPath(path)
	return dir == "" || dir == logDir && rest >= day[:min(len(day), len(rest))]
}
