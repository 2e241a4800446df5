package httpclient

import (
	"context"
	"errors"
	"io"
	"net"
)

// NoReply says how a side's own service left requests unanswered. Of two, the greater counts.
type NoReply int

// The ways to leave a request unanswered.
const (
	Replied NoReply = iota
	// TimedOut: the caller stopped waiting.
	TimedOut
	// Disconnected: the connection was refused, or closed before the reply was whole.
	Disconnected
)

type noReplyError struct {
	error
	how NoReply
}

func (e noReplyError) Unwrap() error { return e.error }

// NoReplyIn reads an error of [Client.Do]. A failure at another origin is not the side's.
func NoReplyIn(err error) NoReply {
	failure, _ := errors.AsType[noReplyError](err)
	return failure.how
}

// exchangeError explains a request that got no whole reply.
func (c *Client) exchangeError(ctx context.Context, to origin, err error) error {
	_, network := errors.AsType[*net.OpError](err)
	switch {
	case to != c.origins[0]:
	case ctx.Err() != nil:
		return noReplyError{plainCause(err), TimedOut}
	case network, errors.Is(err, errClosed), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return noReplyError{plainCause(err), Disconnected}
	}
	return plainCause(err)
}
