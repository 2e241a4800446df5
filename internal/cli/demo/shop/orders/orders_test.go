package orders

import "testing"

func TestARefundIsDeducted(t *testing.T) {
	o := Order{Cents: 500}
	if !o.Refund(200) || o.Refunded != 200 {
		t.Errorf("%d cents were refunded, want 200", o.Refunded)
	}
}

func TestRefundsCannotExceedTheOrder(t *testing.T) {
	o := Order{Cents: 500, Refunded: 400}
	if o.Refund(400) {
		t.Errorf("%d cents of 500 were refunded", o.Refunded)
	}
}
