package ghclient

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// clockSlack is how far a reply may contradict the offset in use, on top of its own uncertainty, before that changes.
const clockSlack = time.Second

// clock follows GitHub's time by the Date header of its replies.
type clock struct {
	local func() time.Time

	mu     sync.Mutex
	known  bool
	offset time.Duration // GitHub's time less the local one
}

// observe learns from a reply that has just arrived. sent is the local time of its request.
func (c *clock) observe(header http.Header, sent time.Time) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	// The header was written during the round trip, and rounded down to a second.
	least, most := date.Sub(c.local()), date.Add(time.Second).Sub(sent)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known = true
	switch {
	case least <= c.offset && c.offset <= most+clockSlack:
	case least-clockSlack <= 0 && 0 <= most+clockSlack:
		c.offset = 0
	default:
		c.offset = most // any less could fall behind GitHub's stamps
	}
}

func (c *clock) read() (offset time.Duration, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offset, c.known
}

// describe says, for a hint, how the local clock stands.
func (c *clock) describe() string {
	switch offset, known := c.read(); {
	case !known:
		return "check this machine's clock too"
	case offset < 0:
		return fmt.Sprintf("set this machine's clock too, which is %s ahead of GitHub's", -offset.Round(time.Second))
	case offset > 0:
		return fmt.Sprintf("set this machine's clock too, which is %s behind GitHub's", offset.Round(time.Second))
	}
	return "this machine's clock agrees with GitHub's"
}

// Now corrects a reading of [Options.Now] to GitHub's clock. It is unchanged before the first reply, and while the
// clocks agree within about two seconds. A corrected time is never behind GitHub's, and at most two seconds and a
// round trip ahead.
func (c *Client) Now(local time.Time) time.Time {
	offset, _ := c.wire.clock.read()
	return local.Add(offset)
}
