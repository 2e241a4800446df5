// Package orders holds the shop's rules.
package orders

// Order is what a customer paid, and has had back.
type Order struct {
	ID       int `json:"id"`
	Cents    int `json:"cents"`
	Refunded int `json:"refunded"`
}

// Refund reports whether the order allows it.
func (o *Order) Refund(cents int) bool {
	if o.Refunded+cents > o.Cents {
		return false
	}
	o.Refunded += cents
	return true
}
