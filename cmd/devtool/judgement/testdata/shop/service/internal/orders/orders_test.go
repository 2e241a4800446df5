package orders

import (
	"errors"
	"testing"

	"example.com/shop/internal/auth"
	"example.com/shop/internal/catalog"
)

var (
	ann = auth.User{Email: "ann@example.com", Role: auth.Customer}
	bob = auth.User{Email: "bob@example.com", Role: auth.Customer}
)

func newBook() *Book {
	return New(catalog.New([]catalog.Product{{ID: 1, Name: "Tea", Price: 400, Stock: 15}}))
}

func TestPrice(t *testing.T) {
	for _, c := range []struct {
		unit, quantity int
		coupon         string
		total          int
	}{
		{400, 2, "", 1299},
		{100, 12, "", 1579},
		{3000, 2, "", 6000},
		{1000, 1, "SPRING", 1299},
	} {
		if bill, err := Price(c.unit, c.quantity, c.coupon); err != nil || bill.Total != c.total {
			t.Errorf("%+v: got %+v, %v", c, bill, err)
		}
	}
}

func TestPlaceRefusesBadQuantities(t *testing.T) {
	for _, quantity := range []int{0, 100} {
		if _, err := newBook().Place(ann, 1, quantity, ""); !errors.Is(err, ErrQuantity) {
			t.Errorf("%d: %v", quantity, err)
		}
	}
}

func TestOrdersArePrivate(t *testing.T) {
	book := newBook()
	order, _ := book.Place(ann, 1, 1, "")
	if _, err := book.Get(bob, order.ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("someone else's order: %v", err)
	}
}

func TestCancelReturnsStock(t *testing.T) {
	book := newBook()
	order, _ := book.Place(ann, 1, 4, "")
	if _, err := book.Cancel(ann, order.ID); err != nil {
		t.Fatal(err)
	}
	if p, _ := book.products.Get(1); p.Stock != 15 {
		t.Errorf("the stock is %d", p.Stock)
	}
}

func TestCancelTwice(t *testing.T) {
	book := newBook()
	order, _ := book.Place(ann, 1, 2, "")
	book.Cancel(ann, order.ID)
	if _, err := book.Cancel(ann, order.ID); !errors.Is(err, ErrClosed) {
		t.Errorf("the second time: %v", err)
	}
}
