package diff

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sigil-ci/sigil-ci/internal/base/lazyregexp"
)

// scrubber rewrites what is known to vary without any run having to show it: the eval's own time, and the sides' ports.
type scrubber struct {
	now   time.Time
	ports []string
	// guess is true if no restart can show what a service makes up as it starts, so that this must be told by its looks.
	guess bool
}

const (
	// recent is how long ago a time may be to count as the eval's own. A side that the gate does not start may be older.
	recent, recentIfGuessing = 10 * time.Minute, 7 * 24 * time.Hour
	// farthest is the longest that something is taken to expire after, and slack how far its time may be off.
	farthest, slack = 400 * 24 * time.Hour, 3 * time.Second
)

const (
	isoTime  = `\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?`
	httpTime = `[A-Z][a-z]{2}, \d\d[ -][A-Z][a-z]{2}[ -]\d{4} \d\d:\d\d:\d\d (?:GMT|UTC|\+0000)`
)

var (
	// timeOrNumber matches the long numbers whole, so that no part of one is taken for a Unix time or a port.
	timeOrNumber = lazyregexp.New(isoTime + `|` + httpTime + `|\b\d+(?:\.\d+)?\b`)
	fraction     = lazyregexp.New(`[.,]\d+`)
	// madeUp matches a UUID, or a word that is long enough to be a random id.
	madeUp = lazyregexp.New(`\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9A-Za-z]{16,})\b`)
)

func (s scrubber) scrub(text string) string {
	if hasFourDigits(text) {
		text = timeOrNumber.ReplaceAllStringFunc(text, s.replace)
	}
	if s.guess && len(text) >= 16 {
		text = madeUp.ReplaceAllStringFunc(text, func(word string) string {
			if len(word) > len("123e4567-e89b-12d3-a456-426614174000") || !looksRandom(word) { // a longer one is more often a checksum
				return word
			}
			return "{id of " + strconv.Itoa(len(word)) + " characters}"
		})
	}
	return text
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// looksRandom judges a match of madeUp.
func looksRandom(word string) bool {
	return strings.ContainsFunc(word, isDigit) && strings.ContainsFunc(word, func(r rune) bool { return !isDigit(r) })
}

// hasFourDigits spares most text the slow search, as every year, Unix time and distinctive port has that many in a row.
func hasFourDigits(text string) bool {
	digits := 0
	for i := 0; i < len(text) && digits < 4; i++ {
		if digits++; !isDigit(rune(text[i])) {
			digits = 0
		}
	}
	return digits == 4
}

// replace keeps a time's format and its distance from now, so that a change of either still shows.
func (s scrubber) replace(match string) string {
	if slices.Contains(s.ports, match) {
		return "{port}"
	}
	at, format := parseTime(match)
	if format == "" {
		return match
	}
	past := recent
	if s.guess {
		past = recentIfGuessing
	}
	offset := at.Sub(s.now)
	if -past <= offset && offset <= time.Minute-slack {
		return "{now, as " + format + "}"
	}
	// An expiry is a round time away, which a fixed date is only for a moment.
	unit, name := time.Minute, "minutes"
	switch {
	case offset.Abs() > 48*time.Hour+slack:
		unit, name = 24*time.Hour, "days"
	case offset.Abs() > 2*time.Hour+slack:
		unit, name = time.Hour, "hours"
	}
	round := offset.Round(unit)
	if offset.Abs() > farthest || (offset-round).Abs() > slack {
		return match
	}
	sign := "+"
	if round < 0 {
		sign = "-"
	}
	return "{now " + sign + " " + strconv.Itoa(int(round.Abs()/unit)) + " " + name + ", as " + format + "}"
}

var unixUnits = map[int]string{10: "Unix seconds", 13: "Unix milliseconds", 16: "Unix microseconds", 19: "Unix nanoseconds"}

// parseTime reads a match of timeOrNumber, and names its format. That is "" if it is no time.
func parseTime(match string) (at time.Time, format string) {
	if len(match) < len("1700000000") {
		return at, ""
	}
	if !isDigit(rune(match[0])) {
		at, err := time.Parse("02 Jan 2006 15:04:05", strings.ReplaceAll(match[5:25], "-", " "))
		if err != nil {
			return at, ""
		}
		return at, "an HTTP date"
	}
	match = fraction.ReplaceAllString(match, "")
	if len(match) < len("1700000000") || match[4] != '-' {
		seconds, _ := strconv.ParseInt(match[:min(len(match), 10)], 10, 64) // it is all digits
		return time.Unix(seconds, 0), unixUnits[len(match)]
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", " Z07:00", " Z0700"} {
			if at, err := time.Parse("2006-01-02"+match[10:11]+clock+zone, match); err == nil {
				return at, strings.Map(blankDigit, match)
			}
		}
	}
	return at, ""
}

func blankDigit(r rune) rune {
	if isDigit(r) {
		return '0'
	}
	return r
}

// distinctivePort returns a host's port, unless that is too short to be told from other numbers.
func distinctivePort(host string) string {
	if _, port, err := net.SplitHostPort(host); err == nil && len(port) >= 4 {
		return port
	}
	return ""
}
