// Package orders prices, places and tracks orders.
package orders

import (
	"errors"
	"sync"

	"example.com/shop/internal/auth"
	"example.com/shop/internal/catalog"
)

const maxQuantity = 20

var (
	ErrQuantity = errors.New("the quantity is 1 to 20")
	ErrNotFound = errors.New("no such order")
	ErrClosed   = errors.New("the order is no longer open")
)

type Order struct {
	ID       int    `json:"id"`
	Owner    string `json:"owner"`
	Product  int    `json:"product"`
	Quantity int    `json:"quantity"`
	Status   string `json:"status"`
	Bill
}

type Book struct {
	mu       sync.Mutex
	products *catalog.Catalog
	orders   []Order
}

func New(products *catalog.Catalog) *Book {
	return &Book{products: products}
}

func (b *Book) Place(user auth.User, product, quantity int, coupon string) (Order, error) {
	if quantity < 1 || quantity > maxQuantity {
		return Order{}, ErrQuantity
	}
	p, err := b.products.Get(product)
	if err != nil {
		return Order{}, err
	}
	bill, err := Price(p.Price, quantity, coupon)
	if err != nil {
		return Order{}, err
	}
	if err := b.products.Adjust(product, -quantity); err != nil {
		return Order{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	order := Order{len(b.orders) + 1, user.Email, product, quantity, "open", bill}
	b.orders = append(b.orders, order)
	return order, nil
}

// visible treats someone else's order as one that does not exist.
func (b *Book) visible(user auth.User, id int) (*Order, error) {
	if id < 1 || id > len(b.orders) {
		return nil, ErrNotFound
	}
	order := &b.orders[id-1]
	if order.Owner != user.Email && user.Role != auth.Admin {
		return nil, ErrNotFound
	}
	return order, nil
}

func (b *Book) Get(user auth.User, id int) (Order, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	order, err := b.visible(user, id)
	if err != nil {
		return Order{}, err
	}
	return *order, nil
}

func (b *Book) List(user auth.User) []Order {
	b.mu.Lock()
	defer b.mu.Unlock()
	own := []Order{}
	for _, order := range b.orders {
		if order.Owner == user.Email {
			own = append(own, order)
		}
	}
	return own
}

func (b *Book) Cancel(user auth.User, id int) (Order, error) {
	order, err := b.finish(user, id, "cancelled")
	if err != nil {
		return Order{}, err
	}
	return order, b.products.Adjust(order.Product, order.Quantity)
}

func (b *Book) Ship(user auth.User, id int) (Order, error) {
	return b.finish(user, id, "shipped")
}

func (b *Book) finish(user auth.User, id int, status string) (Order, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	order, err := b.visible(user, id)
	if err != nil {
		return Order{}, err
	}
	if order.Status != "open" {
		return Order{}, ErrClosed
	}
	order.Status = status
	return *order, nil
}
