// Package hint attaches the way out to an error, so that the place that knows
// the cause also says what to do about it.
package hint

import "errors"

// hinter is satisfied by any error with a next step, ours or another package's.
type hinter interface {
	error
	Hint() string
}

type hinted struct {
	error
	next string
}

func (h hinted) Hint() string  { return h.next }
func (h hinted) Unwrap() error { return h.error }

// With returns err with a next step attached, or nil if err is nil.
func With(err error, next string) error {
	if err == nil {
		return nil
	}
	return hinted{err, next}
}

// Of returns the outermost next step in err's chain, or "".
func Of(err error) string {
	if h, ok := errors.AsType[hinter](err); ok {
		return h.Hint()
	}
	return ""
}
