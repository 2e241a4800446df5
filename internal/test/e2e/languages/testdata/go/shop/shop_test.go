package shop

import "testing"

func TestRefund(t *testing.T) {
	if left, _ := Refund("ann", "ann", 10, 3); left != 7 {
		t.Errorf("%d is left", left)
	}
}

func TestStranger(t *testing.T) {
	if _, status := Refund("bob", "ann", 10, 3); status != 403 {
		t.Errorf("got %d", status)
	}
}

func TestShipping(t *testing.T) {
	if Shipping(10) != 5 {
		t.Error("it is free")
	}
}
